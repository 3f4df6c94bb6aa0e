// Passes against analyses. Only the cells in view exist, so its size costs nothing.
import { fill, h, searchBox } from "./dom.js";
import { isKeyboardFocus } from "./focus.js";
import { matchesKey } from "./search.js";
import { createToggle, FLAGS, paintToggle, SETS } from "./sets.js";

const SIZE = { row: 25, column: 92, name: 170, flags: 132, head: 42 };

/** Lets a class name wrap between its words. */
const breakable = (name) => name.split(/(?<=[a-z<])(?=[A-Z])/).map((word) => [h("wbr"), word]);

export function matrix(el, store) {
  const [passFilter, analysisFilter] = ["Filter passes", "Filter analyses"].map((name) =>
    searchBox(name, filter),
  );
  [passFilter.placeholder, analysisFilter.placeholder] = ["Pass…", "Analysis…"];
  const table = h("table", {
    role: "grid",
    "aria-label": "Passes against analyses",
    onkeydown: navigate,
  });
  const scroller = h(".pm-matrix", { onscroll: () => draw() }, table);
  const key = SETS.map(([field, letter, words]) =>
    h("span", { title: words }, h(`span.pm-toggle.${field}.on`, {}, letter), field),
  );
  const implied = h("span", {}, h("span.pm-toggle.preserves.implied", {}, "P"), "implied");
  el.append(
    h(".pm-bar", {}, h(".pm-keyed", {}, key, implied), passFilter, analysisFilter),
    scroller,
  );
  for (const [name, size] of Object.entries(SIZE))
    scroller.style.setProperty(`--${name}`, `${size}px`);
  let [scene, rows, columns, shown, order] = [{ rows: [], columns: [] }, [], [], "", []];
  let visible = false;
  let cursor = [0, 0]; // The one toggle that Tab stops at: its row, and its place in the row.

  function filter() {
    rows = scene.rows.filter(({ key }) => matchesKey(passFilter.value, store.scene, key));
    columns = scene.columns.filter(({ key }) => matchesKey(analysisFilter.value, store.scene, key));
    cursor = within(...cursor);
    draw();
  }

  const within = (r, c) => [
    Math.max(0, Math.min(r, rows.length - 1)),
    Math.max(0, Math.min(c, FLAGS.length + SETS.length * columns.length - 1)),
  ];

  /** Shows one toggle's state. `r` and `c` are as in `cursor`. */
  function paint(button) {
    const [r, c] = button.dataset.id.split(",").map(Number);
    const column = columns[Math.floor((c - FLAGS.length) / SETS.length)];
    paintToggle(button, store.scene, rows[r], column?.index);
    button.tabIndex = r === cursor[0] && c === cursor[1] ? 0 : -1;
  }

  function toggle(r, c, definition, column) {
    const onclick = () => (
      (cursor = [r, c]),
      store.edit("toggle", rows[r].which, definition[0], column?.key ?? "")
    );
    return createToggle(definition, onclick, { "data-id": `${r},${c}` });
  }

  function draw() {
    if (!visible) return;
    const inView = (offset, room, size, all) => {
      const first = Math.max(
        0,
        Math.min(Math.floor(offset / size), all.length - Math.ceil(room / size)) - 2,
      );
      return [first, Math.min(all.length, first + Math.ceil(room / size) + 5)];
    };
    const [top, bottom] = inView(scroller.scrollTop, Math.max(scroller.clientHeight, 340), SIZE.row, rows);
    const [left, right] = inView(
      scroller.scrollLeft - SIZE.flags,
      scroller.clientWidth - SIZE.name,
      SIZE.column,
      columns,
    );
    scroller.classList.toggle("panned", scroller.scrollLeft > 0);
    // Most edits change only the toggles' states, and painting those is far quicker than building.
    const headings = [...rows.slice(top, bottom), ...columns.slice(left, right)].map(
      ({ key, name, analysis }) => [key, name, analysis],
    );
    const frame = [top, left, rows.length, columns.length, store.now.selected, headings];
    if (shown !== (shown = JSON.stringify(frame))) build(top, bottom, left, right);
    const buttons = [...table.querySelectorAll("button")];
    buttons.forEach(paint);
    if (buttons.length && buttons.every(({ tabIndex }) => tabIndex < 0)) buttons[0].tabIndex = 0;
  }

  function build(top, bottom, left, right) {
    const seen = columns.slice(left, right);
    const picked = (key) => (key === store.now.selected ? ".selected" : "");
    const heading = ({ key, name }, scope, analysis) =>
      h(
        `th${picked(key)}${analysis ? ".pm-result" : ""}`,
        { scope, title: name, onclick: () => store.pick(key) },
        h("span", {}, scope === "col" ? breakable(name) : name),
      );
    const gap = (count) => h("td.gap", { style: `width:${count * SIZE.column}px` });
    const spacer = (count) => h("tr", { style: `height:${count * SIZE.row}px` });
    const line = (row, r) =>
      h(
        `tr${picked(row.key)}`,
        {},
        heading(row, "row", row.analysis),
        h(
          "td.flags",
          {},
          FLAGS.map((flag, c) => toggle(r, c, flag)),
        ),
        gap(left),
        seen.map((column, i) =>
          h(
            `td${picked(column.key)}`,
            {},
            SETS.map((set, j) =>
              toggle(r, FLAGS.length + SETS.length * (left + i) + j, set, column),
            ),
          ),
        ),
      );
    const flags = h("th.flags", {}, h("span", {}, "Preserves"), h("span", {}, "Changes"));
    const head = h(
      "tr",
      {},
      h("th.corner", {}, "Pass"),
      flags,
      gap(left),
      seen.map((column) => heading(column, "col", true)),
      gap(columns.length - right),
    );
    table.style.width = `${SIZE.name + SIZE.flags + SIZE.column * columns.length}px`;
    const body = rows.slice(top, bottom).map((row, i) => line(row, top + i));
    fill(
      table,
      h("thead", {}, head),
      h("tbody", {}, spacer(top), body, spacer(rows.length - bottom)),
    );
  }

  function scrollTo(r, column) {
    const nearest = (offset, start, size, room) =>
      Math.min(start, Math.max(offset, start + size - room));
    if (r >= 0)
      scroller.scrollTop = nearest(
        scroller.scrollTop,
        r * SIZE.row,
        SIZE.row,
        scroller.clientHeight - SIZE.head,
      );
    if (column >= 0) {
      scroller.scrollLeft = nearest(
        scroller.scrollLeft,
        SIZE.flags + column * SIZE.column,
        SIZE.column,
        scroller.clientWidth - SIZE.name,
      );
    }
    draw();
  }

  function navigate(event) {
    if (event.key.match(/Left|Right/) && !isKeyboardFocus(table)) return;
    const move = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] }[
      event.key
    ];
    if (!move) return;
    event.preventDefault();
    const [r, c] = event.target.dataset.id.split(",").map(Number);
    cursor = within(r + move[0], c + move[1]);
    if (cursor[1] < FLAGS.length) scroller.scrollLeft = 0;
    scrollTo(cursor[0], Math.floor((cursor[1] - FLAGS.length) / SETS.length));
    table.querySelector(`[data-id="${cursor}"]`).focus({ preventScroll: true });
  }

  function arrive({ analyses, declarations, matrix_order }) {
    const next = {
      rows: declarations.filter(({ which }) => which !== null),
      columns: matrix_order.map((index) => ({ ...analyses[index], index })),
    };
    // Columns keep their places, so that no cell moves from under the pointer.
    const keys = next.columns.map(({ key }) => key);
    const added = next.columns.filter(({ key, own }) => own && !order.includes(key));
    const kept = scene.title === store.now.title ? [...added.map(({ key }) => key), ...order] : [];
    order = [...new Set([...kept, ...keys])];
    next.columns.sort((a, b) => order.indexOf(a.key) - order.indexOf(b.key));
    scene = { ...next, title: store.now.title };
    filter();
  }

  new ResizeObserver(([{ contentRect }]) => {
    visible = contentRect.width > 0;
    requestAnimationFrame(() => draw());
  }).observe(scroller);
  store.watch(({ scene, selected }, before) => {
    if (scene !== before.scene) arrive(scene);
    if (selected === before.selected || !visible) return;
    const [r, column] = [rows, columns].map((all) => all.findIndex(({ key }) => key === selected));
    scrollTo(column < 0 ? r : -1, column);
  });
}
