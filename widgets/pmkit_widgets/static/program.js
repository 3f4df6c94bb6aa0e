// The functions, with their loops and calls.
import { button, fill, h } from "./dom.js";
import { form } from "./fields.js";
import { ignoreRepeat } from "./inputs.js";
import { panel } from "./panel.js";

export function program(el, store, ask) {
  let chosen = "";
  const choose = (name) => ((chosen = name), reload());
  async function add({ key }) {
    const name = input.value.trim();
    if (key !== "Enter" || !name) return;
    if (!(await store.edit("add_function", name))) return;
    input.value = "";
    choose(name);
  }
  const prompt = "Add a function: type its name and Enter";
  const input = h("input.pm-search", { placeholder: prompt, "aria-label": prompt, onkeydown: add });
  const [list, details] = [
    h("select.pm-functions", {
      size: 8,
      "aria-label": "Functions",
      onchange: () => choose(list.value),
    }),
    h(".pm-details"),
  ];
  el.append(h(".pm-split", {}, h(".pm-picker", {}, input, list), details));

  function draw({ functions, name, fields }) {
    list.replaceChildren();
    for (const value of functions) list.append(new Option(value, value, false, value === name));
    if (!fields) return fill(details, h("i", {}, "The module has no function."));
    const set = (field, value) => store.edit("set_function", name, field, value);
    const remove = button(
      "Remove",
      `Remove function ${name}`,
      ignoreRepeat(() => store.edit("remove_function", name)),
      { "data-id": "remove" },
    );
    fill(details, h("header", {}, h("strong", {}, name), remove), form(fields, set, reload));
  }

  const reload = panel(el, store, () => ask("build_scene", chosen), draw);
}
