// The status line above a widget: a lost kernel, restored edits, and stored edits on offer.
import { button, fill, h } from "./dom.js";
import { ignoreRepeat } from "./inputs.js";

/** @typedef {import("./types.js").Store} Store */

const CONNECTION_MESSAGES = {
  dead: "The kernel has stopped, so this cannot be edited. Run the cell again to continue.",
  reconnecting: "The kernel is unreachable, so this cannot be edited until it reconnects.",
};

/** @type {(tone: string, text: string, ...actions: Element[]) => HTMLElement} */
const createMessage = (tone, text, ...actions) =>
  h("p", { "data-tone": tone }, h("span", {}, text), actions);

/**
 * @param {Store} store
 * @param {boolean} showErrors Whether no other element shows why an edit was refused.
 */
function listMessages(store, showErrors) {
  const { connection, storage, notice } = store.now;
  if (connection !== "connected") return [createMessage("fault", CONNECTION_MESSAGES[connection])];
  /** @type {(label: string, method: string, ...args: string[]) => HTMLElement} */
  const createAction = (label, method, ...args) =>
    button(
      label,
      label,
      ignoreRepeat(() => store.ask(method, ...args)),
    );
  return [
    storage.restored &&
      createMessage(
        "live",
        "Your edits were restored.",
        createAction("Back to the cell's pipeline", "reset"),
      ),
    storage.offers?.map(({ id, title }) =>
      createMessage(
        "invalidated",
        `This cell's pipeline has changed since you edited ${title}. Those edits are kept.`,
        createAction("Open my edits", "accept_offer", id),
        createAction("Discard them", "discard_offer", id),
      ),
    ),
    storage.warning && createMessage("invalidated", storage.warning),
    showErrors && notice.error && createMessage("fault", `Not done: ${notice.error}`),
  ];
}

/**
 * Of the parts that share a workbench and a cell, only the first shows the banner.
 * @param {HTMLElement} root
 * @param {Store} store
 * @param {string} workbenchId
 */
export function addBanner(root, store, workbenchId) {
  const banner = h(".pm-banner", { role: "status", "data-workbench": workbenchId });
  root.before(banner);
  function updateBanners() {
    const scope = banner.closest(".jp-OutputArea") ?? document;
    const banners = scope.querySelectorAll(`[data-workbench="${workbenchId}"]`);
    for (const other of banners) other.toggleAttribute("hidden", other !== banners[0]);
    fill(banner, listMessages(store, !scope.querySelector(".pm-changes")));
  }
  // A view is attached to the document only after it is rendered.
  const attachment = new ResizeObserver(() => {
    attachment.disconnect();
    requestAnimationFrame(() => store.now && updateBanners());
  });
  attachment.observe(root);
  store.watch(({ connection, storage, notice }, before) => {
    const changed =
      connection !== before.connection ||
      storage !== before.storage ||
      notice.error !== before.notice?.error;
    if (changed) updateBanners();
  });
}

/**
 * A container whose controls are disabled while the kernel is not connected.
 * @param {Store} store
 * @param {string} [classes] As in `h`.
 */
export function createKernelFieldset(store, classes = "") {
  const fieldset = h(`fieldset.pm-fieldset${classes}`, { role: "none" });
  store.watch(({ connection }, before) => {
    if (connection !== before.connection)
      fieldset.toggleAttribute("disabled", connection !== "connected");
  });
  return fieldset;
}
