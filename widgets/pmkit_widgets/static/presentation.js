// Presentation mode: the step's sentence and one view, on the whole screen. It needs no kernel.
import { analyses } from "./analyses.js";
import { code } from "./code.js";
import { showDialog } from "./dialog.js";
import { button, h } from "./dom.js";
import { legend } from "./legend.js";
import { drawManagers } from "./managers.js";
import { stepper } from "./stepper.js";
import { timeline } from "./timeline.js";

/** @typedef {import("./types.js").Store} Store */

const SLIDE_VIEWS = { Managers: drawManagers, Analyses: analyses, Lifetimes: timeline, Code: code };

/** presentation.css has the sizes for a screen of this size. Another scales them. */
const [SLIDE_WIDTH, SLIDE_HEIGHT] = [1024, 768];

/**
 * Returns a store without editing controls, whose watchers stop with `signal`.
 * @param {Store} store
 * @param {AbortSignal} signal
 * @returns {Store}
 */
function createReadOnlyStore(store, signal) {
  /** @type {Store["watch"]} */
  const watch = (draw) => {
    const stop = store.watch(draw);
    signal.addEventListener("abort", stop);
    return stop;
  };
  const overrides = { editable: false, watch };
  return new Proxy(store, {
    get: (_, name) => Reflect.get(Object.hasOwn(overrides, name) ? overrides : store, name),
  });
}

/**
 * @param {HTMLElement} el The stage.
 * @param {Store} store
 */
export function startPresentation(el, store) {
  const views = Object.entries(SLIDE_VIEWS).filter(([name]) => name !== "Code" || store.scene.code);
  const [header, figure, footer] = [h(".pm-slide-text"), h(".pm-figure"), h("footer")];
  const slide = h(".pm-slide", { tabindex: -1, autofocus: true }, header, figure, footer);
  const dialog = showDialog(el, slide, "Presentation");
  const lifetime = new AbortController();
  const { signal } = lifetime;
  let viewLifetime = new AbortController();

  /** @param {number} index */
  function selectView(index) {
    const [name, drawView] = views[index];
    viewLifetime.abort();
    viewLifetime = new AbortController();
    const viewStore = createReadOnlyStore(store, AbortSignal.any([signal, viewLifetime.signal]));
    el.dataset.presented = slide.dataset.view = name;
    figure.replaceChildren();
    drawView(figure, viewStore);
    if (name === "Lifetimes") legend(figure, viewStore);
    for (const [other, choice] of choices.entries()) choice.ariaPressed = String(other === index);
    slide.focus();
  }

  const choices = views.map(([name], index) =>
    button(`${index + 1} ${name}`, `Present ${name}`, () => selectView(index)),
  );
  stepper(header, createReadOnlyStore(store, signal));
  const leave = button("close", "Leave the presentation", () => dialog.close());
  footer.append(h(".pm-joined", {}, choices), header.children[0], leave);
  footer.addEventListener("change", () => slide.focus());
  const previous = el.dataset.presented ?? "Analyses";
  selectView(Math.max(0, views.map(([name]) => name).indexOf(previous)));

  dialog.addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const index = "1234".indexOf(event.key);
    if (event.key === "Escape") dialog.close();
    else if (event.key === "PageDown") store.seek(1);
    else if (event.key === "PageUp") store.seek(-1);
    else if (views[index]) selectView(index);
    else if (event.key !== "F5") return; // A clicker's start button would reload the page.
    event.preventDefault();
    event.stopPropagation();
  });

  function updateScale() {
    const scale = Math.min(innerWidth / SLIDE_WIDTH, innerHeight / SLIDE_HEIGHT);
    slide.style.setProperty("--scale", scale.toFixed(3));
  }
  updateScale();
  addEventListener("resize", updateScale, { signal });
  // In full screen, the browser takes Escape for itself.
  slide.addEventListener("fullscreenchange", () => document.fullscreenElement || dialog.close());
  dialog.addEventListener("close", () => lifetime.abort());
  slide.requestFullscreen?.().catch(() => {}); // In a frame that forbids it, it fills the frame.
}
