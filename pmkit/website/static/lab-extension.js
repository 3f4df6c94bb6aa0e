// A JupyterLab extension for lab/: autosave, lesson updates, a ZIP download, and offline use.
// It is a module federation container, written by hand because it imports nothing.

/**
 * @typedef {{source: string | string[], metadata: {pmkit?: object}}} NotebookCell
 * @typedef {{cells: NotebookCell[], metadata: {pmkit_lesson_version?: string}}} Notebook
 * @typedef {{path: string, type: string, content: unknown}} ContentsModel
 * @typedef {object} Contents
 * @property {(path: string, options: {content: boolean}) => Promise<ContentsModel>} get
 * @property {(path: string, model: object) => Promise<unknown>} save
 * @property {(path: string) => Promise<void>} delete
 * @typedef {{connect(slot: () => void): void}} LabSignal
 * @typedef {{model: {contentChanged: LabSignal, dirty: boolean}, ready: Promise<void>,
 *   canSave: boolean, isDisposed: boolean, dispose(): void, save(): Promise<void>}} LabDocument
 * @typedef {object} LabApp
 * @property {{contents: Contents}} serviceManager
 * @property {Promise<void>} restored
 * @property {{widgets(area: string): Iterable<{context?: LabDocument}>,
 *   currentChanged: LabSignal}} shell
 * @property {{addCommand(id: string, options: object): void,
 *   execute(id: string, args?: object): Promise<unknown>}} commands
 */

