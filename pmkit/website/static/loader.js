// Starts Pyodide in a worker, with pmkit installed. runtime.py writes the files beside this one.
// JupyterLite's kernel imports this module in place of Pyodide's own, hence the function's name.

const SITE_PACKAGES_CODE = "import site; site.getsitepackages()[0]";
const BYTECODE_DIRECTORY = "/pmkit-bytecode";
const KERNEL_CODE = `
import sys
sys.pycache_prefix, sys.dont_write_bytecode = "${BYTECODE_DIRECTORY}", False
import lab_kernel`;

/** @param {string} name */
const resolveUrl = (name) => new URL(name, import.meta.url).href;

/**
 * Return the path and the contents of each member of a pack, whose format runtime.py describes.
 * @param {string} name
 */
async function fetchPack(name) {
  const response = await fetch(resolveUrl(name), { cache: "no-cache" });
  if (!response.ok || !response.body) throw new Error(`${response.url}: HTTP ${response.status}`);
  const stream = response.body.pipeThrough(new DecompressionStream("gzip"));
  const data = new Uint8Array(await new Response(stream).arrayBuffer());
  let offset = data.indexOf(0x0a) + 1;
  /** @type {[string, number, number][]} */
  const index = JSON.parse(new TextDecoder().decode(data.subarray(0, offset)));
  return index.map(([path, size, mtime]) => {
    offset += size;
    return { path, mtime, contents: data.subarray(offset - size, offset) };
  });
}

/** Return the members of the Python module `pmkit_wasm`. Python's callers cannot await. */
async function loadLibraries() {
  const [viz, { Language, Parser }] = await Promise.all([
    import(resolveUrl("viz.js")).then((module) => module.instance()),
    import(resolveUrl("web-tree-sitter.js")),
  ]);
  await Parser.init();
  return {
    /**
     * @param {string} dot Its `layout` attribute selects the engine.
     * @param {string} format
     */
    render_graph: (dot, format) => viz.renderString(dot, { format }),
    create_cpp_parser() {
      const request = new XMLHttpRequest();
      request.open("GET", resolveUrl("tree-sitter-cpp.wasm"), false);
      request.responseType = "arraybuffer";
      request.send();
      return new Parser().setLanguage(Language.loadSync(new WebAssembly.Module(request.response)));
    },
  };
}

/** @param {object} options */
async function startPyodide(options) {
  const [core, { default: createPyodideModule }] = await Promise.all([
    import(resolveUrl("pyodide.js")),
    import(resolveUrl("pyodide.asm.js")),
  ]);
  return core.loadPyodide({ ...options, createPyodideModule, indexURL: resolveUrl(".") });
}

/** @param {{packages?: string[]}} options Pyodide's. `packages` only identifies a kernel's call. */
export async function loadPyodide({ packages = [], ...options } = {}) {
  const isKernel = packages.includes("pyodide-kernel");
  const packNames = isKernel ? ["pmkit.pack", "kernel.pack"] : ["pmkit.pack"];
  const [pyodide, libraries, ...packs] = await Promise.all([
    startPyodide(options),
    loadLibraries(),
    ...packNames.map(fetchPack),
  ]);
  pyodide.registerJsModule("pmkit_wasm", libraries);
  const sitePackages = pyodide.runPython(SITE_PACKAGES_CODE);
  const directories = new Set();
  for (const { path, mtime, contents } of packs.flat()) {
    const directory = pyodide.PATH.dirname(path);
    if (!directories.has(directory)) pyodide.FS.mkdirTree(`${sitePackages}/${directory}`);
    directories.add(directory);
    pyodide.FS.writeFile(`${sitePackages}/${path}`, contents, { canOwn: true });
    pyodide.FS.utime(`${sitePackages}/${path}`, mtime * 1000, mtime * 1000);
  }
  pyodide.runPython("import importlib; importlib.invalidate_caches()");
  if (isKernel) {
    // Every notebook starts a kernel, so their bytecode is shared through IndexedDB.
    const { FS } = pyodide;
    FS.mkdir(BYTECODE_DIRECTORY);
    FS.mount(FS.filesystems.IDBFS, { autoPersist: true }, BYTECODE_DIRECTORY);
    await new Promise((resolve) => FS.syncfs(true, resolve));
    pyodide.runPython(KERNEL_CODE);
  }
  return pyodide;
}
