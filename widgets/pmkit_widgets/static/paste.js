// A box for a log or a pipeline file, pasted or dropped.
import { button, fill, h } from "./dom.js";

function base64(blob) {
  const reader = new FileReader();
  reader.readAsDataURL(blob);
  return new Promise((resolve) => (reader.onload = () => resolve(reader.result.split(",").pop())));
}

/** Returns a function that opens a Blob under a name. `show(needed)` says if the box is wanted. */
export function paste(el, store, ask, show = () => {}) {
  let pasted = null;
  const text = h("textarea", {
    rows: 6,
    wrap: "off",
    spellcheck: "false",
    "aria-label": "A log or a pipeline file",
    placeholder:
      "Paste what -debug-pass or -debug-pass-manager printed, a crash message,\n" +
      "-passes text, a pass's C++, or a pipeline file. Or drop a recording.\n" +
      "Mail quoting, Markdown, FileCheck prefixes and other output can stay in.",
    onkeydown: (event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && read(),
    // A log replaces the previous one, unless the user has moved the caret or typed since.
    onpaste({ clipboardData }) {
      const untouched = text.value === pasted && text.selectionStart === pasted.length;
      if (untouched && clipboardData.getData("text").includes("\n")) text.select();
    },
    oninput: ({ inputType }) => (pasted = inputType === "insertFromPaste" ? text.value : null),
    ondrop(event) {
      const [file] = event.dataTransfer.files;
      if (file) (event.preventDefault(), event.stopPropagation(), open(file, file.name));
    },
  });
  const said = h(".pm-said", { role: "status" });
  const read = () => open(new Blob([text.value]), "pasted text");
  el.append(text, h(".pm-bar", {}, button("Read it", "Read it", read, { "data-apply": true }), said));

  async function open(blob, name, number = null) {
    const refuse = ({ message }) => (fill(said, h("span", { "data-tone": "fault" }, message)), show(true));
    const limit = store.get("_max_upload_bytes");
    if (blob.size > limit) {
      const advice = 'open it by its path, as in pmkit.explore("big.log")';
      return refuse({ message: `${name} is over ${limit / 1e6} MB, too much for a browser to send: ${advice}` });
    }
    fill(said, h("i", {}, "Reading…"));
    const choice = (words, index) =>
      button(words, `Show pipeline ${index + 1}`, () => open(blob, name, index + 1));
    await ask("open_upload", await base64(blob), name, number).then((pipelines) => {
      const several = pipelines.length > 1;
      if (name === "pasted text") text.value = "";
      fill(said, several && [h("i", {}, "It holds several pipelines:"), pipelines.map(choice)]);
      show(several);
    }, refuse);
  }
  return open;
}
