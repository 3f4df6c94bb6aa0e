// The addPreserved lines that would save builds.
import { fill, h } from "./dom.js";
import { applier } from "./lines.js";
import { panel } from "./panel.js";

export function savings(el, store, ask) {
  const said = h("i", { role: "status" }, "Trying each line…");
  const table = h("table", { "aria-label": "Savings" });
  el.append(h(".pm-bar", {}, said), h(".pm-answer.pm-savings", {}, table));

  const row = ({ saved, name, line, builds, time, evidence, token }) =>
    h(
      "tr",
      {},
      h("th", {}, saved.toLocaleString("en"), time && h("small", {}, time)),
      h("td", {}, name),
      h("td", {}, h("code", {}, line), h("small", {}, builds.join(", ")), evidence && h("small", {}, evidence)),
      h("td", {}, token && applier(ask, token, `Add ${line} to ${name}`)),
    );

  function draw({ savings: found, inferred, caveat }) {
    fill(said, caveat);
    const head = ["Builds saved", "In the pass", "Add the line", inferred ? "" : "Try it"].map((it) => h("th", {}, it));
    fill(
      table,
      found.length > 0 && [h("thead", {}, h("tr", {}, head)), h("tbody", {}, found.map(row))],
    );
  }
  panel(el, store, () => ask("build_scene"), draw);
}
