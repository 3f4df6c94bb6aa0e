// The story of the selected analysis or pass, or else the background of the step.
import { fill, h } from "./dom.js";
import { applier, line } from "./lines.js";
import { panel } from "./panel.js";

export function why(el, store, ask) {
  const about = h("select", {
    "aria-label": "Explain",
    onchange: () => store.set("selected", about.value),
  });
  const story = h("ul.pm-lines.pm-answer", { "aria-label": "The answer" });
  const hint = h("i", {}, "Choose an analysis or a pass for its whole story.");
  el.append(h(".pm-bar", {}, h("label", {}, "Explain", about), hint), story);

  store.watch(({ scene, selected }, before) => {
    if (scene === before.scene && selected === before.selected) return;
    hint.hidden = Boolean(selected);
    const option = ({ key, name }) => new Option(name, key, false, key === selected);
    const results = scene.analyses.slice(0, scene.result_count);
    const known = new Set(results.map(({ key }) => key));
    const passes = scene.bands.filter(({ key }) => key && !known.has(key) && known.add(key));
    about.replaceChildren(
      option({ key: "", name: "the current step" }),
      h("optgroup", { label: "Analyses" }, results.map(option)),
      h("optgroup", { label: "Passes" }, passes.map(option)),
    );
  });

  const row = (it) => line(store, it, it.token && applier(ask, it.token, `Try: ${it.text}`));
  panel(
    el,
    store,
    () => ask("build_scene", store.now.selected || store.now.step),
    ({ lines }) => fill(story, lines.map(row)),
    ["scene", "selected", (now, before) => !now.selected && now.step !== before.step],
  );
}
