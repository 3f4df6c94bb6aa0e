// The explorer: the stage, with a tab for each editor and answer beside the managers diagram.
import { createKernelFieldset } from "./banner.js";
import { changes } from "./changes.js";
import { opener } from "./opener.js";
import { stage } from "./stage.js";
import { createTabs } from "./tabs.js";

/** @typedef {import("./types.js").Ask} Ask */

/** The tabs that show the selected pass. From any other, selecting a pass opens the first. */
const SELECTION_TABS = ["Analyses", "Matrix", "Passes", "Why"];

/**
 * @param {HTMLElement} el
 * @param {import("./types.js").Store} store
 * @param {Ask} ask
 * @param {Record<string, import("./types.js").Part>} parts By tab title.
 */
export function dashboard(el, store, ask, parts) {
  /** Each part has its own widget in the kernel, which `call` forwards to. */
  function createAsk(/** @type {string} */ title) {
    /** @type {Ask} */
    const askPart = (method, ...args) => {
      ask.onprogress = askPart.onprogress ?? ask.onprogress;
      return ask("call", title, method, args);
    };
    return askPart;
  }

  el.classList.add("pmkit-explorer");
  const { screen, panes } = stage(el, store);
  const header = createKernelFieldset(store, ".pm-header");
  screen.prepend(header);
  opener(header, store, createAsk("Opener"));
  changes(header, store, ask);

  const analysesPane = /** @type {HTMLElement} */ (panes.querySelector(".pm-analyses"));
  const factories = { Analyses: () => analysesPane };
  for (const [title, part] of Object.entries(parts)) {
    const createPanel = () => {
      const panel = createKernelFieldset(store, ".pm-page");
      part(panel, store, createAsk(title));
      return panel;
    };
    Object.assign(factories, { [title]: createPanel });
  }
  const { frame, selectTab } = createTabs(factories, (title) => {
    panes.dataset.tab = title;
  });
  panes.firstElementChild?.after(frame);
  store.watch(({ inspected, scene }, before) => {
    if (scene.crash && scene.crash !== before.scene?.crash) selectTab("Findings");
    const shown = SELECTION_TABS.includes(panes.dataset.tab ?? "");
    if (inspected && inspected !== before.inspected && !shown) selectTab(SELECTION_TABS[0]);
  });
}
