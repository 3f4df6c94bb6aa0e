// Undo, redo, and what the last edit changed.
import { button, fill, h } from "./dom.js";

export function changes(el, store) {
  const [undo, redo] = ["Undo", "Redo"].map((name) =>
    button(name.toLowerCase(), name, () => store.request(name.toLowerCase())),
  );
  const said = h(".pm-said", { role: "status", tabindex: 0 });
  el.append(h(".pm-bar.pm-changes", {}, h(".pm-joined", {}, undo, redo), said));

  store.watch(({ notice, error }, before) => {
    if (notice === before.notice && error === before.error) return;
    [undo.disabled, redo.disabled] = [!notice.undo, !notice.redo];
    const refusal = error || notice.error;
    const chip = (line) =>
      h("span", { "data-tone": /^(New error|LLVM)/.test(line) ? "fault" : "changed" }, line);
    said.title = refusal || notice.lines.join("\n");
    if (refusal) fill(said, h("span", { "data-tone": "fault" }, `Not done: ${refusal}`));
    else if (notice.lines.length) fill(said, notice.lines.map(chip));
    else
      fill(
        said,
        h("i", {}, "Select a pass to edit it. What changed appears here."),
      );
  });
}
