// Each analysis in its state, under a slot for the current or the selected pass and its sets.
import { createKernelFieldset } from "./banner.js";
import { button, h, marker, setText } from "./dom.js";
import { drawEdges } from "./edges.js";
import { addRovingFocus, preserveFocus, reconcileChildren } from "./focus.js";
import { Pane } from "./pane.js";
import { matchesKey } from "./search.js";
import { createToggle, findBand, FLAGS, hasMember, paintToggle, SETS } from "./sets.js";
import { createShape, fitDiagram } from "./shapes.js";

const MAX_FIXED_ROWS = 7; // A longer list is sorted at each step.
const TOGGLES_WIDTH = 92;
const IDLE_MS = 250; // Rows below the viewport are shown this long after the last change.

export function analyses(el, store) {
  const pane = new Pane(el, store, "analyses", "Analyses");
  const [current, chosen, changed] = ["current", "selected", "changed"].map(marker);
  let [rows, order, subject, entry] = [new Map(), [], null, undefined];
  let [drawnEdges, idle, visibleRows] = [null, 0, Infinity];

  function toggle(field, key = "") {
    const { which } = subject;
    // Pin the pass, so that the edit cannot replace it in the slot.
    if (unpin.hidden) store.inspect(subject.key, entry, false);
    store.edit("toggle", which, field, key);
  }

  const [name, note] = [h("b"), h("small")];
  const flags = FLAGS.map((flag) => createToggle(flag, () => toggle(flag[0])));
  const unpin = button("close", "Show the current pass again", () => store.set("inspected", null));
  const flagGroup = h(".pm-slot-flags", {}, "preserves", flags.slice(0, 2), "changes", flags[2]);
  const slot = h(".pm-slot", {}, name, note, store.editable && flagGroup, unpin);
  const [list, edges] = [h(".pm-rows"), createShape("", 1, 1)];
  const controls = createKernelFieldset(store);
  controls.append(slot);
  const sheet = h(".pm-sheet", {}, h(".pm-sticky", {}, controls), h(".pm-column", {}, list, edges));
  edges.classList.add("pm-edges");
  sheet.style.setProperty("--toggles", `${store.editable ? TOGGLES_WIDTH : 0}px`);
  pane.viewport.append(sheet);
  const setWidth = fitDiagram(pane.viewport, sheet);
  const updateTabStops = addRovingFocus(list, ".pm-row");

  function measureViewport() {
    const { scrollTop, clientHeight } = pane.viewport;
    const pitch = store.scene.column.pitch * pane.zoom * (sheet.style.getPropertyValue("--fit") || 1);
    visibleRows = Math.ceil((scrollTop + clientHeight) / pitch);
    if (idle) paint(store.now, Infinity);
  }
  pane.viewport.addEventListener("scroll", measureViewport, { passive: true });
  new ResizeObserver(() => requestAnimationFrame(measureViewport)).observe(pane.viewport);

  function createRow({ key, name, shape }, { shapes, column }) {
    const state = h("span.pm-state");
    const attributes = { type: "button", title: name, onclick: () => store.pick(key) };
    const picture = createShape(shapes[shape], column.width, column.height);
    const node = h("button.node.result", attributes, picture, state);
    const toggles = store.editable
      ? SETS.map((set) => createToggle(set, () => toggle(set[0], key)))
      : [];
    const el = h(".pm-row", {}, h(".pm-sets", {}, toggles), node);
    return { el, node, state, toggles, markup: shapes[shape] };
  }

  function build({ scene }) {
    const previous = rows;
    rows = new Map();
    scene.analyses.forEach((analysis, index) => {
      const kept = previous.get(analysis.key);
      const row = kept?.markup === scene.shapes[analysis.shape] ? kept : createRow(analysis, scene);
      rows.set(analysis.key, Object.assign(row, { analysis, index }));
    });
    const { gutter, width, arcs, pitch } = scene.column;
    sheet.style.setProperty("--gutter", `${gutter}px`);
    sheet.style.setProperty("--pitch", `${pitch}px`);
    setWidth((store.editable ? TOGGLES_WIDTH : 0) + gutter + width + arcs);
    changed([...rows.values()].filter(({ analysis }) => analysis.changed).map(({ node }) => node));
  }

  /** First what the step touches, then the order of `scene.states`, with immutables after the other live ones. */
  function rank({ analysis, index }, { scene, event, result, query, inspected }) {
    if (!matchesKey(query, scene, analysis.key)) return 9;
    if (index === result) return -1;
    const used = ["requires", "uses"].some((set) => subject && hasMember(scene, subject, set, index));
    if (!analysis.immutable && (used || (!inspected && index === event?.result))) return 0;
    if (analysis.immutable) return used || index === event?.result ? 1.5 : 3.5;
    return scene.states[event?.state[index] ?? 0][2];
  }

  /** An edit keeps the order, so that no toggle moves from under the pointer. */
  function arrange(now, sort) {
    const { scene, inspected } = now;
    const shown = [...rows.values()].slice(0, inspected ? undefined : scene.result_count);
    const positions = new Map(order.map(({ analysis }, position) => [analysis.key, position]));
    const crowded = scene.result_count > MAX_FIXED_ROWS;
    const getRank = (row) =>
      !sort ? (positions.get(row.analysis.key) ?? rows.size) : crowded ? rank(row, now) : 0;
    order = shown.map((row) => [getRank(row), row]).sort(([a], [b]) => a - b).map(([, row]) => row);
    pane.frame.classList.toggle("crowded", crowded);
  }

  /** Shows the first `count` rows now, and the others when the reader pauses or scrolls. */
  function paint(now, count) {
    const { scene, event, result, connection } = now;
    clearTimeout(idle);
    idle = count < order.length ? setTimeout(() => paint(store.now, Infinity), IDLE_MS) : 0;
    const painted = order.slice(0, count);
    const elements = painted.map(({ el }) => el);
    list.style.height = `${order.length * scene.column.pitch}px`;
    if (elements.length !== list.children.length || elements.some((el, at) => el !== list.children[at]))
      preserveFocus(() => reconcileChildren(list, elements), list);
    updateTabStops();

    const editable = store.editable && subject?.which != null;
    sheet.classList.toggle("readonly", !editable);
    for (const flag of editable ? flags : []) paintToggle(flag, scene, subject);
    for (const row of painted) {
      const { node, state, analysis, index } = row;
      if (editable && (row.subject !== subject || row.connection !== connection)) {
        Object.assign(row, { subject, connection });
        for (const it of row.toggles) {
          paintToggle(it, scene, subject, index);
          it.toggleAttribute("disabled", connection !== "connected");
        }
      }
      const [status, glyph] = scene.states[event?.state[index] ?? 0];
      if (node.dataset.tone === status) continue;
      node.dataset.tone = status;
      state.textContent = `${glyph} ${status}`;
      node.ariaLabel = `${analysis.name}: ${status}`;
    }
    const indices = order.map(({ index }) => index);
    const group = unpin.hidden ? event?.group : undefined;
    const markup = drawEdges(scene, indices, count, subject, [event?.result, result], group);
    if (drawnEdges !== (drawnEdges = markup)) edges.innerHTML = markup;
  }

  store.watch((now, before) => {
    const { scene, span, event, result, inspected } = now;
    const differs = (...names) => names.some((name) => now[name] !== before[name]);
    if (differs("scene")) build(now);

    const acting = span.passes[event?.pass];
    const band = findBand(scene, inspected);
    const pinned =
      scene.declarations[band?.declaration] ??
      scene.declarations.find(({ key }) => key === inspected?.key);
    const previous = subject;
    subject = pinned ?? scene.declarations[acting?.declaration];
    entry = pinned ? band?.entry : acting?.entry;
    setText(name, pinned?.name ?? acting?.name ?? "No pass");
    const planned = now.step < scene.start && !pinned ? "being scheduled" : "";
    const all = !store.editable && subject?.preserves_all ? "preserves all" : "";
    setText(note, pinned ? "selected" : planned || all);
    unpin.hidden = !pinned;
    slot.classList.toggle("pinned", Boolean(pinned));

    const moved = differs("step", "query", "result") || subject?.key !== previous?.key;
    const sort = differs("title") || (differs("scene") ? !inspected : moved);
    if (sort || differs("scene", "inspected")) arrange(now, sort);
    paint(now, differs("inspected", "result") ? Infinity : visibleRows);
    if (differs("scene", "query", "focus", "result")) {
      const linked = (from, to) => scene.analyses[from].arcs.some(([, other]) => other === to);
      const related = (row) => row === result || linked(row, result) || linked(result, row);
      for (const { el, analysis, index } of rows.values()) {
        const wanted =
          matchesKey(now.query, scene, analysis.key) && (!now.focus || result < 0 || related(index));
        el.classList.toggle("dimmed", !wanted);
      }
    }

    const nodeOf = (index) => rows.get(scene.analyses[index]?.key)?.node;
    chosen(nodeOf(result));
    current(nodeOf(event?.result));
    if (sort) pane.reveal((!pinned && !now.query && nodeOf(event?.result)) || order[0]?.node);
  });
  return pane;
}
