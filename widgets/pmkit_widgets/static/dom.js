// Builds elements. Text always goes in as text, so no name can become markup.
import { preserveFocus } from "./focus.js";

export function h(spec, attributes = {}, ...children) {
  const [tag, ...classes] = spec.split(".");
  const el = document.createElement(tag || "div");
  if (classes.length) el.className = classes.join(" ");
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) el.addEventListener(name.slice(2), value);
    else if (name.startsWith("aria-")) el.setAttribute(name, value);
    else if (value !== false && value != null) el.setAttribute(name, value === true ? "" : value);
  }
  el.append(...present(children));
  return el;
}

const present = (children) => children.flat(Infinity).filter((child) => child || child === 0);

/** Replaces an element's children, and gives the focus back to the one with the same data-id. */
export function fill(el, ...children) {
  preserveFocus(() => el.replaceChildren(...present(children)), el);
}

const ICONS = {
  first: "M4 3v10M13 3 7 8l6 5z",
  last: "M12 3v10M3 3l6 5-6 5z",
  back: "M10.5 3 5.5 8l5 5",
  forward: "M5.5 3l5 5-5 5",
  up: "M3 10.5l5-5 5 5",
  down: "M3 5.5l5 5 5-5",
  play: "M4.5 2.5 13 8l-8.5 5.5z",
  pause: "M5 3v10M11 3v10",
  plus: "M8 3v10M3 8h10",
  minus: "M3 8h10",
  close: "M4 4l8 8M12 4l-8 8",
  copy: "M6 6h7.5v7.5H6zM3 10.5V3h7.5",
  follow: "M8 1.5v3M8 11.5v3M1.5 8h3M11.5 8h3M8 3.5a4.5 4.5 0 1 0 .01 0",
  undo: "M6 3 3 6l3 3M3 6h6.5a3.5 3.5 0 0 1 0 7H7",
  redo: "M10 3l3 3-3 3M13 6H6.5a3.5 3.5 0 0 0 0 7H9",
};

/** `markup` is pmkit's own or Graphviz's, which escapes names. */
export function svgOf(markup) {
  const holder = document.createElement("template");
  holder.innerHTML = markup;
  return holder.content.firstElementChild;
}

export const icon = (name) =>
  svgOf(
    `<svg class="pm-icon" viewBox="0 0 16 16" aria-hidden="true"><path d="${ICONS[name]}"/></svg>`,
  );

/** `face` is an icon's name, or the text to show. `name` is what a screen reader says. */
export function button(face, name, onclick, attributes = {}) {
  const label = { type: "button", title: name, "aria-label": name, "data-id": name };
  const content = Object.hasOwn(ICONS, face) ? icon(face) : face;
  return h("button.pm-button", { ...label, onclick, ...attributes }, content);
}

export const searchBox = (name, oninput) =>
  h("input.pm-search", { type: "search", placeholder: name, "aria-label": name, oninput });

/** Gives a class to these elements, and takes it from those that had it. */
export function marker(name) {
  let marked = [];
  return (...elements) => {
    const next = elements.flat().filter(Boolean);
    for (const el of marked) if (!next.includes(el)) el.classList.remove(name);
    for (const el of (marked = next)) el.classList.add(name);
  };
}

/** Writing the same text again would still cost a layout. */
export function setText(el, text) {
  if (el.textContent !== text) el.textContent = text;
}

export function download(name, text) {
  const href = URL.createObjectURL(new Blob([text]));
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
