// The pipeline beside an earlier or a pinned one, or else under both managers.
import { contrast } from "./contrast.js";
import { button, fill, h } from "./dom.js";
import { preserveFocus } from "./focus.js";
import { aligned } from "./pairs.js";
import { panel } from "./panel.js";

function versions(el, store, ask) {
  const [only, table, show] = aligned(store);
  const said = h(".pm-said");
  const setPinned = (pinned) => async () => (await ask("set_pinned", pinned), reload());
  const pin = button("Pin this one", "Pin this pipeline on the left", setPinned(true));
  const unpin = button("Unpin", "Unpin", setPinned(false), { hidden: true });
  el.append(h(".pm-bar", {}, said, only, h("", {}, pin, " ", unpin)), table);

  function draw(scene) {
    const none = scene.pairs.some(({ difference }) => difference)
      ? "No build count differs."
      : "They run alike. Edit the pipeline, or pin it and open another.";
    const chips = scene.changes.map((line) => h("span", { "data-tone": "live" }, line));
    fill(said, chips.length ? chips : h("i", {}, none));
    preserveFocus(() => (unpin.hidden = !scene.pinned));
    show(scene, scene.pinned ? "Pinned" : "As opened", "Now");
  }
  const reload = panel(el, store, () => ask("build_scene"), draw);
}

export function comparison(el, store, ask) {
  const modes = Object.entries({ "Two pipelines": versions, "Two managers": contrast });
  const pages = modes.map(() => h(".pm-page"));
  const choices = modes.map(([name], index) => button(name, name, () => choose(index)));
  function choose(index) {
    pages.forEach((page, at) => (page.hidden = !(choices[at].ariaPressed = at === index)));
  }
  choose(0);
  el.append(h(".pm-bar", {}, h(".pm-joined", {}, choices)), ...pages);
  modes.forEach(([, part], index) => part(pages[index], store, ask));
}
