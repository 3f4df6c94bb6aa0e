// The builds of each analysis as a stacked bar: first builds, then the rebuilds by cause.
import { fill, h } from "./dom.js";
import { panel } from "./panel.js";

/**
 * @typedef {{label: string, share: number, inferred?: boolean}} Segment
 * @typedef {import("./types.js").Named & {count: string, causes: string, segments: Segment[]}} Row
 * @typedef {{caption: string, rows: Row[]}} SummaryScene
 */

/** @type {import("./types.js").Part} */
export function summary(el, store, ask) {
  const caption = h("i", { role: "status" }, "Counting…");
  const list = h(".pm-answer.pm-summary");
  el.append(h(".pm-bar", {}, caption), list);

  /** @param {Segment} segment */
  const createSegment = ({ label, share, inferred }) =>
    h(inferred ? "i.inferred" : "i", { title: label, style: `width:${100 * share}%` });

  /** @param {Row} row */
  const createRow = ({ key, name, count, causes, segments }) =>
    h(
      "button",
      { type: "button", "data-id": key, title: name, onclick: () => store.set("selected", key) },
      h("span.pm-result", {}, name),
      h("b", {}, count),
      h("span.pm-segments", {}, segments.map(createSegment)),
      h("small", { title: causes }, causes),
    );

  /** @param {SummaryScene} scene */
  function drawSummary(scene) {
    fill(caption, scene.caption);
    fill(list, scene.rows.map(createRow));
  }
  /** @type {() => Promise<SummaryScene>} */
  const fetchSummary = () => ask("build_scene");
  panel(el, store, fetchSummary, drawSummary);
}
