// The playground's page: it opens what the URL names, and shows the explorer.
import { parseAddress } from "./address.js";
import { startBackend } from "./backend.js";
import { LocationWriter } from "./location.js";
import { deleteOldRecords, readRecord } from "./records.js";
import { copyLink, getElement, showAlert } from "./status.js";

/** @typedef {import("./types.js").Address} Address */

const RELOAD_KEY = `pmkit-playground ${location.pathname}`;

/** @type {import("./types.js").PageData} */
const page = JSON.parse(getElement("data").textContent);
const root = getElement("explorer");
const writer = new LocationWriter(page.work, getView);
const { models, openAddress } = startBackend(page, enableOffline, (work) => {
  showAlert("");
  if (!writer.openingCount) writer.storeWork(work);
});
const script = new Blob([page.script], { type: "text/javascript" });
const explorerModule = import(URL.createObjectURL(script));

const getStore = () => /** @type {import("./types.js").Store} */ (models.workbench.pmkitStore);
const getPasteBox = () => root.querySelector(".pm-paste")?.querySelector("textarea");

function getView() {
  const { step, selected } = getStore()?.now ?? {};
  const tab = root.querySelector("[role=tab][aria-selected=true]:not(:first-child)")?.textContent;
  return { step, selected, tab };
}

/** @param {Address} address */
async function restoreView({ step, selected, tab }) {
  const store = getStore();
  store.set("selected", selected ?? "");
  if (step !== undefined) store.go(step);
  await store.getSpan(store.indexOf(store.get("step"))); // Showing a selection can change the tab.
  const tabs = [...root.querySelectorAll("[role=tab]")];
  // Without either, the explorer chooses the tab.
  if (tab || step !== undefined)
    /** @type {HTMLElement} */ (tabs.find((it) => it.textContent === tab) ?? tabs[0]).click();
}

async function renderExplorer() {
  const { signal } = new AbortController();
  await (await explorerModule).default.render({ model: models.dashboard, el: root, signal });
  let shown = "";
  function noteChange() {
    const title = `${getStore().now.title} · pmkit playground`;
    if (document.title !== title) document.title = title;
    const previous = shown;
    shown = JSON.stringify(getView());
    if (shown !== previous) writer.scheduleUrl();
  }
  getStore().watch(noteChange);
  new MutationObserver(noteChange).observe(root, { subtree: true, attributeFilter: ["data-tab"] });
  getElement("copy").removeAttribute("disabled");
}

/** Throws an Error that says why the URL's source cannot be opened. */
async function openSource() {
  const { hash } = location;
  /** @type {Address} */
  const address = hash ? parseAddress(hash, page.maxLinkLength) : { data: page.work.data };
  const key = address.local ?? history.state?.key ?? "";
  if (!key && !getStore() && address.data === page.work.data) return address;
  const stored = key && !address.open ? await readRecord(key) : undefined;
  const record = stored?.data === (address.data ?? "") ? stored?.record : undefined;
  if (address.local && !record) {
    throw new Error(
      "its source was too large for a link, so only the browser that opened it has it. " +
        "Ask for the file, and upload it",
    );
  }
  writer.adoptWork(await openAddress({ ...address, record }), key);
  return address;
}

async function showUrl() {
  showAlert("");
  const address = await openSource().catch(({ message }) =>
    showAlert(`This link cannot be opened: ${message}.`),
  );
  if (!getStore()) await renderExplorer();
  if (address) await restoreView(address);
}

let navigating = Promise.resolve();

async function followUrl() {
  writer.openingCount++;
  root.ariaBusy = "true";
  navigating = navigating.then(showUrl);
  await navigating;
  root.ariaBusy = String(--writer.openingCount > 0);
  /** @type {HTMLElement} */ (root.firstElementChild).focus({ preventScroll: true });
}

async function enableOffline() {
  deleteOldRecords().catch(() => {});
  try {
    await navigator.serviceWorker.register("service-worker.js", { updateViaCache: "none" });
    await navigator.serviceWorker.ready;
    getElement("offline").hidden = false;
  } catch {} // A service worker needs a secure context. All else works without one.
}

/** A reload takes its URL before the page is hidden, and so can miss the latest change. */
function saveForReload() {
  const { latestFragment: fragment } = writer;
  const view = { fragment, state: history.state, draft: getPasteBox()?.value };
  sessionStorage.setItem(RELOAD_KEY, JSON.stringify(view));
}

async function start() {
  const [timing] = performance.getEntriesByType("navigation");
  const isReload = /** @type {PerformanceNavigationTiming} */ (timing).type === "reload";
  const saved = JSON.parse((isReload && sessionStorage.getItem(RELOAD_KEY)) || "{}");
  if (saved.fragment) history.replaceState(saved.state, "", saved.fragment);
  await followUrl();
  const box = getPasteBox();
  if (box && saved.draft) {
    box.value = saved.draft;
    box.closest(".pm-paste")?.removeAttribute("hidden");
  }
}

getElement("copy").onclick = () => {
  if (writer.work.data) return copyLink(new URL(writer.fragment, location.href).href);
  showAlert(
    `This is too large for a link, which holds ${page.maxLinkLength.toLocaleString("en")} ` +
      "characters. Send the file itself, or the pipeline from the Share tab. " +
      "A reload in this browser keeps it.",
  );
};
getElement("dismiss").onclick = () => showAlert("");
addEventListener("popstate", followUrl);
addEventListener("beforeunload", (event) => writer.wouldLoseWork && event.preventDefault());
addEventListener("pagehide", saveForReload);
start();
