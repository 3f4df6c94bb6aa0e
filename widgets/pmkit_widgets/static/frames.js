// Prefetches the Code view for the steps around the current one, so that a step needs no kernel.

/** @typedef {{svg?: string, text?: string}} Frame */

const [STEPS_BEHIND, STEPS_AHEAD] = [32, 96];

/**
 * @param {import("./types.js").Store} store
 * @param {() => string} getFunction The name of the function to draw, or "" for the step's.
 * @param {(frame: Frame) => void} draw
 * @returns {() => Promise<void>} Draws the current step.
 */
export function createFrameCache(store, getFunction, draw) {
  /** @type {Map<number, Frame>} */
  let frames = new Map();
  /** @type {unknown[]} What `frames` was computed for. */
  let inputs = [];
  let fetching = false;

  /** The uncached steps in the window, nearest first. */
  function listMissingSteps() {
    const { step, scene } = store.now;
    const first = Math.max(0, step - STEPS_BEHIND);
    const stop = Math.max(1, Math.min(scene.length, step + STEPS_AHEAD));
    return Array.from({ length: stop - first }, (_, index) => first + index)
      .filter((other) => !frames.has(other))
      .sort((a, b) => Math.abs(a - step) - Math.abs(b - step));
  }

  async function showStep() {
    const { scene, selected, step } = store.now;
    const current = [scene, selected, getFunction()];
    if (current.some((value, index) => value !== inputs[index])) {
      [inputs, frames] = [current, new Map()];
    }
    const frame = frames.get(step);
    if (frame) draw(frame);
    const missing = listMissingSteps();
    if (fetching || !missing.length || Math.abs(missing[0] - step) >= STEPS_BEHIND) return;

    fetching = true;
    const target = frames;
    /** @type {{frames: [number, {svg: number, text: number}][], pictures: string[]} | undefined} */
    const answer = await store.ask("code", frame ? missing : [step], selected, getFunction());
    fetching = false;
    if (!answer) return;
    const { pictures } = answer;
    for (const [index, data] of answer.frames)
      target.set(index, { ...data, svg: pictures[data.svg], text: pictures[data.text] });
    return showStep();
  }
  return showStep;
}
