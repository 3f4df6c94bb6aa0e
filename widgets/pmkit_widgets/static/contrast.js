// One pipeline under both pass managers.
import { fill, h } from "./dom.js";
import { line } from "./lines.js";
import { aligned } from "./pairs.js";
import { panel } from "./panel.js";

export function contrast(el, store, ask) {
  const [only, table, show] = aligned(store);
  const counts = h("table.pm-counts", { "aria-label": "Builds under each manager" });
  const sentences = h("ul.pm-lines", { "aria-label": "What differs" });
  el.append(h(".pm-contrast", {}, counts, sentences), h("", {}, only), table);

  function draw(scene) {
    const row = (tag, cells, differs) =>
      h(
        differs ? "tr.differs" : "tr",
        {},
        cells.map((cell) => h(tag, {}, cell.toLocaleString("en"))),
      );
    fill(
      counts,
      row("th", ["Builds", "Legacy", "New"]),
      scene.builds.map((cells) => row("td", cells, cells[1] !== cells[2])),
    );
    const same = [{ text: "Both managers build the same results." }];
    fill(
      sentences,
      (scene.differences.length ? scene.differences : same).map((it) => line(store, it)),
    );
    show(scene, "Legacy pass manager", "New pass manager");
  }
  panel(el, store, () => ask("build_contrast"), draw);
}
