// Stores the open pipeline and its undo history in IndexedDB, for a reload or the Back button.

const MAX_RECORD_COUNT = 100;

/**
 * @template Result
 * @param {IDBRequest<Result>} request
 * @returns {Promise<Result>}
 */
function getResult(request) {
  return new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
}

async function openDatabase() {
  const request = indexedDB.open(`pmkit-playground ${new URL(".", location.href).pathname}`);
  request.onupgradeneeded = () => request.result.createObjectStore("records");
  return getResult(request);
}

const database = openDatabase();
database.catch(() => {}); // The first write reports it.

/** Keys sort by age. */
export const createRecordKey = () => Date.now().toString(36) + Math.random().toString(36).slice(2);

/**
 * @param {string} key
 * @returns {Promise<import("./types.js").Work | undefined>}
 */
export function readRecord(key) {
  const read = (/** @type {IDBDatabase} */ opened) =>
    getResult(opened.transaction("records").objectStore("records").get(key));
  return database.then(read).catch(() => undefined);
}

/**
 * @param {string} key
 * @param {import("./types.js").Work} work
 */
export async function writeRecord(key, work) {
  const transaction = (await database).transaction("records", "readwrite");
  transaction.objectStore("records").put(work, key);
  transaction.commit();
  await new Promise((resolve, reject) => {
    transaction.oncomplete = resolve;
    transaction.onabort = () => reject(transaction.error);
  });
}

export async function deleteOldRecords() {
  const records = (await database).transaction("records", "readwrite").objectStore("records");
  const keys = await getResult(records.getAllKeys());
  for (const key of keys.slice(0, -MAX_RECORD_COUNT)) records.delete(key);
}
