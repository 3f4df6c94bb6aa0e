// Places the shapes that Graphviz drew. scenes/shapes.py draws each once, at the origin.
import { svgOf } from "./dom.js";

const MIN_FIT = 0.72;

/**
 * @param {string} markup
 * @param {number} width
 * @param {number} height
 */
export const createShape = (markup, width, height) =>
  svgOf(`<svg width="${width}" height="${height}" aria-hidden="true">${markup}</svg>`);

/**
 * Scales `diagram` down to the width of `viewport`, while its text stays legible.
 * @param {HTMLElement} viewport
 * @param {HTMLElement} diagram
 * @param {() => void} [onScale] Called when the scale changes, which moves every row.
 * @returns {(width: number) => void} Sets the natural width of the diagram.
 */
export function fitDiagram(viewport, diagram, onScale) {
  let [available, natural] = [0, 0];
  function updateScale() {
    if (!available || !natural) return;
    const scale = Math.max(MIN_FIT, Math.min(1, (available - 12) / natural));
    if (diagram.style.getPropertyValue("--fit") !== scale.toFixed(2)) {
      diagram.style.setProperty("--fit", scale.toFixed(2));
      onScale?.();
    }
    viewport.dispatchEvent(new Event("scroll")); // Other rows may be in view now.
  }
  new ResizeObserver(([{ borderBoxSize }]) => {
    // The scrollbar is always subtracted, so that its appearance cannot change the scale.
    const reserved = 10 + Number.parseFloat(getComputedStyle(viewport).paddingRight);
    available = borderBoxSize[0].inlineSize && borderBoxSize[0].inlineSize - reserved;
    requestAnimationFrame(updateScale);
  }).observe(viewport);
  return (width) => {
    if (width === natural) return;
    natural = width;
    diagram.style.width = `${width}px`;
    updateScale();
  };
}
