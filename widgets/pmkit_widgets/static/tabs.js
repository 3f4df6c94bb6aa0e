// A tab list whose panels are rendered when they are first selected.
import { h } from "./dom.js";
import { isKeyboardFocus } from "./focus.js";

/**
 * @param {Record<string, () => HTMLElement>} factories Each tab's title, and what creates its panel.
 * @param {(title: string) => void} onSelect
 */
export function createTabs(factories, onSelect) {
  const titles = Object.keys(factories);
  /** @type {Map<string, HTMLElement>} */
  const panels = new Map();
  const tabs = titles.map((title) =>
    h("button", { type: "button", role: "tab", onclick: () => selectTab(title) }, title),
  );
  const list = h(".pm-tablist", { role: "tablist", "aria-label": "Views", onkeydown }, tabs);
  const frame = h(".pm-tabs", {}, list);

  /** @param {string} title */
  function selectTab(title) {
    if (!panels.has(title)) {
      const panel = h(
        ".pm-tabpanel",
        { role: "tabpanel", "aria-label": title },
        factories[title](),
      );
      panels.set(title, frame.appendChild(panel));
    }
    for (const [index, other] of titles.entries()) {
      tabs[index].ariaSelected = String(other === title);
      tabs[index].tabIndex = other === title ? 0 : -1;
      panels.get(other)?.toggleAttribute("hidden", other !== title);
    }
    onSelect(title);
  }

  /** @param {KeyboardEvent} event */
  function onkeydown(event) {
    const offset = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (!offset || !isKeyboardFocus(list)) return;
    event.preventDefault();
    const index = tabs.indexOf(/** @type {HTMLElement} */ (event.target));
    const next = (index + offset + tabs.length) % tabs.length;
    selectTab(titles[next]);
    tabs[next].focus();
  }

  selectTab(titles[0]);
  return { frame, selectTab };
}
