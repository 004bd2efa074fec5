// Recording with the browser's motion sensors.

import { sleep } from "./dom.js";

// Safari, which every browser on iOS is built on, gives gravity the opposite sign. An iPad calls itself a Mac.
const isIpad = /Macintosh/.test(navigator.userAgent) && navigator.maxTouchPoints > 1;
export const PLATFORM = isIpad || /iPhone|iPad|iPod/.test(navigator.userAgent) ? "ios" : "android";

/** For each group of a cohort's channels, whether it is the gyroscope; or null if one phone cannot fill them. */
export function instrumentsOf(sensor) {
  const firsts = sensor.kind === "motion" ? sensor.channels.filter((_, index) => index % 3 === 0) : [];
  const areGyroscopes = firsts.map((name) => /(^|[_.\- ])(gyr[^_.\- ]*|[gw][xyz]?)($|[_.\- ])/i.test(name));
  return areGyroscopes.includes(false) && new Set(areGyroscopes).size === firsts.length ? areGyroscopes : null;
}

export class Recorder {
  samples = [];
  timestamps = [];
  startedAt = null;
  /** False while the browser has refused, or has no way, to keep the screen on. */
  keepsScreenOn = true;
  #listening = new AbortController();
  #wakeLock = null;
  #origin = null;

  /** Must be called from a tap, or iOS will not ask for permission. */
  static async start(sensor) {
    const instruments = instrumentsOf(sensor);
    if (!instruments) throw new Error("This cohort's sensors are not a phone's. Upload their files instead.");
    if (!window.DeviceMotionEvent) throw new Error("This browser gives no motion here. It needs a phone, and HTTPS.");
    // This asks for the wake lock, which WebKit grants only within 5 s of the tap. The motion prompt may take longer.
    const recorder = new Recorder();
    try {
      if ((await DeviceMotionEvent.requestPermission?.()) === "denied") {
        throw new Error("Motion access was refused. Quit the browser altogether, open this page again, and choose Allow.");
      }
      recorder.#listen(instruments);
      for (let waited = 0; waited < 30 && !recorder.samples.length; waited++) await sleep(0.1);
      if (recorder.samples.length) return recorder;
      throw new Error("No motion is arriving. This device has no motion sensors, or the browser blocks them.");
    } catch (error) {
      recorder.stop();
      throw error;
    }
  }

  constructor() {
    const options = { signal: this.#listening.signal };
    // The lock is lost whenever the page is hidden.
    document.addEventListener("visibilitychange", () => document.hidden || this.#keepAwake(true), options);
    this.#keepAwake();
  }

  get seconds() {
    return this.timestamps.at(-1) ?? 0;
  }

  /** The samples of a range of rows, as the service takes them. */
  signal(from = 0, to = Infinity) {
    const [samples, timestamps] = [this.samples.slice(from, to), this.timestamps.slice(from, to)];
    const described = { units: "m/s2", gyro_units: "deg/s", platform: PLATFORM };
    return { samples, timestamps, started_at: this.startedAt.toISOString(), ...described };
  }

  rowAt(seconds) {
    return this.timestamps.findLastIndex((each) => each < seconds) + 1;
  }

  stop() {
    this.#listening.abort();
    this.#wakeLock?.release();
  }

  #listen(instruments) {
    addEventListener("devicemotion", (event) => this.#take(event, instruments), { signal: this.#listening.signal });
  }

  #take({ accelerationIncludingGravity: push, rotationRate: turn, timeStamp }, instruments) {
    const row = instruments.flatMap((isGyroscope) => (isGyroscope ? [turn?.alpha, turn?.beta, turn?.gamma] : [push?.x, push?.y, push?.z]));
    if (!row.every(Number.isFinite)) return;
    this.startedAt ??= new Date();
    this.#origin ??= timeStamp - (Date.now() - this.startedAt);
    this.samples.push(row.map((value) => Number(value.toFixed(4))));
    this.timestamps.push(Number(((timeStamp - this.#origin) / 1000).toFixed(4)));
  }

  async #keepAwake(wasHidden = false) {
    // The page's own clock may have stood still while the phone slept.
    if (wasHidden) this.#origin = null;
    this.#wakeLock = await navigator.wakeLock?.request("screen").catch(() => null);
    this.keepsScreenOn = Boolean(this.#wakeLock);
    if (this.#listening.signal.aborted) this.#wakeLock?.release();
  }
}

const READY_S = 4;
const ENROLMENT_S = 20;

/** One exercise, after a countdown. Gives null if `isWanted` turns false. `show` gets a heading and a number. */
export async function recordExample(sensor, show, isWanted) {
  const recorder = await Recorder.start(sensor);
  for (let waited = 0; recorder.seconds < READY_S + ENROLMENT_S && isWanted(); waited += 0.1) {
    if (waited > 3 * ENROLMENT_S) throw (recorder.stop(), new Error("The sensors stopped. Keep the screen on, and try again."));
    const left = READY_S - recorder.seconds;
    show(left > 0 ? "Get into position, and begin" : "Keep going", Math.ceil(left > 0 ? left : left + ENROLMENT_S));
    await sleep(0.1);
  }
  recorder.stop();
  navigator.vibrate?.(300);
  return isWanted() ? recorder.signal(recorder.rowAt(READY_S)) : null;
}
