// Uploads wait in IndexedDB until the service has them, through lost connections and closed tabs.

import { call } from "../api.js";

const done = (request) =>
  new Promise((resolve, reject) => Object.assign(request, { onsuccess: () => resolve(request.result), onerror: () => reject(request.error) }));
const opening = Object.assign(indexedDB.open("kinetune"), {
  onupgradeneeded: () => opening.result.createObjectStore("uploads", { keyPath: "number", autoIncrement: true }),
});
const database = done(opening);
const uploads = async (mode) => (await database).transaction("uploads", mode).objectStore("uploads");
/** After these, nothing else will get through for now either. */
const isOutage = ({ status, code }) => !code || status === 0 || status === 401 || status === 429 || status >= 500;
/** Only the service's own word that a recording can never be used deletes it. */
const isFinal = ({ status, code }) => status === 413 || status === 422 || ["recording_deleted", "signal_removed"].includes(code);

export class Queue extends EventTarget {
  #sending = null;

  /** Only what was recorded for `personUrl` is sent: the phone may since have been paired with someone else. */
  constructor(personUrl) {
    super();
    this.personUrl = personUrl;
  }

  async add(url, body) {
    await done((await uploads("readwrite")).add({ url, body, key: crypto.randomUUID() }));
    this.send();
  }

  /** Resolves when the queue is empty, or stuck. Tells of each upload with a "stored" or a "refused" event. */
  send() {
    return (this.#sending ??= this.#sendAll().finally(() => (this.#sending = null)));
  }

  async #sendAll() {
    const tell = (name, detail) => this.dispatchEvent(new CustomEvent(name, { detail }));
    let isWaiting = false;
    for (let after = 0, next; ([next] = await done((await uploads()).getAll(IDBKeyRange.lowerBound(after, true), 1))), next; after = next.number) {
      if (!next.url.startsWith(`${this.personUrl}/`)) continue;
      try {
        tell("stored", await call("POST", next.url, next.body, { "Idempotency-Key": next.key }));
      } catch (error) {
        if (isOutage(error)) return void tell("waiting", true);
        isWaiting ||= !isFinal(error);
        if (!isFinal(error)) continue;
        tell("refused", error);
      }
      await done((await uploads("readwrite")).delete(next.number));
    }
    tell("waiting", isWaiting);
  }
}
