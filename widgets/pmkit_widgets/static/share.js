// The pipeline as text to copy or download, and the stepper as a page.
import { button, download, h } from "./dom.js";
import { panel } from "./panel.js";

const FORMATS = { toml: "TOML", py: "Python", cpp: "C++" };

export function share(el, store, ask) {
  let suffix = "toml";
  const text = h("pre.pm-text", { tabindex: 0, role: "region", "aria-label": "The pipeline as text" });
  const stem = () => store.now.title.replace(/\.\w+$/, "").replaceAll("/", "-");
  const choices = Object.entries(FORMATS).map(([ending, name]) =>
    button(name, `As ${name}`, () => ((suffix = ending), reload())),
  );

  const copy = button("Copy", "Copy", async () => {
    if (!text.textContent) return;
    getSelection().selectAllChildren(text);
    // A page that is not served securely has no clipboard, and leaves the text selected.
    const copied = await navigator.clipboard?.writeText(text.textContent).then(
      () => true,
      () => false,
    );
    copy.textContent = copied ? "Copied" : "Press Ctrl+C";
  });
  const save = button("Download", "Download", () =>
    text.textContent && download(`${stem()}.${suffix}`, text.textContent),
  );
  const page = button("Download as a web page", "Download as a web page", () =>
    ask("render_page").then(
      (html) => download(`${stem()}.html`, html),
      ({ message }) => store.set("error", message),
    ),
  );
  el.append(
    h(".pm-bar", {}, h(".pm-joined", {}, choices), copy, save, h(".pm-spring"), page),
    text,
  );

  const reload = panel(
    el,
    store,
    () => {
      Object.keys(FORMATS).forEach(
        (ending, index) => (choices[index].ariaPressed = ending === suffix),
      );
      copy.ariaDisabled = save.ariaDisabled = true;
      text.textContent = "";
      return ask("build_scene", suffix);
    },
    (code) => {
      text.textContent = code;
      copy.textContent = "Copy";
      copy.ariaDisabled = save.ariaDisabled = false;
    },
  );
}
