// The button that copies a finding's Markdown report.
import { showDialog } from "./dialog.js";
import { button, h } from "./dom.js";

/**
 * @param {import("./types.js").Ask} ask
 * @param {number} position The finding's, from 1.
 */
export function createReportButton(ask, position) {
  const status = h("i", { role: "status" });

  /** The clipboard needs a secure page, and a click that the reduction has not outlasted. */
  function showText(/** @type {string} */ text) {
    /** @type {HTMLTextAreaElement} */
    const field = h(
      "textarea",
      { readonly: true, rows: 20, cols: 90, "aria-label": "Report" },
      text,
    );
    const dialog = showDialog(bar, h("", {}, field), "Press Ctrl+C to copy the report");
    dialog.addEventListener("keydown", (event) => event.stopPropagation());
    field.select();
    return "Press Ctrl+C, then Esc.";
  }

  /** @param {string} text */
  async function copyText(text) {
    try {
      await navigator.clipboard.writeText(text);
      return "Copied as Markdown.";
    } catch {
      return showText(text);
    }
  }

  const copy = button("Copy report", `Copy a report of finding ${position}`, async () => {
    status.textContent = "Reducing the pipeline…";
    /** @type {Promise<string>} */
    const request = ask("build_report", position);
    status.textContent = await request.then(copyText, ({ message }) => `Not copied: ${message}.`);
  });
  const bar = h(".pm-bar.pm-report", {}, copy, status);
  return bar;
}
