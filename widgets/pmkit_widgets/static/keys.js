// The keyboard, which works from anywhere inside a part.
import { hasDraft, isKeyboardFocus, isTextField } from "./focus.js";

export const KEYS = [
  ["← →", "step", { ArrowLeft: (s) => s.seek(-1), ArrowRight: (s) => s.seek(1) }],
  [", .", "every event", { ",": (s) => s.seek(-1, "every"), ".": (s) => s.seek(1, "every") }],
  ["↑ ↓", "by pass", { ArrowUp: (s) => s.seek(-1, "pass"), ArrowDown: (s) => s.seek(1, "pass") }],
  [
    "PgUp PgDn",
    "by function",
    { PageUp: (s) => s.seek(-1, "function"), PageDown: (s) => s.seek(1, "function") },
  ],
  [
    "[ ]",
    "events of the selected analysis",
    { "[": (s) => s.seek(-1, "result"), "]": (s) => s.seek(1, "result") },
  ],
  [
    "a",
    "select this step's analysis",
    { a: (s) => s.pick(s.scene.analyses[s.now.event?.result]?.key ?? "") },
  ],
  ["F f", "faults", { F: (s) => s.seek(-1, "fault"), f: (s) => s.seek(1, "fault") }],
  ["Home End", "first, last", { Home: (s) => s.go(0), End: (s) => s.go(Infinity) }],
  ["Space", "play", { " ": (s) => s.play() }],
  ["/", "search", { "/": (_, root) => root.querySelector(".pm-finder .pm-search")?.focus() }],
  ["Esc", "select nothing", { Escape: (s) => s.pick("") }],
];

const ACTIONS = Object.assign({}, ...KEYS.map(([, , actions]) => actions));

export function onKey(event, store, root) {
  const { key, target } = event;
  if (event.defaultPrevented) return;
  if (key === " " && target.matches("button, input, select, summary")) return;
  let action = event.altKey ? null : ACTIONS[key];
  if (isTextField(target))
    action = key === "Escape" && (() => root.focus({ preventScroll: true }));
  // A menu or a list that was reached by Tab keeps the keys that choose its options.
  const choosing = target.matches("select") && (isKeyboardFocus(target) || target.size > 1);
  if (choosing && !["ArrowLeft", "ArrowRight", "Escape"].includes(key)) action = null;
  if (event.ctrlKey || event.metaKey) {
    const travel = { z: event.shiftKey ? "redo" : "undo", y: "redo" }[key.toLowerCase()];
    action = travel && !hasDraft(target) && (() => store.request(travel));
  }
  if (!action) return;
  event.preventDefault();
  event.stopPropagation();
  action(store, root);
}
