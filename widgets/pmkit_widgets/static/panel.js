// For a part whose scene comes from the kernel: asks again after each edit, but only while seen.
import { h } from "./dom.js";

/** `request()` asks for the scene and `draw(scene)` shows it. Returns a function that reloads. */
export function panel(el, store, request, draw, dependsOn = ["scene"]) {
  const refusal = h("p.pm-refusal", { role: "alert", hidden: true });
  el.append(refusal);
  let [stale, asking, seen] = [true, false, false];
  // Drawing between the press and the release of a button would lose the click.
  let released = null;
  el.addEventListener("pointerdown", ({ target }) => {
    if (!target.closest("button, summary, label, [type=checkbox]")) return;
    released = new Promise((resolve) => {
      for (const name of ["pointerup", "pointercancel"])
        addEventListener(name, () => setTimeout(resolve), { once: true });
    });
  });
  // One request at a time, so that a held key does not queue up work in the kernel.
  async function load() {
    stale = asking || !seen;
    if (stale) return;
    el.ariaBusy = asking = true;
    const { scene, message } = await request().then(
      (scene) => ({ scene }),
      (error) => error,
    );
    await released;
    el.ariaBusy = asking = false;
    if (stale) return load();
    refusal.hidden = !el.classList.toggle("pm-refused", Boolean(message));
    if (message) refusal.textContent = message;
    else if (scene !== undefined) draw(scene);
  }
  // Asking the element whether it can be seen would cost a layout in the middle of a step.
  new ResizeObserver(([{ contentRect }]) => {
    seen = contentRect.width > 0;
    if (stale) load();
  }).observe(el);
  const differs = (now, before) =>
    dependsOn.some((it) => (it.call ? it(now, before) : now[it] !== before[it]));
  store.watch((now, before) => differs(now, before) && load());
  return load;
}
