// The pipeline's entries, the palette, and the fields of the selected pass.
import { button, fill, h } from "./dom.js";
import { form } from "./fields.js";
import { ignoreRepeat } from "./inputs.js";
import { panel } from "./panel.js";
import { createPicker, describePass } from "./picker.js";

const EVERYDAY = new Set([
  "name",
  "kind",
  "analysis",
  "requires",
  "transitive",
  "preserves",
  "uses",
  "preserves_all",
  "preserves_cfg",
  "changes",
]);

export function passes(el, store, ask) {
  let [entry, count, digest, more] = [null, 0, "", false];
  /** A pass goes after the selected entry, or else at the end. */
  const position = () => ({ index: entry === null ? count : entry + 1, digest });
  const { picker } = createPicker(store, position, choose);
  const [list, details] = [h("ol.pm-entries"), h(".pm-details")];
  el.append(h(".pm-split", {}, h(".pm-picker", {}, picker, list), details));

  function choose(key, index) {
    entry = index;
    if (key === store.now.selected) reload();
    else store.set("selected", key);
  }

  const chooser = (pass, index) =>
    h("button.pm-entry", { type: "button", onclick: () => choose(pass.key, index) }, describePass(pass));

  function row(pass, index, { order, add, remove }) {
    const which = { index, digest };
    const act = (face, verb, disabled, action) =>
      button(face, `${verb} ${pass.name}`, ignoreRepeat(action), { "aria-disabled": disabled });
    const move = (to) => async () =>
      to >= 0 && to < count && (await store.edit("move", which, to)) && choose(pass.key, to);
    return h(
      index === entry ? "li.selected" : "li",
      {},
      chooser(pass, index),
      order && act("up", "Move up", index === 0, move(index - 1)),
      order && act("down", "Move down", index === count - 1, move(index + 1)),
      add && act("copy", "Duplicate", false, () => store.edit("duplicate", which)),
      remove && act("close", "Remove", false, () => store.edit("remove", which)),
    );
  }

  const declared = (pass) =>
    h(`li.declared${pass.key === store.now.selected ? ".selected" : ""}`, {}, chooser(pass, null));

  function draw(scene) {
    [entry, count, digest] = [scene.entry, scene.entries.length, scene.digest];
    [picker.hidden, details.hidden] = [!scene.actions.add, !scene.hasFields];
    fill(
      list,
      scene.entries.map((pass, index) => row(pass, index, scene.actions)),
      scene.declared.length > 0 && h("li.declared", {}, h("small", {}, "Declared, not added")),
      scene.declared.map(declared),
    );
    const chosen = list.querySelector(".selected");
    if (chosen)
      list.scrollTop = Math.min(
        chosen.offsetTop,
        Math.max(list.scrollTop, chosen.offsetTop + chosen.offsetHeight - list.clientHeight),
      );
    if (!scene.form)
      return fill(details, h("i", {}, "Select a pass to change its kind and what it declares."));
    const { which, key, name, fields, deletable } = scene.form;
    const set = (field, value) => store.edit("set_field", which, field, value);
    const scope = typeof which === "string" ? "wherever it runs" : "this entry alone";
    const remove = button(
      "Delete",
      `Delete the declaration of ${name}`,
      ignoreRepeat(() => store.edit("delete_declaration", key)),
    );
    const rest = scene.actions.add ? fields.filter((field) => !EVERYDAY.has(field.name)) : [];
    fill(
      details,
      h("header", {}, h("strong", {}, name), h("small.pm-spring", {}, scope), deletable && remove),
      form(
        fields.filter((field) => !rest.includes(field)),
        set,
        reload,
      ),
      rest.length > 0 &&
        h(
          "details",
          { open: more, ontoggle: ({ target }) => (more = target.open) },
          h("summary", { tabindex: 0 }, "More fields"),
          form(rest, set, reload),
        ),
    );
  }

  const reload = panel(el, store, () => ask("build_scene", store.now.selected, entry), draw, [
    "scene",
    "selected",
  ]);
}
