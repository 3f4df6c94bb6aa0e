// Routes the edges of the analyses diagram for the current order of its rows.
import { hasMember } from "./sets.js";

/**
 * @typedef {import("./types.js").SetName} SetName
 * @typedef {import("./types.js").Declaration} Declaration
 * @typedef {import("./types.js").Scene} Scene
 */

const MAX_ARCS = 12;

/**
 * The lines from a pass down to its analyses. Graphviz drew the labelled horizontal segments.
 * @param {Scene} scene
 * @param {number[]} order The index into `scene.analyses` of each row.
 * @param {Declaration} declaration
 * @param {number} [group] An analysis that the pass receives through an analysis group.
 */
function drawFan(scene, order, declaration, group) {
  /** @type {(field: SetName | "implied", index: number) => boolean} */
  const has = (field, index) => hasMember(scene, declaration, field, index);
  /** @type {Record<SetName, (index: number) => boolean>} */
  const predicates = {
    transitive: (index) => has("transitive", index),
    requires: (index) => (has("requires", index) || index === group) && !has("transitive", index),
    uses: (index) => has("uses", index) && !has("requires", index),
    preserves: (index) =>
      !declaration.preserves_all && (has("preserves", index) || has("implied", index)),
  };
  return Object.entries(predicates).map(([field, isDrawn]) => {
    const { segment, corner } = scene.edges[field];
    const tops = order.flatMap((index, row) => (isDrawn(index) ? row * scene.column.pitch : []));
    if (!tops.length) return "";
    const trunk = `<path d="M${corner[0]} -8V${tops[tops.length - 1] + corner[1]}"/>`;
    const segments = tops.map(
      (top) => `<g class="fan" transform="translate(0 ${top})">${segment}</g>`,
    );
    return `<g class="edge ${field}${scene.inferred ? " inferred" : ""}">${trunk}</g>${segments.join("")}`;
  });
}

/**
 * The arcs between analyses: all of them, or beyond MAX_ARCS only those of `emphasized`.
 * @param {Scene} scene
 * @param {number[]} order
 * @param {(number | null | undefined)[]} emphasized
 */
function drawArcs(scene, order, emphasized) {
  const { pitch, height, gutter, width } = scene.column;
  const right = gutter + width;
  const arcs = order.flatMap((from) =>
    scene.analyses[from].arcs.map(([field, to]) => ({ field, from, to })),
  );
  return arcs.map(({ field, from, to }) => {
    const near = emphasized.includes(from) || emphasized[1] === to;
    const [source, target] = [order.indexOf(from), order.indexOf(to)];
    if (target < 0 || (arcs.length > MAX_ARCS && !near)) return "";
    const [start, end] = [source * pitch + height / 2 - 4, target * pitch + height / 2 + 4];
    const far = right + Math.min(34 + 3 * Math.abs(source - target), 52);
    const path = `<path d="M${right} ${start}C${far} ${start} ${far} ${end} ${right + 14} ${end}"/>`;
    const head = `<g transform="translate(${right} ${end})">${scene.edges[field].head}</g>`;
    const classes = `${near ? " near" : ""}${scene.inferred ? " inferred" : ""}`;
    return `<g class="arc${classes}"><g class="edge ${field}">${path}</g>${head}</g>`;
  });
}

/**
 * SVG markup, which holds no text of the user's.
 * @param {Scene} scene
 * @param {number[]} order
 * @param {number} count The number of rows that get edges from `declaration`.
 * @param {Declaration | undefined} declaration
 * @param {(number | null | undefined)[]} emphasized The step's analysis and the selected one.
 * @param {number} [group]
 */
export const drawEdges = (scene, order, count, declaration, emphasized, group) =>
  [
    ...(declaration ? drawFan(scene, order.slice(0, count), declaration, group) : []),
    ...drawArcs(scene, order, emphasized),
  ].join("");
