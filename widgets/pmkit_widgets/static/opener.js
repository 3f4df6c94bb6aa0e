// Opens a bundled pipeline, a file or pasted text, and switches the pass manager.
import { button, h } from "./dom.js";
import { paste } from "./paste.js";

export function opener(el, store, ask) {
  let summaries = {};
  const menu = h("select", { "aria-label": "Open", onchange: () => ask("open_bundled", menu.value) });
  const switches = Object.entries({ legacy: "Legacy", new: "New" }).map(([value, name]) =>
    button(name, `${name} pass manager`, () => store.edit("set_rule", "manager", value), { value }),
  );
  const box = h(".pm-page.pm-paste", {
    hidden: true,
    onkeydown: ({ key }) => key === "Escape" && show(false),
  });
  function show(needed) {
    if (!needed && box.contains(document.activeElement)) pasting.focus({ preventScroll: true });
    box.hidden = !(pasting.ariaPressed = needed);
  }
  const pasting = button("Paste…", "Paste a log or a pipeline file", () => {
    show(box.hidden);
    box.querySelector("textarea").focus();
  });
  const open = paste(box, store, ask, show);
  const chooser = h("input", {
    type: "file",
    hidden: true,
    async onchange() {
      for (const file of chooser.files) await open(file, file.name);
      chooser.value = ""; // So that the same file can be sent again.
    },
  });
  const upload = button("Upload…", "Upload a log or a pipeline file", () => chooser.click());
  el.append(
    h(
      ".pm-bar.pm-opener",
      {},
      menu,
      h(".pm-joined", { role: "group", "aria-label": "Pass manager" }, switches),
      h(".pm-joined", {}, pasting, upload),
      chooser,
    ),
    box,
  );

  function list({ title }) {
    const names = Object.keys(summaries);
    const own = names.includes(title) ? [] : [h("option", { disabled: true }, title)];
    menu.replaceChildren(...own, ...names.map((name) => new Option(name)));
    menu.selectedIndex = Math.max(0, names.indexOf(title));
    for (const option of menu.options) option.title = summaries[option.value] ?? "";
    menu.title = summaries[title] ?? title;
  }
  store.watch((now, before) => {
    if (now.title !== before.title) list(now);
    if (now.scene === before.scene) return;
    for (const it of switches) it.ariaPressed = it.value === now.scene.manager;
  });
  ask("list_bundled").then((names) => ((summaries = names), list(store.now)));
}
