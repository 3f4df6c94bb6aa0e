// Makes lab/ work offline. A request goes to the server, and to the cached build only if it fails.
// lab.py prepends BUILD, and appends JupyterLite's worker, which gets the requests left unanswered.

/**
 * @type {{
 *   BUILD: {id: string, urls: string[]},
 *   registration: {scope: string},
 *   clients: {claim(): Promise<void>},
 *   onmessage(event: {data: unknown, waitUntil(promise: Promise<unknown>): void}): void,
 *   onfetch(event: {request: Request, respondWith(response: Promise<Response>): void}): void,
 * }}
 */
const worker = /** @type {never} */ (self);

const LAB_CACHE_PREFIX = `pmkit-lab ${worker.registration.scope} `;
const LAB_CACHE_NAME = LAB_CACHE_PREFIX + worker.BUILD.id;
const SITE_URL = new URL("..", worker.registration.scope).href;

const listCacheNames = async () =>
  (await caches.keys()).filter((name) => name.startsWith(LAB_CACHE_PREFIX));

/** `addAll` is atomic, so a cache is empty or complete. The previous build stays until then. */
async function cacheBuild() {
  const cache = await caches.open(LAB_CACHE_NAME);
  const options = /** @type {const} */ ({ cache: "no-cache", priority: "low" });
  if (!(await cache.match("index.html")))
    await cache.addAll(worker.BUILD.urls.map((url) => new Request(url, options)));
  for (const name of await listCacheNames()) if (name !== LAB_CACHE_NAME) await caches.delete(name);
}

/** @param {Request} request */
async function fetchWithFallback(request) {
  const response = await fetch(request, { cache: "no-cache" }).catch(() => Response.error());
  if (response.type !== "error" && response.status < 400) return response;
  const url = new URL(request.url);
  const path = url.pathname.replace(/\/$/, "/index.html");
  for (const cacheName of await listCacheNames()) {
    const cached = await caches.match(url.origin + path, { cacheName, ignoreVary: true });
    // A copy, because a browser refuses a redirected response to a navigation.
    if (cached) return new Response(cached.body, cached);
  }
  return response;
}

worker.onfetch = (event) => {
  const { method, url } = event.request;
  if (method === "GET" && url.startsWith(SITE_URL) && !url.endsWith("service-worker-heartbeat"))
    event.respondWith(fetchWithFallback(event.request));
};

worker.onmessage = (event) =>
  event.waitUntil(event.data === "cache-build" ? cacheBuild() : worker.clients.claim());
