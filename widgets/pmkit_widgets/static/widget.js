// Makes an anywidget of a part: a function (el, store, ask) that fills `el` and watches the store.
import { addBanner, createKernelFieldset } from "./banner.js";
import { watchConnection } from "./connection.js";
import { h, setText } from "./dom.js";
import { trackModality } from "./focus.js";
import { shareShortcuts } from "./inputs.js";
import { onKey } from "./keys.js";
import { syncNotebook } from "./notebook.js";
import { asker } from "./requests.js";
import { Store } from "./store.js";

/** An edit can change the height of the parts above, and the next click should not miss. */
function stayUnderPointer(root, store) {
  let top = null;
  root.addEventListener("pointerdown", () => (top = root.getBoundingClientRect().top));
  root.addEventListener("wheel", () => (top = null), { passive: true });
  root.addEventListener("pointerleave", () => (top = null));
  store.watch((now, before) => {
    if (top === null || now.scene === before.scene) return;
    const wanted = top;
    const restore = () => {
      const shift = () => root.getBoundingClientRect().top - wanted;
      for (let el = root.parentElement; el && Math.abs(shift()) >= 1; el = el.parentElement) {
        if (el === document.scrollingElement || getComputedStyle(el).overflowY === "auto")
          el.scrollTop += shift();
      }
    };
    requestAnimationFrame(() => (restore(), requestAnimationFrame(restore)));
  });
}

function createStore(bench) {
  const store = new Store(bench, asker(bench));
  watchConnection(bench, (connection) => store.set("connection", connection));
  syncNotebook(bench, store);
  return store;
}

// anywidget's `_css` restyles the page for every widget. On a slow machine, that can make the
// widgets that are still loading miss anywidget's two-second limit.
function installStylesheet(css) {
  const id = "pmkit-stylesheet";
  setText(document.getElementById(id) ?? document.head.appendChild(h("style", { id })), css);
}

/** `tabs` is passed on to the part. `needsKernel` disables the whole part without a kernel. */
export function widget(part, tabs, { needsKernel, css }) {
  async function render({ model, el, signal }) {
    installStylesheet(css);
    // The parts share one store through the workbench's model, so a step needs no kernel.
    const bench = await model.widget_manager.get_model(model.get("_workbench"));
    const store = (bench.pmkitStore ??= createStore(bench));
    const stops = [];
    const watch = (draw) => (stops.push(store.watch(draw)), stops.at(-1));
    const own = new Proxy(store, { get: (_, name) => (name === "watch" ? watch : store[name]) });
    const content = needsKernel ? createKernelFieldset(own, ".pm-page") : h(".pm-page");
    const root = h(".pmkit", {
      tabindex: 0,
      role: "group",
      "aria-label": `pmkit ${part.name}`,
      onkeydown: (event) => onKey(event, store, root),
    }, content);
    el.append(root);
    trackModality(root);
    shareShortcuts(root, signal);
    const ask = asker(model);
    const connected = () => store.now.connection === "connected";
    const guarded = (...args) => {
      ask.onprogress = guarded.onprogress;
      return connected() ? ask(...args) : new Promise(() => {});
    };
    part(content, own, guarded, tabs);
    addBanner(content, own, bench.model_id);
    stayUnderPointer(root, own);
    return () => stops.forEach((stop) => stop());
  }
  return { render };
}
