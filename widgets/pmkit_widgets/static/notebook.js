// Writes a workbench's edits and snapshots into the notebook document of JupyterLab or Notebook 7.
// storage.py and snapshots.py compute both. Other front ends have no `context`, and store nothing.

/**
 * @typedef {{metadata: {pmkit?: {snapshot?: string}}, toJSON(): object}} Output
 * @typedef {object} Cell
 * @property {string} id
 * @property {(key: string) => unknown} getMetadata
 * @property {(key: string, value: unknown) => void} setMetadata
 * @property {(key: string) => void} deleteMetadata
 * @property {{length: number, get(index: number): Output, set(index: number, value: object): void}}
 *   [outputs]
 * @typedef {object} DocumentContext
 * @property {{cells: Iterable<Cell>}} model
 * @property {boolean} isDisposed
 * @property {import("./connection.js").Signal} saveState
 * @property {() => Promise<void>} save
 * @property {SaveState} [pmkitSaveState]
 * @typedef {object} SaveState
 * @property {boolean} unsaved Whether a widget has changed the document since a save started.
 * @property {(() => Promise<void>)[]} flushers Each writes one workbench's pending changes.
 */

const SNAPSHOT_DELAY_MS = 1500;

/**
 * A save can overtake an edit or a snapshot that the kernel is still computing, and is then
 * repeated. All workbenches of a notebook share this state, because concurrent saves are unsafe.
 * @param {DocumentContext} context
 */
function watchSaves(context) {
  /** @type {SaveState} */
  const state = { unsaved: false, flushers: [] };
  let saveCount = 0;
  context.saveState.connect(async (_, phase) => {
    if (phase === "started") [state.unsaved, saveCount] = [false, saveCount + 1];
    if (phase !== "completed") return;
    const completedCount = saveCount;
    await Promise.all(state.flushers.map((flush) => flush()));
    if (state.unsaved && saveCount === completedCount && !context.isDisposed) await context.save();
  });
  return state;
}

/**
 * @typedef {{widget_manager: {context?: DocumentContext}, get(name: string): string,
 *   state_change: Promise<unknown>, on(name: string, callback: () => void): void}} StoringModel
 */

/** @param {DocumentContext} context */
const listCells = (context) => (context.isDisposed ? [] : [...context.model.cells]);

/**
 * Copies the model's `_stored` into its cell. Returns nothing if the front end has no document.
 * @param {StoringModel} model
 */
export function syncMetadata(model) {
  const { context } = model.widget_manager;
  if (!context?.model?.cells) return;
  context.pmkitSaveState ??= watchSaves(context);
  const saveState = context.pmkitSaveState;

  const writeEdits = () => {
    if (!model.get("_stored")) return;
    const { cell_id: id, metadata } = JSON.parse(model.get("_stored"));
    const cell = listCells(context).find((candidate) => candidate.id === id);
    if (!cell) return;
    const current = /** @type {{revision?: number} | undefined} */ (cell.getMetadata("pmkit"));
    if (current?.revision === metadata?.revision && !current === !metadata) return;
    if (metadata) cell.setMetadata("pmkit", metadata);
    else cell.deleteMetadata("pmkit");
    saveState.unsaved = true;
  };

  model.on("change:_stored", writeEdits);
  writeEdits();
  return saveState;
}

/**
 * @param {StoringModel} model The workbench.
 * @param {import("./types.js").Store} store
 */
export function syncNotebook(model, store) {
  const { context } = model.widget_manager;
  const saveState = syncMetadata(model);
  if (!context || !saveState) return;
  let writing = Promise.resolve();
  let outdated = Boolean(store.now?.storage.restored);
  let timer = 0;

  const writeSnapshots = async () => {
    clearTimeout(timer);
    if (!outdated || store.now?.connection !== "connected") return;
    outdated = false;
    store.save();
    /** @type {Record<string, object>} */
    const snapshots = (await store.ask("snapshots")) ?? {}; // Undefined if the kernel stops.
    for (const { outputs } of listCells(context)) {
      for (let index = 0; outputs && index < outputs.length; index++) {
        const output = outputs.get(index);
        const data = snapshots[output.metadata.pmkit?.snapshot ?? ""];
        if (data) outputs.set(index, { ...output.toJSON(), data });
        saveState.unsaved ||= Boolean(data);
      }
    }
  };

  function flushChanges() {
    const flush = async () => {
      if (store.now?.connection === "connected")
        await Promise.race([store.pending, store.disconnection.promise]);
      await model.state_change;
      await writeSnapshots();
    };
    writing = writing.then(flush, flush);
    return writing;
  }

  saveState.flushers.push(flushChanges);
  store.watch((now, before) => {
    const { scene, step, selected } = before;
    outdated ||= !!scene && (now.scene !== scene || now.step !== step || now.selected !== selected);
    clearTimeout(timer);
    if (outdated) timer = setTimeout(flushChanges, SNAPSHOT_DELAY_MS);
  });
}
