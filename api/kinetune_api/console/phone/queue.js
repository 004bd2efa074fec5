// @ts-check
// Sending a patient's stored uploads, each to its own record and to no other.

import { call, Refusal } from "../api.js";
import { ownerOf, personUrl } from "./plan.js";
import * as store from "./store.js";

/**
 * @typedef {import("./plan.js").Plan} Plan
 *
 * @typedef {object} Outcome What one round of sending left on the phone.
 * @property {Error | null} obstacle Why some of the patient's own uploads are still here.
 * @property {boolean} holdsOthers Whether another patient's are.
 *
 * @typedef {object} Listener
 * @property {(key: string, recordingId: string) => void} stored
 * @property {(refusal: Error) => void} discarded
 * @property {(outcome: Outcome) => void} finished
 */

export class Queue {
  #owner;
  #listener;
  /** @type {Promise<Outcome> | null} */
  #sending = null;
  #hasMore = false;

  /**
   * @param {Plan} plan
   * @param {Listener} listener
   */
  constructor(plan, listener) {
    this.#owner = ownerOf(plan);
    this.#listener = listener;
  }

  /**
   * Gives the upload's key. It is safe on the phone by then, even if the page is closing.
   * @param {string} url
   * @param {object} body
   */
  add(url, body) {
    const key = crypto.randomUUID();
    store.add({ url, body, key, owner: this.#owner });
    // A round of sending may be stalled, so this does not wait for one. If it fails, the next round tries again.
    store.settle().catch(() => {});
    this.send();
    return key;
  }

  /** Resolves once everything that was added before the call is sent, or is stuck. */
  send() {
    this.#hasMore = true;
    this.#sending ??= this.#sendRounds();
    return this.#sending;
  }

  async deleteOthers() {
    for await (const upload of store.all()) {
      if (upload.owner !== this.#owner) await store.remove(upload);
    }
    await this.send();
  }

  async #sendRounds() {
    /** @type {Outcome} */
    let outcome;
    try {
      do {
        this.#hasMore = false;
        outcome = await this.#sendAll();
      } while (this.#hasMore);
    } catch (outage) {
      outcome = { obstacle: /** @type {Error} */ (outage), holdsOthers: false };
    }
    this.#sending = null;
    this.#listener.finished(outcome);
    return outcome;
  }

  /** @returns {Promise<Outcome>} */
  async #sendAll() {
    /** @type {Outcome} */
    const outcome = { obstacle: null, holdsOthers: false };
    // If the phone's storage is full, sending what it holds makes room.
    const isSettled = await store.settle().then(
      () => true,
      () => false,
    );
    for await (const upload of store.all()) {
      if (upload.owner === this.#owner) {
        outcome.obstacle = (await this.#sendOne(upload)) ?? outcome.obstacle;
      } else {
        outcome.holdsOthers = true;
      }
    }
    if (!isSettled) {
      await store.settle();
      this.#hasMore = true;
    }
    return outcome;
  }

  /**
   * Gives the refusal that keeps an upload on the phone, if there is one. Throws if no other would get through either.
   * @param {store.StoredUpload} upload
   */
  async #sendOne(upload) {
    try {
      const recording = await call("POST", upload.url, upload.body, { "Idempotency-Key": upload.key });
      this.#listener.stored(upload.key, recording.id);
    } catch (error) {
      if (!(error instanceof Refusal) || isOutage(error)) throw error;
      if (!isFinal(error)) return error;
      this.#listener.discarded(error);
    }
    await store.remove(upload);
    return null;
  }
}

/**
 * Gives an owner to the uploads that version 0.1.0 stored. Call it before the phone can be paired with anyone else.
 * @param {Plan} plan
 */
export async function assignOwners(plan) {
  if (localStorage.getItem("hasOwners")) return;
  for await (const upload of store.all()) {
    if (upload.owner) continue;
    const isTheirs = upload.url.startsWith(`${personUrl(plan)}/`);
    await store.replace({ ...upload, owner: isTheirs ? ownerOf(plan) : "unknown" });
  }
  localStorage.setItem("hasOwners", "true");
}

/** @param {Refusal} refusal */
function isOutage({ status, code }) {
  return !code || status === 0 || status === 401 || status === 429 || status >= 500;
}

/**
 * Only the service's own word that a recording can never be used deletes it.
 * @param {Refusal} refusal
 */
function isFinal({ status, code }) {
  return status === 413 || status === 422 || code === "recording_deleted" || code === "signal_removed";
}
