// Connects the explorer's two models to the worker that runs Python.
import { Model } from "./models.js";
import { getElement, showAlert, showPhase } from "./status.js";

/** @typedef {import("./types.js").Message} Message */
/** @typedef {import("./types.js").Work} Work */

/**
 * Until Python is ready, requests wait in the worker, except those that `page.answers` has.
 * @param {import("./types.js").PageData} page
 * @param {() => void} onLoaded Called when Python's files have been downloaded.
 * @param {(work: Work) => void} onChange Called for an edit, before it is shown.
 */
export function startBackend(page, onLoaded, onChange) {
  let [answers, pendingCount] = [page.answers, 0];
  /** @type {Worker | undefined} */
  let worker;
  /** @type {PromiseWithResolvers<Work> | undefined} */
  let opening;
  let stopReason = "";

  /** @param {number} change */
  function countPending(change) {
    pendingCount += change;
    getElement("progress").classList.toggle("busy", pendingCount > 0);
  }

  /** @param {object} message */
  function post(message) {
    worker?.postMessage(JSON.stringify(message));
    countPending(worker ? 1 : 0);
  }

  /**
   * @param {import("./types.js").ModelName} name
   * @param {import("./types.js").State} state
   * @param {Model} [workbench]
   */
  function createModel(name, state, workbench) {
    /** @param {{type: string, content?: unknown}} message */
    function route(message) {
      const { id, ask, args } = /** @type {import("./types.js").Request} */ (message.content ?? {});
      const answer = answers[JSON.stringify([name, ask, args])];
      if (answer) queueMicrotask(() => model.emit("msg:custom", { id, answer }));
      else post({ ...message, model: name });
    }
    const model = new Model(state, route, workbench);
    return model;
  }

  /** @param {object} address One at a time. */
  function openAddress(address) {
    if (stopReason) throw new Error(stopReason);
    opening = Promise.withResolvers();
    post({ type: "open", address });
    return opening.promise;
  }

  /** @param {string} reason */
  function stop(reason) {
    stopReason = reason;
    worker = void worker?.terminate();
    countPending(-pendingCount);
    showPhase("failed", "Editing is unavailable");
    showAlert(`${reason}.`);
    opening?.reject(new Error(reason));
  }

  /** @param {Message} message */
  function receiveMessage({ phase, failure, work, opened, state, model, content }) {
    if (failure) stop(failure);
    if (phase === "idle") countPending(-1);
    if (phase === "loaded") onLoaded();
    if (phase === "ready") {
      answers = {};
      showPhase("ready", "Ready");
    }
    if (work && opened) opening?.resolve(work);
    else if (opened) opening?.reject(new Error(opened.error));
    else if (work) onChange(work);
    if (state) models.workbench.receiveState(state);
    if (model) models[model].emit("msg:custom", content);
  }

  const workbench = createModel("workbench", page.state);
  const models = { workbench, dashboard: createModel("dashboard", {}, workbench) };
  if (location.protocol === "file:") {
    setTimeout(stop, 0, "Editing needs a web server, such as python3 -m http.server");
  } else {
    worker = new Worker("worker.js", { type: "module" });
    worker.onerror = () => stop("Python could not start; check the connection, and reload");
    worker.onmessage = ({ data }) => receiveMessage(JSON.parse(data));
    worker.postMessage({ preludes: page.preludes, library: page.library });
    post({ type: "start", state: page.state });
  }
  return { models, openAddress };
}
