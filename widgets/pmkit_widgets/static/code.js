// The control-flow graph at the step. The kernel draws it, as passes change its shape.
import { fill, h, setText } from "./dom.js";
import { createFrameCache } from "./frames.js";
import { bare, Pane } from "./pane.js";

/** Without Graphviz's classes, which the other diagrams' styles would match. */
export function parseCfg(markup) {
  const picture = bare(markup);
  picture.querySelector(".node")?.setAttribute("data-first-block", "");
  for (const part of picture.querySelectorAll("g"))
    for (const name of ["id", "class"]) part.removeAttribute(name);
  picture.classList.add("pm-cfg");
  return picture;
}

export function code(el, store) {
  const pane = new Pane(el, store, "code", "Code");
  const which = h("select", { "aria-label": "Function to show", onchange: () => reload() });
  pane.getFileArguments = () => [which.value];
  pane.viewport.tabIndex = 0;
  const outcome = h("span", { role: "status" });
  const said = h("i");
  const form = h(
    "select",
    { "aria-label": "Form of the code", onchange: () => reload() },
    ["graph", "text"].map((name) => new Option(name)),
  );
  pane.aside.append(which, form);
  pane.frame.querySelector(".pm-tools > :first-child").remove(); // The menu says what it follows.
  pane.frame.append(h("footer", {}, said, outcome));
  let markup, listed, drawnWidth;

  function drawText(text) {
    const tags = { "+": "ins", "-": "del" };
    const lines = text.split("\n").map((line) => h(tags[line[0]] ?? "span", {}, line));
    fill(pane.viewport, h("pre.pm-listing", {}, lines));
    pane.followsSideways = false;
    pane.reveal(pane.viewport.querySelector("ins, del"), true);
  }

  function draw({ svg, text, caption, functions, outcome: now, was, error }) {
    setText(said, error ?? caption);
    if (error) return fill(pane.viewport, (markup = ""));
    fill(outcome, was ? [h("b", {}, `⚠ Now ${now}.`), ` At the start, ${was}.`] : now && `${now}.`);
    outcome.parentElement.dataset.tone = was ? "fault" : "";
    if (listed !== (listed = functions.join("\n"))) {
      const options = functions.map((name) => new Option(name, name, false, name === which.value));
      which.replaceChildren(new Option("the step's function", ""), ...options);
      which.hidden = functions.length < 2;
    }
    if (markup === (markup = (form.value === "graph" && svg) || text)) return;
    if (markup === text) return drawText(text);
    const picture = parseCfg(svg);
    const { width, height } = picture.viewBox.baseVal;
    picture.style.setProperty("--natural", `${1.15 * width}px`);
    picture.style.setProperty("--aspect", width / height);
    Object.assign(picture, { role: "img", ariaLabel: "The control-flow graph" });
    fill(pane.viewport, picture);
    pane.followsSideways = true;
    // The first marked shape, or else the entry block of a graph that has a new layout.
    const entry = drawnWidth !== (drawnWidth = width) ? picture.querySelector("[data-first-block]") : null;
    pane.reveal(picture.querySelector('[stroke-width="2.4"]') ?? entry, true);
  }

  const reload = createFrameCache(store, () => which.value, draw);
  store.watch((now, before) => {
    if (!now.scene.code && el.matches(".pm-panes")) return;
    if (["scene", "step", "selected"].some((name) => now[name] !== before[name])) reload();
  });
}
