// The lifetime chart. It is drawn once a span; a step only moves the playhead.
import { button, fill, h, marker, setText, svgOf } from "./dom.js";
import { addRovingFocus, preserveFocus, reconcileChildren } from "./focus.js";
import { Pane } from "./pane.js";
import { matchesKey } from "./search.js";

const OVERSCAN = 10; // Pixels above and below the viewport in which lanes are drawn.

/** Lets a name such as DominatorTreeAnalysis wrap between its words. */
const addBreakPoints = (name) =>
  name.split(/(?<=[a-z])(?=[A-Z<])/).flatMap((word, index) => (index ? [h("wbr"), word] : word));

export function timeline(el, store) {
  const pane = Object.assign(new Pane(el, store, "timeline", "Lifetimes"), { least: 1, most: 60 });
  const story = h(".pm-story", { hidden: true });
  pane.frame.append(story);
  const [current, chosen, column, told] = ["current", "selected", "current", "told"].map(marker);
  const [units, columns, flag] = [h(".pm-units"), h(".pm-columns", { onclick: goToColumn }), h(".pm-flag")];
  const corner = h(".pm-name.pm-corner", {}, "Analysis", h("span", {}, "builds"));
  const head = h(".pm-track.pm-sticky", {}, corner, h(".pm-axis", {}, units, columns));
  const [list, playhead] = [h(".pm-tracks"), h(".pm-playhead")];
  const plot = h(".pm-plot", {}, playhead);
  const sheet = pane.viewport.appendChild(h(".pm-chart", {}, head, list, plot));
  const updateTabStops = addRovingFocus(list, ".pm-track");
  let [tracks, headings, chart, plotWidth, drawnAxis] = [[], [], null, 0, ""];
  let dense = false;

  function goToColumn({ clientX }) {
    const { left, width } = columns.getBoundingClientRect();
    store.go(chart.columns[Math.floor(((clientX - left) / width) * chart.columns.length)][1]);
  }

  // Names are written across, aslant or only at the playhead, as the columns have room.
  function drawAxis() {
    const width = plotWidth / chart.columns.length;
    const density = width >= 62 ? "wide" : width >= 15 ? "slanted" : "dense";
    if (dense !== (dense = density === "dense")) for (const track of tracks) track.outdated = true;
    if (pane.frame.dataset.density !== density) pane.frame.dataset.density = density;
    // The angle keeps the labels' baselines 12 px apart.
    const sine = density === "slanted" ? Math.max(0.5, 12 / width) : 0;
    columns.style.setProperty("--sine", sine.toFixed(2));
    const named = density === "dense" ? [] : chart.columns.map(([name, , kind]) => [name, kind]);
    // A narrow heading has room only for the function's name.
    const labels = chart.units.map(([name, count]) => (count * width < 80 ? name.replace(/^function /, "") : name));
    if (drawnAxis === (drawnAxis = JSON.stringify([named, chart.units, labels]))) return;
    headings = named.map(([name, analysis]) =>
      h(analysis ? ".pm-result" : "", { title: name }, h("span", {}, addBreakPoints(name))),
    );
    fill(units, chart.units.map(([name, count], index) => h("", { style: `flex:${count}`, title: name }, labels[index])));
    fill(columns, headings, flag);
    sheet.style.setProperty("--columns", named.length);
  }

  const resizing = new ResizeObserver(() =>
    requestAnimationFrame(() => {
      if (!chart) return;
      plotWidth = plot.clientWidth;
      drawAxis();
      column(headings[Math.floor(store.now.event?.x)]);
      drawVisibleLanes();
      pane.reveal(pane.target);
    }),
  );
  for (const observed of [plot, pane.viewport]) resizing.observe(observed);
  pane.viewport.addEventListener("scroll", drawVisibleLanes, { passive: true });

  pane.onreveal = (view) => {
    drawVisibleLanes();
    if (pane.zoom === 1 || !pane.following) return;
    const [x, left] = [playhead.getBoundingClientRect().left, view.left + plot.offsetLeft];
    if (x < left || x > view.right - 30)
      pane.viewport.scrollLeft += x - left - (view.right - left) / 3;
  };

  async function tell(track, number, shape) {
    const { span } = store.now;
    told(shape);
    store.set("selected", track.key);
    const lines = (await store.getSpan(span.index))?.stories[tracks.indexOf(track)][number];
    if (!lines || !shape.classList.contains("told")) return;
    const line = ([word, step, text]) => [
      button(word, `Go to step ${step}`, () => store.go(step), { "data-tone": word.toLowerCase() }),
      h("span", {}, text),
    ];
    fill(story, lines.map(line));
    story.hidden = false;
  }

  function drawLane(track) {
    const { bars, marks, lanes } = track.data;
    const percent = (x) => `${((100 * x) / chart.columns.length).toFixed(3)}%`;
    const place = (left, lane) => `margin-left:${left};--lane:${lane};`;

    function drawBar(bar, number) {
      const [start, end] = [bar.pieces[0][0], bar.pieces.at(-1)[1]];
      const style = `${place(percent(start), bar.lane)}width:${percent(end - start)}`;
      const shape = h(
        bar.changed ? "button.pm-life.changed" : "button.pm-life",
        {
          type: "button",
          style,
          title: lanes[bar.lane] || null,
          tabindex: track.name.tabIndex,
          "aria-label": `${track.label.textContent}, result ${number + 1}`,
          onclick: () => tell(track, number, shape),
        },
        bar.pieces.map(([from, to, tone]) =>
          h("i", { "data-tone": tone, style: `flex:${(to - from) * 1000 + 1}` }),
        ),
      );
      return shape;
    }

    const drawMark = ([x, lane, what]) =>
      h(
        "span.pm-mark",
        { "data-mark": what, "aria-hidden": true, style: place(`calc(${percent(x)} - 8px)`, lane) },
        store.scene.marks[what][0],
      );
    // In a dense chart there are hundreds of uses, so they are ticks of one path.
    const isTick = ([, , what]) => dense && ["being shared", "last"].includes(what);
    const ticks = marks.filter(isTick).map(([x, lane]) => `M${x} ${lane + 0.4}v.2`);
    const box = `viewBox="0 0 ${chart.columns.length} ${lanes.length}" preserveAspectRatio="none"`;
    fill(
      track.lane,
      bars.map(drawBar),
      ticks.length > 0 && svgOf(`<svg class="pm-ticks" ${box} aria-hidden="true"><path d="${ticks.join("")}"/></svg>`),
      marks.filter((mark) => !isTick(mark)).map(drawMark),
    );
  }

  /** Only the lanes in view are drawn, and only if they differ from what they show. */
  function drawVisibleLanes() {
    const pending = tracks.filter(({ el, outdated }) => outdated && !el.hidden);
    if (!pending.length) return;
    const { scrollTop, clientHeight } = pane.viewport;
    const inView = ({ el }) =>
      el.offsetTop + el.offsetHeight > scrollTop - OVERSCAN &&
      el.offsetTop < scrollTop + clientHeight + OVERSCAN;
    for (const track of pending.filter(inView)) {
      track.outdated = false;
      const signature = JSON.stringify([dense, chart.columns.length, track.label.textContent, track.data]);
      if (track.signature !== (track.signature = signature)) drawLane(track);
    }
  }

  function createTrack(key) {
    const [label, count, units, lane] = [h("span"), h("em"), h(".pm-lane-names"), h(".pm-lane")];
    const name = h("button.pm-name", { type: "button", onclick: () => store.pick(key) }, label, count, units);
    return { key, label, count, units, lane, name, el: h(".pm-track", {}, name, lane) };
  }

  function build({ scene, span }) {
    chart = span.chart;
    const previous = new Map(tracks.map((track) => [track.key, track]));
    tracks = chart.tracks.map((data, row) => {
      const { key, name, builds } = scene.analyses[row];
      const track = previous.get(key) ?? createTrack(key);
      if (String(data.lanes) !== String(track.data?.lanes) || !track.data) {
        track.el.style.setProperty("--lanes", data.lanes.length);
        fill(track.units, data.lanes.map((unit) => unit && h("small", { title: unit }, unit)));
      }
      setText(track.label, name);
      setText(track.count, `×${data.bars.length}`);
      track.count.classList.toggle("rebuilt", data.rebuilt);
      track.el.classList.toggle("changed", Boolean(data.changed));
      track.name.title = `${name}: ${builds} in the whole run`;
      return Object.assign(track, { data, outdated: true });
    });
    preserveFocus(() => reconcileChildren(list, tracks.map(({ el }) => el)), list);
    if (plotWidth) drawAxis();
    story.hidden = true;
    told();
    pane.update();
  }

  store.watch((now, before) => {
    const { scene, event, result } = now;
    const differs = (...names) => names.some((name) => now[name] !== before[name]);
    if (differs("span")) build(now);
    let target;
    if (differs("scene", "query", "focus", "result")) {
      tracks.forEach(({ el, key }, row) => {
        const filtered = !matchesKey(now.query, scene, key) || (now.focus && result >= 0 && row !== result);
        el.toggleAttribute("hidden", filtered);
      });
      chosen(tracks[result]?.el);
      if (!tracks[result]?.el.querySelector(".told")) ((story.hidden = true), told());
      const changed = differs("scene") && tracks.filter(({ data }) => data.changed);
      const cause = changed && (changed.find(({ key }) => key === scene.edited) ?? changed[0]);
      target = (cause || tracks[result])?.el;
      updateTabStops(target);
      pane.reveal(target ?? tracks.find(({ el }) => !el.hidden)?.el, true);
    }
    if (!event || !differs("scene", "step")) return;
    const [index, share] = [Math.floor(event.x), (100 * event.x) / chart.columns.length];
    playhead.style.transform = `translateX(${share}%)`;
    flag.style.cssText = `left:${share}%;transform:translateX(-${share}%)`;
    setText(flag, chart.columns[index][0]);
    column(headings[index]);
    current(tracks[event.result]?.el);
    // A selected analysis stays in view; otherwise the chart follows the step's.
    const eventful = scene.analyses[event.result]?.immutable === false && tracks[event.result];
    if (!target) pane.reveal((tracks[result] ?? eventful)?.el ?? pane.target);
  });
}
