// @ts-check
// Recording one session, and showing its count as it goes.

import { call, get, query, Refusal } from "../api.js";
import { button, fill, h, note, sleep } from "../dom.js";
import { Recorder } from "../recorder.js";
import { clock } from "../words.js";
import { whose } from "./home.js";
import { personUrl } from "./plan.js";

/**
 * @typedef {import("./plan.js").Plan} Plan
 * @typedef {{activity: string, start_s: number, end_s: number, repetitions: number | null}} Bout
 */

const TICK_S = 0.25;
const TICKS_PER_COUNT = 4;
const TICKS_PER_CHUNK = 8;
/** By then, Stop has been forgotten. */
const LONGEST_S = 2 * 3600;
/** An analysis lags by a chunk and a repetition or so. A set that it ends longer ago than this is over. */
const SET_OVER_AFTER_S = 8;

export class Session {
  #key = crypto.randomUUID();
  /**
   * Its recording's id, once the service has stored a chunk.
   * @type {string | null}
   */
  #recordingId = null;
  /** @type {Set<string>} The keys of the chunks that the service has not stored. */
  #unsent = new Set();
  #plan;
  #queue;
  #stopping = new AbortController();
  #savedRows = 0;
  #isCounting = false;
  #label = h("span", { role: "status" }, "Begin when you are ready");
  #count = h("strong", "–");
  #sets = h("ul.list");

  /**
   * @param {Plan} plan
   * @param {import("./queue.js").Queue} queue
   */
  constructor(plan, queue) {
    this.#plan = plan;
    this.#queue = queue;
  }

  get isSent() {
    return this.#unsent.size === 0;
  }

  /**
   * Hears that the service has stored an upload, which may be one of this session's.
   * @param {string} key
   * @param {string} recordingId
   */
  noteStored(key, recordingId) {
    if (this.#unsent.delete(key)) this.#recordingId = recordingId;
  }

  /**
   * Records until Stop, and gives the seconds that were saved. It must be called from a tap.
   * @param {HTMLElement} view
   * @returns {Promise<number>}
   */
  async record(view) {
    const recorder = await Recorder.start(this.#plan.cohort.sensor);
    const deadline = Date.now() + 1000 * LONGEST_S;
    const options = { signal: this.#stopping.signal };
    document.addEventListener("visibilitychange", () => this.#save(recorder), options);
    addEventListener("pagehide", () => this.#save(recorder), options);

    const time = h("p.soft");
    const warning = h("div");
    const stop = button("Stop", () => this.#stopping.abort(), ".primary.wide");
    const live = h("section.card", h("div.live", this.#label, this.#count, time));
    fill(view, h("h1", "Recording"), whose(this.#plan), warning, live, stop, this.#sets);
    stop.focus();
    try {
      for (let tick = 1; !this.#stopping.signal.aborted && Date.now() < deadline; tick++) {
        await sleep(TICK_S);
        fill(time, clock(recorder.seconds));
        if (!recorder.keepsScreenOn && !warning.firstChild) {
          fill(
            warning,
            note("This phone may lock its screen, and nothing is recorded then. Turn off Auto-Lock for now."),
          );
        }
        if (tick % TICKS_PER_CHUNK === 0) this.#save(recorder);
        if (tick % TICKS_PER_COUNT === 0) this.#updateCount(recorder);
      }
    } finally {
      this.#stopping.abort();
      recorder.stop();
    }
    this.#save(recorder);
    return recorder.timestamps[this.#savedRows - 1];
  }

  /** @param {Recorder} recorder */
  #save(recorder) {
    const chunk = recorder.signal(this.#savedRows, recorder.rowAt(LONGEST_S));
    if (!chunk.samples.length) return;
    const url = `${personUrl(this.#plan)}/recordings${query({ purpose: "session", session: this.#key })}`;
    this.#unsent.add(this.#queue.add(url, chunk));
    this.#savedRows += chunk.samples.length;
  }

  /** @param {Recorder} recorder */
  async #updateCount(recorder) {
    // A little more than a window, since the samples do not fall on its edges.
    const windowFrom_s = recorder.seconds - this.#plan.cohort.window_s - 0.2;
    if (this.#isCounting || windowFrom_s < 0) return;
    this.#isCounting = true;
    try {
      await this.#showCount(recorder.signal(recorder.rowAt(windowFrom_s)), recorder.seconds);
    } catch (error) {
      if (error instanceof Refusal && error.code === "too_short") return;
      fill(this.#label, "Recording. Your sets will be counted later.");
      fill(this.#count, "–");
    } finally {
      this.#isCounting = false;
    }
  }

  /**
   * @param {object} latestSignal
   * @param {number} now_s
   */
  async #showCount(latestSignal, now_s) {
    const url = personUrl(this.#plan);
    const { activity } = (await call("POST", `${url}/predictions`, latestSignal)).windows.at(-1);
    fill(this.#label, activity ?? "Resting, or not an exercise");
    if (!this.#recordingId) return;
    /** @type {{bouts: Bout[], unsure: Bout[]}} */
    const { bouts, unsure } = await get(`${url}/recordings/${this.#recordingId}/analysis`, { windows: false });
    const last = bouts.at(-1);
    // A new set, or an unsure one, must not borrow the count of the set before it.
    const isInHand =
      last?.activity === activity &&
      last !== undefined &&
      now_s - last.end_s < SET_OVER_AFTER_S &&
      unsure.every((each) => each.start_s < last.start_s);
    fill(this.#count, isInHand ? sizeOf(last) : "–");
    const rows = bouts.toReversed().map((bout) => h("li", bout.activity, h("b", sizeOf(bout))));
    fill(this.#sets, rows);
  }
}

/** @param {Bout} bout */
function sizeOf(bout) {
  return bout.repetitions ?? `${Math.round(bout.end_s - bout.start_s)} s`;
}
