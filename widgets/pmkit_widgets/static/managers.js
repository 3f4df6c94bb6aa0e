// The nested managers. Graphviz draws each row once; a step only switches classes.
import { analyses } from "./analyses.js";
import { cullRows } from "./culling.js";
import { fill, h, marker, setText } from "./dom.js";
import { addRovingFocus, preserveFocus, reconcileChildren } from "./focus.js";
import { Pane } from "./pane.js";
import { addEntryEditing } from "./reorder.js";
import { matchesKey } from "./search.js";
import { findBand } from "./sets.js";
import { createShape, fitDiagram } from "./shapes.js";

/** By itself, the diagram shows the sets of a selected pass beside it. */
export function managers(el, store) {
  const panes = el.appendChild(h(".pm-pair"));
  drawManagers(panes, store);
  let pane;
  store.watch(({ inspected }) => {
    if (inspected && !pane) pane = analyses(panes, store);
    pane?.frame.toggleAttribute("hidden", !inspected);
  });
}

export function drawManagers(el, store) {
  const pane = new Pane(el, store, "managers", "Managers");
  const diagnosis = h("button.pm-diagnosis", {
    type: "button",
    onclick: () => store.go(store.scene.stop.step),
  });
  const sheet = h(".pm-sheet", { role: "group", "aria-label": "The nested managers" });
  pane.viewport.append(sheet);
  pane.frame.append(diagnosis);
  const setWidth = fitDiagram(pane.viewport, sheet, () => pane.reveal(pane.target));
  const updateTabStops = addRovingFocus(sheet, "button.node");
  const toolbar = store.editable && addEntryEditing(pane, store);
  const [current, involved, guilty, chosen, changed] = [
    "current",
    "involved",
    "guilty",
    "selected",
    "changed",
  ].map(marker);
  const collapsed = new Set();
  let [rows, byId, displayed] = [new Map(), new Map(), []];
  pane.onreveal = cullRows(pane.viewport, () => displayed);

  function createRow(identity, { name, opens, look }, markup, [width, height]) {
    const row = { identity };
    function onclick() {
      const { key, entry } = row.band;
      if (opens) return (collapsed.delete(identity) || collapsed.add(identity), fold(store.now));
      if (findBand(store.scene, store.now.inspected) === row.band) store.pick(store.now.selected);
      else store.inspect(key, entry);
    }
    const label = opens ? `Collapse ${name}` : name;
    const attributes = { type: "button", "aria-label": label, "data-id": identity, onclick };
    row.node = h(`button.node.${look}`, attributes, createShape(markup, width, height));
    row.el = h(opens ? ".cluster" : ".pm-row", {}, row.node);
    return row;
  }

  /** Reuses the elements of the rows that an edit has not changed. */
  function build({ scene }) {
    const [previous, counts, open] = [rows, new Map(), [{ el: sheet, children: [] }]];
    [rows, byId] = [new Map(), new Map()];
    for (const band of scene.bands) {
      if (band.closes) {
        const { el, children } = open.pop();
        reconcileChildren(el, children);
        continue;
      }
      const base = `${band.key ?? band.name}/${band.look}/${scene.sizes[band.shape]}/${band.name}`;
      counts.set(base, (counts.get(base) ?? 0) + 1);
      const identity = `${base}/${counts.get(base)}`;
      const row =
        previous.get(identity) ??
        createRow(identity, band, scene.shapes[band.shape], scene.sizes[band.shape]);
      if (band.entry === undefined) delete row.node.dataset.entry;
      else if (band.entry !== row.band?.entry) row.node.dataset.entry = band.entry;
      row.band = band;
      rows.set(identity, row);
      byId.set(band.id, row);
      open.at(-1).children.push(row.el);
      if (band.opens) open.push({ el: row.el, children: [row.node] });
    }
    reconcileChildren(sheet, open[0].children);
    setWidth(scene.width);
    changed([...rows.values()].filter(({ band }) => band.changed).map(({ node }) => node));
    diagnosis.hidden = !scene.stop;
    fill(diagnosis, scene.stop && [h("b", {}, "⚠ "), scene.stop.text]);
  }

  /** Hides the rows that are collapsed or filtered out. */
  function fold({ scene, query, focus, result }) {
    const open = [];
    displayed = [];
    for (const band of scene.bands) {
      if (band.closes) {
        open.pop();
        continue;
      }
      const { el, node, identity } = byId.get(band.id);
      const filtered =
        band.key &&
        (!matchesKey(query, scene, band.key) ||
          (focus && result >= 0 && !band.touches?.includes(result)));
      el.toggleAttribute("hidden", Boolean(filtered) || open.some((it) => collapsed.has(it)));
      if (!band.opens && !el.hidden) displayed.push(el);
      if (band.opens) (open.push(identity), (node.ariaExpanded = !collapsed.has(identity)));
    }
    updateTabStops(pane.target);
    pane.update();
  }

  store.watch((now, before) => {
    const { scene, step, event } = now;
    const differs = (...names) => names.some((name) => now[name] !== before[name]);
    const nodeOf = (id) => byId.get(id)?.node;
    if (differs("scene")) preserveFocus(() => build(now), sheet);
    if (differs("scene", "query", "focus", "result")) fold(now);
    const inspected = byId.get(findBand(scene, now.inspected)?.id);
    if (differs("scene", "selected", "inspected")) {
      const same = scene.bands.filter(({ key }) => key && key === now.selected);
      chosen(same.map(({ id }) => nodeOf(id)), inspected?.node);
      if (toolbar && inspected?.band.entry === undefined) toolbar.remove();
      else if (toolbar && toolbar.parentElement !== inspected.el) inspected.el.append(toolbar);
    }
    if (differs("scene") || Math.min(step, before.step) < scene.start) {
      for (const { band, el } of rows.values())
        el.classList.toggle("unplaced", band.unplaced || band.placed > step);
    }
    const shape = nodeOf(event?.row);
    const others = (event?.involved ?? []).map(nodeOf);
    const faulty = event?.stops.includes("fault");
    current(shape);
    involved(faulty || event?.result === null ? [] : others);
    guilty(faulty ? others : []);
    // On an ancestor, the tone would restyle every row at each step.
    for (const other of others) other?.setAttribute("data-tone", event.headline[1] || "live");
    setText(pane.aside, event?.where || (event ? "being filled" : ""));
    if (inspected && differs("scene", "inspected")) pane.reveal(inspected.node, true);
    else if (differs("scene", "step", "query", "focus")) pane.reveal(shape);
  });
}
