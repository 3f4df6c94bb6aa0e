// The step and the selection that all parts follow, and the spans of steps near by.
import { preserveFocus } from "./focus.js";

export class Store {
  watchers = new Set();
  unsent = {};
  local = {
    query: "",
    focus: false,
    stride: "key",
    playing: false,
    error: "",
    inspected: null,
    connection: "connected",
  };
  pending = Promise.resolve();
  seeking = Promise.resolve();

  /** `model` has the traits of a Workbench, and `ask` calls its methods. */
  constructor(model, ask, canSave = () => true, editable = true) {
    Object.assign(this, { model, canSave, editable });
    this.ask = async (...args) => {
      if (this.local.connection !== "connected") return;
      return Promise.race([ask(...args), this.disconnection.promise]);
    };
    this.disconnection = Promise.withResolvers();
    model.on("change", () => this.refresh());
    this.refresh();
  }

  /** Calls `draw(now, before)` now and at every change. Returns a function that stops it. */
  watch(draw) {
    let before = {};
    const watcher = () => {
      const previous = before;
      draw((before = this.now), previous);
    };
    this.watchers.add(watcher);
    if (this.now) watcher();
    return () => this.watchers.delete(watcher);
  }

  refresh() {
    const [text, step, selected, notice, title, storage] = [
      "_scene",
      "step",
      "selected",
      "notice",
      "title",
      "_storage",
    ].map((name) => this.get(name));
    if (text !== this.text) {
      this.text = text;
      const assets = this.model.get("_assets");
      if (assets !== this.assetsText) [this.assetsText, this.assets] = [assets, JSON.parse(assets)];
      this.scene = Object.assign(JSON.parse(text), this.assets);
      this.spans = new Map([[this.scene.span.index, this.scene.span]]);
      this.fetching = new Map();
      this.local.error = "";
    }
    const { scene } = this;
    const index = this.indexOf(step);
    const span = this.spans.get(index);
    const event = span?.steps[step - span.first];
    if (!event && scene.length) return void this.fetch(index).then((span) => this.resume(span));
    const result = scene.analyses.findIndex(
      ({ key }, row) => key === selected && row < scene.result_count,
    );
    if (selected !== this.now?.selected && selected !== this.local.inspected?.key)
      this.local.inspected = selected && result < 0 ? { key: selected } : null;
    else if (step !== this.now?.step && scene === this.now?.scene) this.local.inspected = null;
    this.now = { ...this.local, scene, span, step, event, selected, result, notice, title, storage };
    preserveFocus(() => this.watchers.forEach((watcher) => watcher()));
    this.lookAround(index);
  }

  /** Shows a fetched span. Without a kernel, returns to the last step that was shown. */
  resume(span) {
    const stranded = this.local.connection !== "connected" && this.now?.scene === this.scene;
    if (!span && stranded) this.unsent.step = this.now.step;
    if (span || stranded) this.refresh();
  }

  indexOf(step) {
    return Math.max(
      0,
      this.scene.spans.findLastIndex(({ start }) => start <= step),
    );
  }

  /** Resolves to nothing if the pipeline is edited meanwhile. */
  fetch(index) {
    const { spans, fetching, scene } = this;
    const arrive = (text) => {
      fetching.delete(index);
      if (!text || scene !== this.scene) return;
      // A partial span keeps its identity and its chart, so that nothing is drawn again.
      const [span, partial] = [JSON.parse(text), spans.get(index)];
      if (partial) Object.assign(partial, span, { chart: partial.chart });
      return spans.set(index, partial ?? span).get(index);
    };
    if (!fetching.has(index))
      fetching.set(index, this.ask("span", scene.revision, index).then(arrive));
    return fetching.get(index);
  }

  /** The span with all its steps, or a promise of it. */
  getSpan(index) {
    const span = this.spans.get(index);
    return span && !span.partial ? span : this.fetch(index);
  }

  /** Fetches the neighbours before the reader gets to them, and forgets what is far. */
  lookAround(index) {
    const { spans, scene } = this;
    if (this.around === spans.get(index)) return;
    this.around = spans.get(index);
    clearTimeout(this.idle);
    const prefetch = async () => {
      if (scene !== this.scene) return;
      await this.getSpan(index);
      for (const other of spans.keys()) if (Math.abs(other - index) > 2) spans.delete(other);
      for (const other of [index + 1, index - 1]) {
        if (scene.spans[other] && scene === this.scene) await this.getSpan(other);
      }
    };
    this.idle = setTimeout(prefetch, 100);
  }

  get(name) {
    return this.unsent[name] ?? this.model.get(name);
  }

  set(name, value) {
    if (name === "connection") {
      this.disconnection.resolve();
      this.disconnection = Promise.withResolvers();
    }
    if (name in this.local) this.local[name] = value;
    else {
      // The kernel hears a moment later, so that its replies never hold up a step's frame. Until
      // then the value stays out of the model, where the echo of an earlier one would undo it.
      this.unsent[name] = value;
      clearTimeout(this.saving);
      this.saving = setTimeout(() => this.save(), 50);
    }
    this.refresh();
  }

  save() {
    if (this.local.connection !== "connected") return;
    this.model.set(this.unsent);
    this.unsent = {};
    this.model.save_changes();
  }

  go(step) {
    this.set("step", Math.max(0, Math.min(step, this.scene.length - 1)));
  }

  /** Selects a key, or lets go of it if it was selected. */
  pick(key) {
    this.local.inspected = null;
    this.set("selected", key === this.now.selected ? "" : key);
  }

  /** Shows the sets of a pass until the next step, and selects it unless `select` is false. */
  inspect(key, entry, select = true) {
    this.local.inspected = { key, entry };
    this.set("selected", select ? key : this.now.selected);
  }

  /** Calls a method that can replace the scene, and resolves once that scene is shown. */
  request(name, ...args) {
    this.save();
    const settle = async (answer) => (await this.model.state_change, answer);
    return (this.pending = this.ask(name, ...args).then(settle));
  }

  edit(name, ...args) {
    return this.request("edit", name, ...args);
  }

  /** Moves to the next step of a kind in a direction, 1 or -1. Says whether there was one. */
  seek(direction, stride = this.local.stride) {
    // In sequence, so that no key is lost while a span is fetched.
    const next = () => this.search(direction, stride);
    return (this.seeking = this.seeking.then(next, next));
  }

  async search(direction, stride) {
    const { scene, result } = this.now;
    const from = this.get("step");
    const wanted = (event) =>
      stride === "every" ||
      (stride === "result"
        ? event.result === result || event.lost?.includes(result)
        : event.stops.includes(stride));
    const promising = ({ results, faulty }) =>
      stride === "result" ? results.includes(result) : stride !== "fault" || faulty;
    for (let index = this.indexOf(from); scene.spans[index]; index += direction) {
      if (!promising(scene.spans[index])) continue;
      const span = await this.getSpan(index);
      if (scene !== this.scene && this.now.scene === this.scene) return this.search(direction, stride);
      if (!span || from !== this.get("step")) return true; // Another move came first.
      const ahead = (event, at) => (span.start + at - from) * direction > 0 && wanted(event);
      const found = direction > 0 ? span.steps.findIndex(ahead) : span.steps.findLastIndex(ahead);
      if (found >= 0) return (this.go(span.start + found), true);
    }
    return false;
  }

  play(playing = !this.local.playing) {
    clearInterval(this.player);
    const advance = async () => (this.watchers.size && (await this.seek(1))) || this.play(false);
    if (playing) this.player = setInterval(advance, 900);
    this.set("playing", playing);
  }
}