(() => {
  const SAVE_DELAY_MS = 500;
  const config = JSON.parse(document.getElementById("jupyter-config-data")?.textContent ?? "{}");
  const autosavedDocuments = new WeakSet();
  const encoder = new TextEncoder();

  /** @param {Uint8Array} bytes */
  function computeCrc32(bytes) {
    let crc = ~0;
    for (const byte of bytes) {
      crc ^= byte;
      for (let bit = 0; bit < 8; bit++) crc = (crc >>> 1) ^ (crc & 1 ? 0xedb88320 : 0);
    }
    return ~crc >>> 0;
  }

  /**
   * Whether a notebook has stored edits, or cells that differ from its `course.VERSION_KEY`.
   * @param {Notebook} notebook
   */
  function isEdited({ cells, metadata }) {
    const sources = cells.map(({ source }) => JSON.stringify([source].flat().join("")));
    const json = `[${sources.join(", ")}]`.replace(
      /[^ -~]/g,
      (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`,
    );
    const version = computeCrc32(encoder.encode(json)).toString(16).padStart(8, "0");
    return version !== metadata.pmkit_lesson_version || cells.some((cell) => cell.metadata.pmkit);
  }

  /** @type {(contents: Contents, path: string) => Promise<Notebook>} */
  const readNotebook = async (contents, path) =>
    /** @type {Notebook} */ ((await contents.get(path, { content: true })).content);

  /**
   * A copy in the browser hides the site's file. If it is outdated, delete it or, if it is edited,
   * add the current one under another name, as `course.copy_notebook` does.
   * @type {(app: LabApp, name: string, version: string) => Promise<void>}
   */
  async function updateLesson(app, name, version) {
    const { contents } = app.serviceManager;
    const stored = await readNotebook(contents, name);
    if (stored.metadata.pmkit_lesson_version === version) return;
    if (!isEdited(stored)) return contents.delete(name);
    for (let count = 1; ; count++) {
      const path = name.replace(/\.ipynb$/, `.new${count > 1 ? count : ""}.ipynb`);
      const copy = await readNotebook(contents, path).catch(() => null);
      if (copy?.metadata.pmkit_lesson_version === version) return;
      if (copy) continue;
      const response = await fetch(`${config.baseUrl}files/${encodeURIComponent(name)}`);
      const content = await response.json();
      await contents.save(path, { type: "notebook", format: "json", content });
      const message = `${name} has a new version, ${path}. Your own copy is unchanged.`;
      const notification = { message, type: "info", options: { autoClose: false } };
      app.restored.then(() => app.commands.execute("apputils:notify", notification));
      return;
    }
  }

  /** @type {(contents: Contents, directory: string) => AsyncGenerator<string>} */
  async function* iterNotebookPaths(contents, directory) {
    const { content } = await contents.get(directory, { content: true });
    for (const { path, type } of /** @type {ContentsModel[]} */ (content)) {
      if (type === "directory") yield* iterNotebookPaths(contents, path);
      else if (path.endsWith(".ipynb")) yield path;
    }
  }

  /**
   * Return a ZIP archive without compression. The layout is that of PKWARE's APPNOTE.TXT, 4.3.
   * @param {[string, string][]} members The name and the text of each.
   */
  function createZip(members) {
    /** @type {(value: number) => number[]} */
    const split32 = (value) => [value & 0xffff, value >>> 16];
    /** @type {(...words: number[]) => Uint8Array<ArrayBuffer>} */
    const pack16 = (...words) => new Uint8Array(words.flatMap((word) => [word & 0xff, word >> 8]));
    const now = new Date();
    const time = (now.getHours() << 11) | (now.getMinutes() << 5);
    const date = ((now.getFullYear() - 1980) << 9) | ((now.getMonth() + 1) << 5) | now.getDate();
    let [body, directory] = [new Blob(), new Blob()];
    for (const member of members) {
      const [name, data] = member.map((text) => encoder.encode(text));
      const sums = [computeCrc32(data), data.length, data.length].flatMap(split32);
      const fields = [20, 0x800 /* UTF-8 names */, 0, time, date, ...sums, name.length, 0];
      const entry = pack16(0x4b50, 0x0201, 20, ...fields, 0, 0, 0, 0, 0, ...split32(body.size));
      directory = new Blob([directory, entry, name]);
      body = new Blob([body, pack16(0x4b50, 0x0403, ...fields), name, data]);
    }
    const sizes = [members.length, members.length, ...[directory.size, body.size].flatMap(split32)];
    const end = pack16(0x4b50, 0x0605, 0, 0, ...sizes, 0);
    return new Blob([body, directory, end], { type: "application/zip" });
  }

  /** @type {(app: LabApp) => LabDocument[]} */
  const listDocuments = (app) => [...app.shell.widgets("main")].flatMap((it) => it.context ?? []);

  /**
   * Save after every change. JupyterLab's autosave waits ten times as long as the last save took.
   * @param {LabDocument} context
   */
  async function enableAutosave(context) {
    if (autosavedDocuments.has(context)) return;
    autosavedDocuments.add(context);
    await context.ready;
    // JupyterLab reports an error if a save overlaps another or `dispose`, so all are queued.
    const [save, dispose] = [context.save.bind(context), context.dispose.bind(context)];
    const saveIfOpen = async () => (context.isDisposed ? undefined : save());
    let queue = Promise.resolve();
    context.save = () => (queue = queue.then(saveIfOpen, saveIfOpen));
    context.dispose = () => (queue = queue.then(dispose, dispose));
    let isScheduled = false;
    context.model.contentChanged.connect(async () => {
      if (isScheduled) return;
      isScheduled = true;
      await Promise.allSettled([queue, new Promise((done) => setTimeout(done, SAVE_DELAY_MS))]);
      isScheduled = false;
      if (context.canSave) context.save().catch(console.warn);
    });
  }

  /** @param {LabApp} app */
  async function downloadNotebooks(app) {
    for (const context of listDocuments(app)) if (context.model.dirty) await context.save();
    const { contents } = app.serviceManager;
    /** @type {[string, string][]} */
    const members = [];
    for await (const path of iterNotebookPaths(contents, ""))
      members.push([path, JSON.stringify(await readNotebook(contents, path), null, 1)]);
    const href = URL.createObjectURL(createZip(members));
    Object.assign(document.createElement("a"), { href, download: "notebooks.zip" }).click();
  }

  /** @param {LabApp} app */
  async function enableOfflineUse(app) {
    const { active } = await navigator.serviceWorker.ready;
    // Without this entry, JupyterLite unregisters every service worker on the second visit.
    localStorage.setItem(`${active?.scriptURL}-version`, config.appVersion);
    active?.postMessage("claim"); // After a hard reload, the kernel could otherwise open no file.
    await app.restored;
    const cacheBuild = () => navigator.serviceWorker.controller?.postMessage("cache-build");
    navigator.serviceWorker.addEventListener("controllerchange", cacheBuild); // A redeployment.
    cacheBuild();
  }

  /**
   * JupyterLab opens no document before this has finished.
   * @param {LabApp} app
   */
  async function activate(app) {
    app.commands.addCommand("pmkit:download", {
      label: "Download All Notebooks",
      execute: () => downloadNotebooks(app),
    });
    app.shell.currentChanged.connect(() => listDocuments(app).forEach(enableAutosave));
    if (navigator.serviceWorker) enableOfflineUse(app);
    // Otherwise the browser may evict the notebooks when its disk is full.
    navigator.storage?.persist();
    const lessons = Object.entries(config.pmkitLessonVersions);
    await Promise.allSettled(lessons.map(([name, version]) => updateLesson(app, name, version)));
  }

  const plugin = { id: "pmkit:lab", autoStart: true, activate };
  const container = { init() {}, get: async () => () => ({ __esModule: true, default: plugin }) };
  const scope = /** @type {{_JUPYTERLAB?: object}} */ (window);
  scope._JUPYTERLAB = Object.assign(scope._JUPYTERLAB ?? {}, { pmkit: container });
})();
