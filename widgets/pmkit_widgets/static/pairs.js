// Two runs, aligned, with the differences marked.
import { fill, h } from "./dom.js";

const SIGNS = { added: "+", removed: "−", changed: "≠" };

/** Returns the box to tick, the framed table, and a function that draws into it. */
export function aligned(store) {
  const table = h("table", { "aria-label": "The two pipelines" });
  const only = h("input", {
    type: "checkbox",
    onchange: () => table.classList.toggle("differences", only.checked),
  });

  function side(run, linked) {
    if (!run) return h("td.absent");
    const tag = run.look === "analysis" ? "span.pm-result" : run.look ? "i" : "span";
    return h(
      linked ? "td.linked" : "td",
      {
        style: `--depth:${Math.max(run.depth - 1, 0)}`,
        onclick: () => linked && store.go(run.step),
      },
      h(tag, {}, run.name),
      run.effects && h("small", {}, run.effects),
    );
  }

  function show({ pairs, shown }, ours, theirs) {
    const row = ({ difference, left, right }) =>
      h(
        `tr.${difference || "same"}`,
        {},
        side(left, shown === "left"),
        h("th", { "aria-label": difference || "same" }, SIGNS[difference]),
        side(right, shown === "right"),
      );
    const head = [ours, "", theirs].map((name) => h("th", {}, name));
    fill(table, h("thead", {}, h("tr", {}, head)), h("tbody", {}, pairs.map(row)));
  }

  return [h("label", {}, only, "Only differences"), h(".pm-comparison", { tabindex: 0 }, table), show];
}
