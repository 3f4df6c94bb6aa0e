// Labelled inputs that each edit one value of the pipeline. controls.py describes them.
import { fill, h } from "./dom.js";
import { commitText } from "./inputs.js";
import { panel } from "./panel.js";

/**
 * @typedef {string | number | boolean} Value
 * @typedef {{label: string, value: Value, options?: Value[], disabled?: boolean}} Control
 */

/**
 * @param {Control} control
 * @param {(value: Value) => Promise<boolean>} write
 */
function createControl({ label, value, options, disabled }, write) {
  const attributes = { "aria-label": label, disabled };
  if (typeof value === "boolean") {
    /** @type {HTMLInputElement} */
    const box = h("input", { type: "checkbox", checked: value, ...attributes });
    box.addEventListener("change", () => write(box.checked));
    return h("label", {}, box, label);
  }
  if (!options) {
    /** @type {HTMLInputElement} */
    const field = h("input", { value, size: 6, placeholder: "none", ...attributes });
    return h("label", {}, label, commitText(field, write));
  }
  const items = options.map((option) => h("option", { selected: option === value }, `${option}`));
  /** @type {HTMLSelectElement} */
  const menu = h("select", attributes, items);
  menu.addEventListener("change", () => write(options[menu.selectedIndex]));
  return h("label", {}, label, menu);
}

/** @type {import("./types.js").Part} */
export function controls(el, store, ask) {
  const list = el.appendChild(h(".pm-controls"));

  /** @param {Control[]} descriptions */
  function drawControls(descriptions) {
    const write = (/** @type {number} */ index) => async (/** @type {Value} */ value) => {
      store.save();
      store.pending = ask("set_value", index, value);
      const accepted = Boolean(await store.pending);
      const typed = typeof value === "string" && !descriptions[index].options;
      if (!accepted && !typed) reload();
      return accepted;
    };
    fill(
      list,
      descriptions.map((control, index) => createControl(control, write(index))),
    );
  }
  /** @type {() => Promise<Control[]>} */
  const fetchControls = () => ask("describe_controls");
  const reload = panel(el, store, fetchControls, drawControls);
}
