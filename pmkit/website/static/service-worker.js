// Keeps one complete build of the playground, so that it works offline.
// playground.py prepends BUILD, so a redeployment changes this file and the browser installs it.

/** @typedef {{waitUntil(promise: Promise<unknown>): void}} ExtendableEvent */
/** @typedef {{request: Request, respondWith(response: Promise<Response>): void}} FetchEvent */

/**
 * @type {{
 *   BUILD: {id: string, integrity: Record<string, string>},
 *   registration: {scope: string},
 *   clients: {claim(): Promise<void>},
 *   skipWaiting(): Promise<void>,
 *   oninstall(event: ExtendableEvent): void,
 *   onactivate(event: ExtendableEvent): void,
 *   onfetch(event: FetchEvent): void,
 * }}
 */
const scope = /** @type {never} */ (self);

const NAVIGATION_TIMEOUT_MS = 3000;
const CACHE_PREFIX = `pmkit-playground ${scope.registration.scope} `;
const CACHE_NAME = CACHE_PREFIX + scope.BUILD.id;

/** Whether the server has another build, whose page must not get this build's files. */
let isOutdated = false;

async function fillCache() {
  // A file of another build fails the integrity check, and the next visit tries again.
  const requests = Object.entries(scope.BUILD.integrity).map(
    ([url, integrity]) => new Request(url, { integrity, cache: "no-cache" }),
  );
  const page = await fetch("index.html", { cache: "no-cache" });
  const text = await page.text();
  if (!text.includes(scope.BUILD.id)) throw new Error("index.html is of another build");
  const cache = await caches.open(CACHE_NAME);
  await cache.addAll(requests);
  // A copy, because a browser refuses a redirected response to a navigation.
  await cache.put("index.html", new Response(text, { headers: { "Content-Type": "text/html" } }));
  await scope.skipWaiting();
}

async function deleteOtherCaches() {
  for (const name of await caches.keys())
    if (name.startsWith(CACHE_PREFIX) && name !== CACHE_NAME) await caches.delete(name);
  await scope.clients.claim();
}

/** @param {RequestInfo} request */
const readCache = (request) => caches.match(request, { cacheName: CACHE_NAME, ignoreVary: true });

/** The server's page if it answers, and otherwise the cached one. */
async function fetchPage() {
  const signal = AbortSignal.timeout(NAVIGATION_TIMEOUT_MS);
  const text = await fetch("index.html", { cache: "no-cache", signal })
    .then((response) => (response.ok ? response.text() : ""))
    .catch(() => "");
  isOutdated = text !== "" && !text.includes(scope.BUILD.id);
  if (isOutdated) return new Response(text, { headers: { "Content-Type": "text/html" } });
  return (await readCache("index.html")) ?? fetch("index.html");
}

/** @param {Request} request */
async function fetchFile(request) {
  const cached = isOutdated ? undefined : await readCache(request);
  return cached ?? fetch(request, { cache: "no-cache" });
}

scope.oninstall = (event) => event.waitUntil(fillCache());
scope.onactivate = (event) => event.waitUntil(deleteOtherCaches());
scope.onfetch = (event) => {
  const { request } = event;
  const path = request.url.slice(scope.registration.scope.length);
  if (request.mode !== "navigate") event.respondWith(fetchFile(request));
  else if (/^(index\.html)?([?#]|$)/.test(path)) event.respondWith(fetchPage());
};
