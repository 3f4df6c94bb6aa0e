// The playground's header: what Python is doing, and messages about links.

/** @param {string} id */
export const getElement = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/**
 * An empty `text` removes the message.
 * @param {string} text
 * @param {string} [link] To offer for copying.
 */
export function showAlert(text, link = "") {
  const field = /** @type {HTMLInputElement} */ (getElement("link"));
  getElement("alert").hidden = !text;
  getElement("alert-text").textContent = text;
  [field.hidden, field.value] = [!link, link];
  if (link) field.select();
}

/**
 * @param {"starting" | "ready" | "failed"} phase
 * @param {string} text
 */
export function showPhase(phase, text) {
  Object.assign(getElement("status"), { textContent: text }).dataset.phase = phase;
}

/** @param {string} link */
export async function copyLink(link) {
  const button = getElement("copy");
  try {
    await navigator.clipboard.writeText(link); // Only a secure context has a clipboard.
  } catch {
    return showAlert("Press Ctrl+C to copy the link.", link);
  }
  button.textContent = "Copied";
  setTimeout(() => Object.assign(button, { textContent: "Copy link" }), 1500);
}
