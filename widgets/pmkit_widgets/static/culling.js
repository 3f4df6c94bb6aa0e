// Skips painting the shapes that are scrolled out of view. Each costs time in every frame, and
// `content-visibility: auto` costs as much again for its intersection tests.

const MARGIN_PX = 80;

/**
 * Gives the class `in-view` to the rows in or near `viewport`.
 * @param {HTMLElement} viewport
 * @param {() => Element[]} listRows The displayed rows, from top to bottom.
 * @returns {() => void} Updates the classes. It reads the layout, so call it in a frame callback.
 */
export function cullRows(viewport, listRows) {
  /** @type {Set<Element>} */
  let marked = new Set();

  function updateClasses() {
    const [rows, { top, bottom }] = [listRows(), viewport.getBoundingClientRect()];
    /** Binary search for the first row that ends below `y`. */
    const findIndex = (/** @type {number} */ y) => {
      let [low, high] = [0, rows.length];
      while (low < high) {
        const middle = (low + high) >> 1;
        if (rows[middle].getBoundingClientRect().bottom < y) low = middle + 1;
        else high = middle;
      }
      return low;
    };
    const visible = new Set(
      rows.slice(findIndex(top - MARGIN_PX), findIndex(bottom + MARGIN_PX) + 1),
    );
    for (const row of marked.symmetricDifference(visible)) row.classList.toggle("in-view");
    marked = visible;
  }

  viewport.addEventListener("scroll", updateClasses, { passive: true });
  new ResizeObserver(updateClasses).observe(viewport);
  return updateClasses;
}
