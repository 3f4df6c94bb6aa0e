// The toggles for a pass's sets and flags, in the matrix and on the diagram.
import { h } from "./dom.js";

/**
 * @typedef {import("./types.js").Declaration} Declaration
 * @typedef {import("./types.js").Scene} Scene
 * @typedef {import("./types.js").SetName} SetName
 * @typedef {import("./types.js").FlagName} FlagName
 */

/** @type {[SetName, string, string][]} Each field, its label and its description. */
export const SETS = [
  ["requires", "R", "requires"],
  ["transitive", "T", "requires transitively"],
  ["preserves", "P", "preserves"],
  ["uses", "U", "uses if available"],
];

/** @type {[FlagName, string, string][]} */
export const FLAGS = [
  ["preserves_all", "all", "preserves all"],
  ["preserves_cfg", "CFG", "preserves the CFG"],
  ["changes", "IR", "changes the IR"],
];

/**
 * @param {Scene} scene
 * @param {Declaration} declaration
 * @param {SetName | "implied"} field
 * @param {number} index Into `scene.analyses`.
 */
export const hasMember = (scene, declaration, field, index) =>
  Boolean(Number.parseInt(declaration.cells[index], 32) & scene.bits[field]);

/**
 * @param {[string, string, string]} definition A row of SETS or FLAGS.
 * @param {() => unknown} onclick
 * @param {Record<string, unknown>} [attributes]
 */
export const createToggle = ([field, label], onclick, attributes = {}) =>
  h(`button.pm-toggle.${field}`, { type: "button", onclick, ...attributes }, label);

/**
 * Shows in `toggle` the state of a flag or, given `index`, the membership of that analysis.
 * @param {HTMLElement} toggle
 * @param {Scene} scene
 * @param {Declaration} declaration
 * @param {number} [index]
 */
export function paintToggle(toggle, scene, declaration, index) {
  const field = toggle.classList[1];
  const isSet = index !== undefined;
  const pressed = isSet
    ? hasMember(scene, declaration, /** @type {SetName} */ (field), index)
    : declaration[/** @type {FlagName} */ (field)];
  const implied = isSet && field === "preserves" && hasMember(scene, declaration, "implied", index);
  toggle.classList.toggle("on", pressed);
  toggle.classList.toggle("implied", implied && !pressed);
  if (toggle.ariaPressed !== String(pressed)) toggle.ariaPressed = String(pressed);
  const description = (isSet ? SETS : FLAGS).find(([name]) => name === field)?.[2];
  const label = `${declaration.name} ${description}${isSet ? ` ${scene.analyses[index].name}` : ""}`;
  if (toggle.title !== label) toggle.title = toggle.ariaLabel = label;
}

/**
 * The band of the managers diagram that `inspected` refers to.
 * @param {Scene} scene
 * @param {{key: string, entry?: number} | null} inspected
 */
export function findBand(scene, inspected) {
  const bands = inspected ? scene.bands.filter(({ key }) => key === inspected.key) : [];
  return bands.find(({ entry }) => entry === inspected?.entry) ?? bands[0];
}
