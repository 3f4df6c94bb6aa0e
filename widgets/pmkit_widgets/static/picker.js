// A search box that adds a pass: one of the pipeline's, one of LLVM's, or a new one.
import { fill, h, searchBox } from "./dom.js";
import { findMatches } from "./search.js";

/** @typedef {import("./types.js").Named & {kind: string, analysis: boolean, unknown?: boolean}} PassSummary */
/** @typedef {PassSummary & {label: string, terms: string, text?: string}} Offer `text` is as in -passes. */

const MAX_OFFERS = 40;

/** @param {PassSummary} pass */
export const describePass = ({ name, kind, analysis, unknown }) => [
  h(analysis ? "span.pm-result" : "span", {}, name),
  h("small", {}, kind, analysis && " analysis", unknown && ", no data"),
];

/**
 * Enter adds a pass only if the query is its whole name; otherwise it moves to the choices.
 * @param {import("./types.js").Store} store
 * @param {() => import("./types.js").EntryReference} getPosition Where to insert.
 * @param {(key: string, index: number) => void} onAdded
 */
export function createPicker(store, getPosition, onAdded) {
  const search = searchBox("Add a pass: search LLVM's, or type a new name", showOffers);
  const list = h(".pm-offers", { hidden: true });
  const picker = h(".pm-adding", {}, search, list);
  /** @type {{scene?: object, offers: Promise<Offer[]>}} */
  let palette = { offers: Promise.resolve([]) };

  /** @type {(key: string, edit: string, ...args: unknown[]) => Promise<void>} */
  async function insertPass(key, edit, ...args) {
    const position = getPosition();
    search.focus({ preventScroll: true });
    search.value = "";
    list.hidden = true;
    if (await store.edit(edit, ...args, position)) onAdded(key, position.index);
  }

  /** @param {Offer} offer */
  const insertOffer = ({ key, text }) => insertPass(key, text ? "add_llvm" : "add", text ?? key);

  /** @type {(label: string, onclick: () => unknown, ...content: unknown[]) => HTMLElement} */
  const createOption = (label, onclick, ...content) =>
    h("button", { type: "button", tabindex: -1, "aria-label": label, onclick }, content);

  async function showOffers() {
    if (palette.scene !== store.scene)
      palette = { scene: store.scene, offers: store.ask("palette") };
    const offers = (await palette.offers) ?? []; // Undefined if the kernel stops.
    const query = search.value.trim();
    const matches = findMatches(query, offers, ({ terms }) => terms);
    const options = matches.slice(0, MAX_OFFERS).map(({ item }) => {
      const [name, kind] = describePass(item);
      const add = () => insertOffer(item);
      return createOption(`Add ${item.name}`, add, name, h("code", {}, item.label), kind);
    });
    const definitions = ["pass", "analysis"].map((noun) =>
      createOption(
        `Define a new ${noun}`,
        () => insertPass(query, "define", query, noun === "analysis"),
        h("span", {}, `New ${noun} `, h("b", {}, query)),
      ),
    );
    const sameKey = matches.find(({ item }) => item.label === query);
    fill(
      list,
      options,
      matches.length > MAX_OFFERS && h("i", {}, `and ${matches.length - MAX_OFFERS} more`),
      query && !sameKey && h(".pm-define", {}, definitions),
    );
    list.hidden = !picker.contains(document.activeElement);
    const exact = sameKey ? [sameKey] : matches.filter(({ rank }) => rank === 0);
    return exact.length === 1 ? exact[0].item : null;
  }

  search.addEventListener("click", showOffers);
  list.addEventListener("mousedown", (event) => event.preventDefault()); // Keeps the focus.
  picker.addEventListener("focusout", ({ relatedTarget }) => {
    if (!picker.contains(/** @type {Node} */ (relatedTarget))) list.hidden = true;
  });
  picker.addEventListener("keydown", async (event) => {
    const offset = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    const submitted = event.key === "Enter" && event.target === search && search.value.trim();
    if (event.key === "Escape") list.hidden = true;
    if (!offset && !submitted) return;
    event.preventDefault();
    const exact = event.target === search && (await showOffers());
    if (submitted && exact) return insertOffer(exact);
    const items = [search, ...list.querySelectorAll("button")];
    items[items.indexOf(/** @type {HTMLButtonElement} */ (event.target)) + (offset ?? 1)]?.focus();
  });
  return { picker, search, showOffers };
}
