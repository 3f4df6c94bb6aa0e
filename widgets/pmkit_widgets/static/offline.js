// The stage in a page of its own: the spans come from the page, and the step is in the URL.
import { trackModality } from "./focus.js";
import { onKey } from "./keys.js";
import { stage } from "./stage.js";
import { Store } from "./store.js";

async function unpacked(text) {
  const bytes = Uint8Array.from(atob(text), (character) => character.charCodeAt(0));
  return new Response(
    new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip")),
  ).text();
}

export function offline(root, data) {
  const traits = {
    _scene: data.scene,
    _assets: data.assets,
    step: data.step,
    selected: "",
    notice: {},
    title: "pipeline",
    _storage: {},
  };
  const model = {
    get: (name) => traits[name],
    set: (values) => Object.assign(traits, values),
    on() {},
    save_changes() {},
  };
  let code; // It has one picture for each step, so there is no function to choose.
  const answers = {
    async code(steps) {
      const { frames, pictures } = await (code ??= unpacked(data.code).then(JSON.parse));
      return { frames: steps.map((step) => [step, { ...frames[step][1], functions: [] }]), pictures };
    },
    span: (_, index) => unpacked(data.spans[index]),
    file: (name) => data.files[name],
  };
  const ask = async (name, ...args) => answers[name]?.(...args);
  const store = new Store(model, ask, (name) => name in data.files, false);

  function readFragment() {
    const step = /^#step=(\d+)$/.exec(location.hash)?.[1];
    if (step) store.go(Number(step));
  }
  readFragment();
  addEventListener("hashchange", readFragment);
  addEventListener("keydown", (event) => onKey(event, store, root));
  root.classList.add("pmkit");
  root.tabIndex = -1;
  trackModality(root);
  stage(root, store);
  let timer; // Browsers refuse to rewrite the URL as fast as a key repeats.
  store.watch(() => {
    clearTimeout(timer);
    timer = setTimeout(() => history.replaceState(null, "", `#step=${store.now.step}`), 100);
  });
}
