// Input handling that all parts share: text commits, repeated clicks and notebook shortcuts.
import { hasDraft, isTextField } from "./focus.js";

/**
 * Calls `commit` with the changed text of `field` on Enter (Ctrl+Enter in a text area), on blur and
 * on Ctrl+S. Escape discards the draft. Text that `commit` rejects stays, marked as invalid.
 * @template {HTMLInputElement | HTMLTextAreaElement} Field
 * @param {Field} field
 * @param {(text: string) => Promise<boolean>} commit
 */
export function commitText(field, commit) {
  const initial = field.defaultValue;
  async function submit() {
    if (!hasDraft(field) || field.dataset.rendering || !field.isConnected) return;
    field.defaultValue = field.value;
    field.ariaInvalid = String(!(await commit(field.value)));
  }
  field.addEventListener("blur", submit);
  /** @type {HTMLElement} */ (field).addEventListener("keydown", (event) => {
    const modified = event.ctrlKey || event.metaKey;
    if (event.key === "Escape") {
      if (field.ariaInvalid === "true") field.defaultValue = initial;
      field.value = field.defaultValue;
      field.ariaInvalid = null;
    } else if (event.key === "Enter" && (modified || field instanceof HTMLInputElement)) {
      event.preventDefault();
      submit();
    } else if (modified && event.key.toLowerCase() === "s") submit();
  });
  return field;
}

/**
 * Wraps the handler of a button that changes the layout under the pointer, so that the second
 * click of a double click does not act on the control that has moved there.
 * @param {() => unknown} action
 */
export const ignoreRepeat = (action) => (/** @type {MouseEvent} */ event) =>
  event.detail > 1 || action();

/**
 * Gives the notebook its Ctrl shortcuts and Shift+Enter, and the widget all other keys. Lumino
 * skips a key event whose target has the attribute that is toggled here.
 * @param {HTMLElement} root
 * @param {AbortSignal} signal
 */
export function shareShortcuts(root, signal) {
  /** @param {KeyboardEvent} event */
  function routeKey({ target, key, ctrlKey, metaKey, shiftKey }) {
    if (!(target instanceof Element && root.contains(target))) return;
    const forNotebook =
      ctrlKey || metaKey
        ? !/^([acvxyz]|Enter|Arrow.*|Backspace|Delete|Home|End)$/i.test(key)
        : shiftKey && key === "Enter" && !isTextField(target);
    for (const el of [target, root]) el.toggleAttribute("data-lm-suppress-shortcuts", !forNotebook);
  }
  addEventListener("keydown", routeKey, { capture: true, signal });
}
