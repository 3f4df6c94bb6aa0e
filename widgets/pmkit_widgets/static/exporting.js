// The Export dialog. The kernel draws the view with its state, and writes SVG and PDF.
import { showDialog } from "./dialog.js";
import { button, download, h } from "./dom.js";

const EXPORTED_VIEWS = ["Lifetimes", "Managers", "Analyses", "Usage", "Matrix", "Code"];

/**
 * A canvas has the browser's fonts, and also works where Graphviz has no PNG renderer.
 * @param {Blob} svg
 * @param {number} scale
 */
async function convertToPng(svg, scale) {
  const image = Object.assign(new Image(), { src: URL.createObjectURL(svg) });
  await image.decode().finally(() => URL.revokeObjectURL(image.src));
  const canvas = new OffscreenCanvas(image.width * scale, image.height * scale);
  canvas.getContext("2d")?.drawImage(image, 0, 0, canvas.width, canvas.height);
  return canvas.convertToBlob();
}

/**
 * @param {HTMLElement} el The stage.
 * @param {import("./types.js").Store} store
 */
export function openExportDialog(el, store) {
  const { step, scene } = store.now;
  const names = EXPORTED_VIEWS.filter((name) => name !== "Code" || scene.code);
  const options = names.map((name) => new Option(name, name.toLowerCase()));
  const view = /** @type {HTMLSelectElement} */ (h("select", { "aria-label": "View" }, options));
  view.value = options.find(({ value }) => value === el.dataset.exported)?.value ?? view.value;
  const [first, last] = ["From step", "To step"].map((name, index) => {
    const [min, max] = [0, scene.length - 1];
    const value = Math.min(step + 20 * index, max);
    const attributes = { type: "number", "aria-label": name, min, max, value, required: true };
    return /** @type {HTMLInputElement} */ (h("input", attributes));
  });
  const status = h("p", { role: "alert" });

  /** @type {(format: string, from: number, to: number) => Promise<void>} */
  async function saveFile(format, from, to) {
    el.dataset.exported = view.value;
    status.textContent = "Drawing…";
    const name = `${view.value}-${from}${to === from ? "" : `-${to}`}.${format}`;
    /** @type {HTMLSelectElement | null} */
    const chosen = el.querySelector(".pm-code select");
    try {
      /** @type {{data: string, type: string, scale?: number} | undefined} */
      const file = await store.ask("export", view.value, format, from, to, chosen?.value ?? "");
      if (!file) throw new Error("the kernel is unreachable");
      const blob = new Blob([Uint8Array.fromBase64(file.data)], { type: file.type });
      download(name, file.scale ? await convertToPng(blob, file.scale) : blob);
      status.textContent = `Saved ${name}.`;
    } catch (error) {
      status.textContent = `Not saved: ${/** @type {Error} */ (error).message}.`;
    }
  }

  const formats = ["SVG", "PNG", "PDF"].map((name) =>
    button(name, `Export this step as ${name}`, () => saveFile(name.toLowerCase(), step, step)),
  );
  const saveRange = () =>
    first.reportValidity() && last.reportValidity() && saveFile("pdf", +first.value, +last.value);
  const rangeButton = button("PDF", "Export these steps as PDF", saveRange);
  const dialog = showDialog(
    el,
    h(
      ".pm-export",
      {},
      h(
        "header",
        {},
        h("strong", {}, "Export"),
        button("close", "Close", () => dialog.close()),
      ),
      ["View", view].map(wrapCell),
      [`Step ${step.toLocaleString("en")}`, formats].map(wrapCell),
      ["A page per step", [first, "to", last, rangeButton]].map(wrapCell),
      status,
    ),
    "Export",
  );
  dialog.addEventListener("keydown", (event) => event.stopPropagation());
  view.focus();
}

const wrapCell = (/** @type {unknown} */ content) => h(".pm-bar", {}, content);
