// @ts-check
// The uploads that the service does not have yet.
//
// Each is first written to localStorage, because only that is sure to finish while a page is closing. It is small, so
// they are then moved to IndexedDB.

/**
 * @typedef {object} Upload
 * @property {string} url
 * @property {object} body
 * @property {string} key Its Idempotency-Key, so one that is stored twice is still recorded once.
 * @property {string} [owner] Whose it is. Version 0.1.0 stored none.
 *
 * @typedef {Upload & {number: number}} StoredUpload
 */

const STAGED = "upload ";

/** @param {Upload} upload */
export function add(upload) {
  localStorage.setItem(STAGED + upload.key, JSON.stringify(upload));
}

/** Moves what has been added, by this page or by one that has closed, to IndexedDB. */
export async function settle() {
  // Two moves at once would both store the same upload.
  await navigator.locks.request("settling", moveStaged);
}

async function moveStaged() {
  const names = Object.keys(localStorage).filter((name) => name.startsWith(STAGED));
  for (const name of names) {
    const text = localStorage.getItem(name);
    if (text) await transact("readwrite", (uploads) => uploads.add(JSON.parse(text)));
    localStorage.removeItem(name);
  }
}

/**
 * Yields the settled uploads, oldest first, with one in memory at a time.
 * @returns {AsyncGenerator<StoredUpload>}
 */
export async function* all() {
  let after = 0;
  while (true) {
    const later = IDBKeyRange.lowerBound(after, true);
    const [next] = await transact("readonly", (uploads) => uploads.getAll(later, 1));
    if (!next) return;
    yield next;
    after = next.number;
  }
}

/** @param {StoredUpload} upload */
export async function replace(upload) {
  await transact("readwrite", (uploads) => uploads.put(upload));
}

/** @param {StoredUpload} upload */
export async function remove(upload) {
  await transact("readwrite", (uploads) => uploads.delete(upload.number));
}

/**
 * Makes one request, and gives its result once it has committed. Safari closes idle connections, so none is kept.
 * @template Result
 * @param {IDBTransactionMode} mode
 * @param {(uploads: IDBObjectStore) => IDBRequest<Result>} makeRequest
 * @returns {Promise<Result>}
 */
async function transact(mode, makeRequest) {
  const database = await open();
  try {
    const transaction = database.transaction("uploads", mode);
    const request = makeRequest(transaction.objectStore("uploads"));
    await new Promise((resolve, reject) => {
      transaction.oncomplete = resolve;
      transaction.onabort = () => reject(transaction.error);
    });
    return request.result;
  } finally {
    database.close();
  }
}

/** @returns {Promise<IDBDatabase>} */
function open() {
  return new Promise((resolve, reject) => {
    const opening = indexedDB.open("kinetune");
    opening.onupgradeneeded = () => {
      opening.result.createObjectStore("uploads", { keyPath: "number", autoIncrement: true });
    };
    opening.onsuccess = () => resolve(opening.result);
    opening.onerror = () => reject(opening.error);
  });
}
