// A modal dialog, which the browser shows above the notebook whatever clips its parent.
import { h } from "./dom.js";

/**
 * Closing it removes it, and returns the focus to the widget.
 * @param {HTMLElement} parent
 * @param {HTMLElement} content
 * @param {string} label
 */
export function showDialog(parent, content, label) {
  /** @type {HTMLDialogElement} */
  const dialog = h("dialog.pm-dialog", { "aria-label": label }, content);
  dialog.addEventListener("close", () => {
    dialog.remove();
    /** @type {HTMLElement | null} */ (parent.closest(".pmkit"))?.focus({ preventScroll: true });
  });
  parent.appendChild(dialog).showModal();
  return dialog;
}
