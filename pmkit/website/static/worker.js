// Runs pmkit_widgets.playground.Session under Pyodide. Messages are handled in order.

const PROGRAM = `
import json, lazy_imports, stand_ins
from pmkit.collector import pause_collector
from pmkit_widgets.playground import Session

with pause_collector():
    session = Session(post_message, json.loads(library), lambda name: read_file(name).to_bytes())
session.receive_message
`;

/** @type {(message: import("./types.js").Message) => void} */
const report = (message) => postMessage(JSON.stringify(message));

/** @param {string} url */
function readFile(url) {
  const request = new XMLHttpRequest();
  request.open("GET", url, false); // Python waits for the content.
  request.responseType = "arraybuffer";
  request.send();
  if (request.status !== 200) throw new Error(`${url}: HTTP status ${request.status}`);
  return request.response;
}

/**
 * @param {Pick<import("./types.js").PageData, "preludes" | "library">} options
 * @returns {Promise<(message: string) => void>}
 */
async function startSession({ preludes, library }) {
  const { loadPyodide } = await import(new URL("../runtime/loader.js", import.meta.url).href);
  const pyodide = await loadPyodide({
    env: { PYTHONPATH: "/preludes" },
    /** @param {{mkdir(path: string): void, writeFile(path: string, text: string): void}} fs */
    fsInit(fs) {
      fs.mkdir("/preludes");
      for (const [name, text] of Object.entries(preludes)) fs.writeFile(`/preludes/${name}`, text);
    },
  });
  report({ phase: "loaded" });
  const descriptions = Object.entries(library).map(([name, it]) => [name, it.description]);
  const globals = pyodide.toPy({
    post_message: (/** @type {string} */ text) => postMessage(text),
    read_file: (/** @type {string} */ name) => readFile(library[name].url),
    library: JSON.stringify(Object.fromEntries(descriptions)),
  });
  const receiveMessage = pyodide.runPython(PROGRAM, { globals });
  report({ phase: "ready" });
  return receiveMessage;
}

self.onmessage = ({ data: options }) => {
  const session = startSession(options);
  session.catch((error) => report({ failure: `Python could not start (${error.message})` }));
  self.onmessage = async ({ data }) => {
    const receiveMessage = await session;
    try {
      receiveMessage(data);
    } catch (thrown) {
      const error = /** @type {Error & {type?: string}} */ (thrown);
      console.error(error);
      // Only a Python exception has a type. Anything else leaves the interpreter unusable.
      if (!error.type)
        report({ failure: `Python has stopped (${error.message}); reload to continue` });
    }
    report({ phase: "idle" });
  };
};
