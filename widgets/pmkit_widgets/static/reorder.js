// Adds, moves and removes entries on the managers diagram.
import { createKernelFieldset } from "./banner.js";
import { button } from "./dom.js";
import { ignoreRepeat } from "./inputs.js";
import { createPicker } from "./picker.js";
import { findBand } from "./sets.js";

/** @typedef {import("./types.js").Store} Store */

const DRAG_THRESHOLD_PX = 5;
const SCROLL_MARGIN_PX = 24;

/**
 * Lets the mouse drag a row with `data-entry` to another position.
 * @param {HTMLElement} viewport
 * @param {(from: number, to: number) => void} onDrop
 */
function addDragging(viewport, onDrop) {
  viewport.addEventListener("pointerdown", (down) => {
    const source = /** @type {Element} */ (down.target).closest("[data-entry]");
    if (!source || down.button || down.pointerType !== "mouse") return;
    const getEntry = (/** @type {Element} */ row) => Number(row.getAttribute("data-entry"));
    const controller = new AbortController();
    let target = source;

    /** @param {PointerEvent} event */
    const drag = ({ clientY }) => {
      if (Math.abs(clientY - down.clientY) > DRAG_THRESHOLD_PX)
        viewport.setPointerCapture(down.pointerId); // This also suppresses the click.
      if (!viewport.hasPointerCapture(down.pointerId)) return;
      const { top, bottom } = viewport.getBoundingClientRect();
      viewport.scrollTop +=
        Math.min(0, clientY - top - SCROLL_MARGIN_PX) +
        Math.max(0, clientY - bottom + SCROLL_MARGIN_PX);
      const rows = [...viewport.querySelectorAll("[data-entry]")].filter((row) => row.clientHeight);
      target.removeAttribute("data-drop");
      target = rows.findLast((row) => row.getBoundingClientRect().top <= clientY) ?? rows[0];
      source.classList.add("dragged");
      if (target !== source)
        target.setAttribute("data-drop", getEntry(target) < getEntry(source) ? "before" : "after");
    };

    /** @param {PointerEvent} event */
    const finish = ({ type }) => {
      controller.abort();
      target.removeAttribute("data-drop");
      source.classList.remove("dragged");
      if (type === "pointerup" && target !== source) onDrop(getEntry(source), getEntry(target));
    };
    const options = { signal: controller.signal };
    viewport.addEventListener("pointermove", drag, options);
    addEventListener("pointerup", finish, options);
    addEventListener("pointercancel", finish, options);
  });
}

/**
 * @param {{frame: HTMLElement, viewport: HTMLElement, aside: HTMLElement}} pane
 * @param {Store} store
 * @returns {HTMLElement} The toolbar, which the diagram puts on the inspected entry.
 */
export function addEntryEditing({ frame, viewport, aside }, store) {
  const referTo = (/** @type {number} */ index) => ({ index, digest: store.scene.digest });
  const getInspectedEntry = () => findBand(store.scene, store.now.inspected)?.entry;

  /** @type {(from: number, to: number) => Promise<void>} */
  async function moveEntry(from, to) {
    const key = store.scene.bands.find(({ entry }) => entry === from)?.key;
    if (!key || to < 0 || to >= store.scene.entry_count) return;
    if (await store.edit("move", referTo(from), to)) store.inspect(key, to);
  }

  // Each action reads the entry index after the previous action's result is shown.
  let queue = Promise.resolve();
  const enqueue = (/** @type {(index: number) => Promise<unknown>} */ action) => () => {
    queue = queue.then(async () => {
      const index = getInspectedEntry();
      if (index !== undefined) await action(index);
    });
  };
  const moveUp = enqueue((index) => moveEntry(index, index - 1));
  const moveDown = enqueue((index) => moveEntry(index, index + 1));
  const remove = enqueue(async (index) => {
    if (await store.edit("remove", referTo(index))) store.set("inspected", null);
  });

  const toolbar = createKernelFieldset(store, ".pm-entry-tools");
  toolbar.append(
    button("up", "Move up (Alt+↑)", ignoreRepeat(moveUp)),
    button("down", "Move down (Alt+↓)", ignoreRepeat(moveDown)),
    button("close", "Remove (Delete)", ignoreRepeat(remove)),
  );
  viewport.addEventListener("keydown", (event) => {
    const action = event.altKey
      ? { ArrowUp: moveUp, ArrowDown: moveDown }[event.key]
      : event.key === "Delete" && !event.repeat && remove;
    if (!action) return;
    event.preventDefault();
    // While an edit is pending, the focused row's index is outdated.
    const row = /** @type {Element} */ (event.target).closest("[data-entry]");
    const band = store.scene.bands.find(
      ({ entry }) => `${entry}` === row?.getAttribute("data-entry"),
    );
    if (band?.key && band.key !== store.now.inspected?.key) store.inspect(band.key, band.entry);
    action();
  });
  addDragging(viewport, moveEntry);

  const { picker, search, showOffers } = createPicker(
    store,
    () => referTo((getInspectedEntry() ?? store.scene.entry_count - 1) + 1),
    (key, index) => {
      if (picker.contains(document.activeElement)) opener.focus({ preventScroll: true });
      store.inspect(key, index);
    },
  );
  const opener = button("+ Add", "Add a pass", () => {
    picker.hidden = false;
    search.focus({ preventScroll: true });
    showOffers();
  });
  picker.hidden = true;
  picker.addEventListener("focusout", ({ relatedTarget }) => {
    if (!picker.contains(/** @type {Node} */ (relatedTarget))) picker.hidden = true;
  });
  const adding = createKernelFieldset(store);
  adding.append(opener, picker);
  aside.after(adding);
  frame.classList.add("editable");
  return toolbar;
}
