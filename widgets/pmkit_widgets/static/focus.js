// Focus management: restoration after a re-render, and roving focus in long lists.

const FOCUSABLE = "button, input, select, textarea, summary, [tabindex]";
const MAX_TAB_STOPS = 12;

/** @param {Element} el */
const canFocus = (el) => el.isConnected && !el.matches(":disabled") && !el.closest("[hidden]");

/** @param {Element} container */
const listFocusable = (container) =>
  /** @type {HTMLElement[]} */ ([...container.querySelectorAll(FOCUSABLE)]).filter(canFocus);

/** @param {HTMLElement} el */
const getIdentity = (el) => el.dataset.id ?? el.ariaLabel ?? el.textContent;

/**
 * @param {EventTarget | null} el
 * @returns {el is HTMLInputElement | HTMLTextAreaElement}
 */
export const isTextField = (el) =>
  el instanceof Element && el.matches("textarea, input:not([type=range], [type=checkbox])");

/**
 * Whether `el` is a text field with uncommitted input.
 * @param {EventTarget | null} el
 */
export const hasDraft = (el) => isTextField(el) && el.value !== el.defaultValue;

/**
 * Runs `render`. If that removes, hides or disables the focused control, focuses the control with
 * the same identity, else the one at the same index in `container`, else an adjacent one.
 * @param {() => void} render
 * @param {Element} [container] The element whose children `render` replaces.
 */
export function preserveFocus(render, container) {
  const focused = /** @type {HTMLElement | null} */ (document.activeElement);
  const root = /** @type {HTMLElement | null | undefined} */ (focused?.closest(".pmkit"));
  const isAtRisk = focused && root && focused !== root;
  if (!isAtRisk || (container && !container.contains(focused))) return render();
  const scope = container ?? focused.parentElement ?? root;
  const previous = listFocusable(scope);
  // Removal blurs a text field, which must not commit its draft.
  focused.dataset.rendering = "true";
  render();
  delete focused.dataset.rendering;
  const active = document.activeElement;
  const isUsable = (/** @type {Element} */ el) =>
    canFocus(el) && el.checkVisibility({ visibilityProperty: true });
  if (active && root.contains(active) && isUsable(active)) return;

  const candidates = listFocusable(scope).filter(isUsable);
  const isSame = (/** @type {HTMLElement} */ el) => getIdentity(el) === getIdentity(focused);
  const copies = candidates.filter(isSame);
  const copy = copies[previous.filter(isSame).indexOf(focused)] ?? copies.at(-1);
  const neighbor = candidates[previous.indexOf(focused)] ?? candidates.at(-1);
  (isUsable(focused) ? focused : (copy ?? neighbor ?? root)).focus({ preventScroll: true });
  if (copy && isTextField(copy) && isTextField(focused)) {
    if (hasDraft(focused)) copy.value = focused.value;
    copy.setSelectionRange(focused.selectionStart, focused.selectionEnd);
  }
}

/**
 * Whether the focus in the widget of `el` was last moved by the keyboard. After a click, the arrow
 * keys step; after Tab, they also navigate lists, menus and tabs.
 * @param {Element} el
 */
export const isKeyboardFocus = (el) =>
  el.closest(".pmkit")?.getAttribute("data-input") !== "pointer";

/**
 * Records the input modality on `root`, for `isKeyboardFocus`.
 * @param {HTMLElement} root
 */
export function trackModality(root) {
  const setModality = (/** @type {string} */ name) => {
    if (root.dataset.input !== name) root.dataset.input = name;
  };
  root.addEventListener("pointerdown", () => setModality("pointer"), true);
  root.addEventListener("keyup", ({ key }) => key === "Tab" && setModality("keyboard"), true);
}

/**
 * Lets the up and down keys move between the rows of `list`. In a list longer than MAX_TAB_STOPS,
 * only one row is in the tab order.
 * @param {HTMLElement} list
 * @param {string} selector Matches the rows.
 * @returns {(preferred?: Element) => void} Call it after a render, with the row to tab to.
 */
export function addRovingFocus(list, selector) {
  const listRows = () => [...list.querySelectorAll(selector)].filter(canFocus);
  const listButtons = (/** @type {Element} */ row) =>
    row instanceof HTMLButtonElement ? [row] : [...row.querySelectorAll("button")].filter(canFocus);

  /** @type {WeakMap<Element, number>} */
  const tabIndices = new WeakMap();

  /** @param {Element} [preferred] */
  function updateTabStops(preferred) {
    const rows = [...list.querySelectorAll(selector)];
    const focusedRow = list.contains(document.activeElement)
      ? document.activeElement?.closest(selector)
      : null;
    const activeRow =
      focusedRow ?? [preferred, ...rows].find((row) => row && rows.includes(row) && canFocus(row));
    for (const row of rows) {
      const tabIndex = rows.length <= MAX_TAB_STOPS || row === activeRow ? 0 : -1;
      if (tabIndices.get(row) === tabIndex) continue;
      tabIndices.set(row, tabIndex);
      for (const el of [row, ...row.querySelectorAll("button")])
        if (el instanceof HTMLButtonElement) el.tabIndex = tabIndex;
    }
  }

  list.addEventListener("focusin", () => updateTabStops());
  list.addEventListener("keydown", (event) => {
    const offset = { ArrowUp: -1, ArrowDown: 1 }[event.key];
    const target = /** @type {HTMLButtonElement} */ (event.target);
    const row = target.closest(selector);
    if (!offset || !row || event.altKey || !isKeyboardFocus(list)) return;
    event.preventDefault();
    const rows = listRows();
    const buttons = listButtons(rows[rows.indexOf(row) + offset] ?? row);
    (buttons[listButtons(row).indexOf(target)] ?? buttons[0]).focus();
  });
  return updateTabStops;
}

/**
 * Makes `children` the children of `parent`. Elements that stay in order are not moved, so they
 * keep their layout and the focus.
 * @param {Element} parent
 * @param {Element[]} children
 */
export function reconcileChildren(parent, children) {
  const kept = new Set(children);
  for (const child of [...parent.children]) if (!kept.has(child)) child.remove();
  let cursor = parent.firstElementChild;
  for (const child of children) {
    if (child === cursor) cursor = cursor.nextElementSibling;
    else parent.insertBefore(child, cursor);
  }
}
