// Search, and what can be done with the selected analysis.
import { button, h, searchBox, setText } from "./dom.js";
import { findMatches } from "./search.js";

export function finder(el, store) {
  const search = searchBox("Search passes and analyses", () => store.set("query", search.value));
  search.addEventListener("keydown", (event) => {
    const { key } = event;
    if (key !== "Enter" && key !== "Escape") return;
    event.preventDefault();
    const { scene } = store;
    const candidates = [...scene.analyses.slice(0, scene.result_count), ...scene.bands];
    const [found] = findMatches(search.value, candidates, (it) => scene.terms[it.key] ?? "");
    if (key === "Enter" && search.value.trim()) {
      if (!found) return void (search.ariaInvalid = true);
      store.set("selected", found.item.key);
    }
    store.set("query", (search.value = ""));
    el.closest(".pmkit").focus({ preventScroll: true });
  });
  search.addEventListener("input", () => (search.ariaInvalid = null));
  const name = h("b");
  const focus = button("Focus", "Show only what touches it", () =>
    store.set("focus", !store.now.focus),
  );
  const moves = h(
    ".pm-joined",
    {},
    button("back", "Its previous event", () => store.seek(-1, "result")),
    button("forward", "Its next event", () => store.seek(1, "result")),
  );
  const clear = button("close", "Select nothing", () => store.pick(""));
  const selection = h(".pm-selection", {}, "Selected", name, moves, focus, clear);
  const hint = h(
    "span.pm-hint",
    {},
    h("span.pm-unfocused", {}, "Click here first. "),
    "Step with ",
    h("kbd", {}, "←"),
    h("kbd", {}, "→"),
    ". Click a bar for its history.",
  );
  el.append(h(".pm-bar.pm-finder", {}, hint, selection, search));

  store.watch((now, before) => {
    if (["scene", "selected", "focus"].every((part) => now[part] === before[part])) return;
    const chosen = [...now.scene.analyses, ...now.scene.bands].find(
      ({ key }) => key === now.selected,
    );
    hint.hidden = Boolean(chosen);
    selection.hidden = !chosen;
    moves.hidden = focus.hidden = now.result < 0;
    focus.ariaPressed = now.focus;
    setText(name, chosen?.name ?? "");
  });
}
