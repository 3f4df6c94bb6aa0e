// The pieces that answers are shown in.
import { button, h } from "./dom.js";
import { ignoreRepeat } from "./inputs.js";

export const stepLink = (store, step) =>
  step != null &&
  button(`step ${step.toLocaleString("en")}`, `Go to step ${step}`, () => store.go(step));

/** A statement, with a button to the step that shows it. */
export const line = (store, { text, step, depth = 0 }, ...more) =>
  h("li", { style: `--depth:${depth}` }, h("span", {}, text), more, stepLink(store, step));

export const applier = (ask, token, name, face = "Apply") =>
  button(face, name, ignoreRepeat(() => ask("apply_fix", token)), { "data-apply": true });
