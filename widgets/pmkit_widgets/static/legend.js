// What the colours, marks, lines and keys mean.
import { fill, h } from "./dom.js";
import { KEYS } from "./keys.js";
import { createShape } from "./shapes.js";

export function legend(el, store) {
  const [states, lines] = [h(".pm-keyed"), h(".pm-keyed")];
  const keys = KEYS.map(([names, meaning]) =>
    h(
      "span",
      {},
      names.split(" ").map((name) => h("kbd", {}, name)),
      meaning,
    ),
  );
  const help = h("details", {}, h("summary", { tabindex: 0 }, "Keys"), h(".pm-keyed", {}, keys));
  el.append(h(".pm-legend", { role: "group", "aria-label": "Legend" }, states, lines, help));

  store.watch(({ scene }, before) => {
    if (["inferred", "measured"].every((name) => scene[name] === before.scene?.[name])) return;
    const state = ([name, glyph]) => h("span", {}, h("b", { "data-tone": name }, glyph), name);
    const edge = ({ word, sample }) =>
      h("span", {}, createShape(sample, 30, 10), word);
    const mark = (what) => h("span", {}, h("b", {}, scene.marks[what][0]), scene.marks[what][1]);
    const changed = h("span", {}, h("b.pm-swatch"), "changed by the edit");
    const inferred = h("span", {}, h("b", {}, "?"), "inferred from the log");
    const needless = h("span", {}, h("b.pm-needless", {}, scene.marks.needless[0]), scene.marks.needless[1]);
    fill(states, scene.states.map(state), ["last", "null", "lost"].map(mark), scene.measured && needless);
    fill(lines, Object.values(scene.edges).map(edge), store.editable && changed, scene.inferred && inferred);
  });
}
