// @ts-check
// The patient's page: which screen shows, and when the plan and the uploads are brought up to date.

import { credentials, query, Refusal } from "../api.js";
import { button, fill, h, note, notify, sleep } from "../dom.js";
import { recordExample } from "../recorder.js";
import { homeScreen, pairingScreen, unsentNotes } from "./home.js";
import { currentPairing, isReplaced, pair } from "./pairing.js";
import { fetchPlan, forgetPlan, keepPlan, keptPlan, personUrl } from "./plan.js";
import { assignOwners, Queue } from "./queue.js";
import { Session } from "./session.js";

/** @typedef {import("./plan.js").Plan} Plan */

const RESEND_MS = 15_000;
const REFRESH_MS = 300_000;
/** What was stored is analysed a moment later. */
const ANALYSIS_MS = 2500;
/** How long a pairing waits for the earlier patient's uploads. Its code lasts 15 minutes. */
const LAST_SENDING_S = 180;

const view = /** @type {HTMLElement} */ (document.getElementById("view"));
const unsent = /** @type {HTMLElement} */ (document.getElementById("sending"));
/** A page serves one pairing. It reloads to serve another. */
const pairing = currentPairing();
/** @type {Queue | undefined} */
let queue;
/** @type {Session | undefined} */
let session;
let refreshTimer = 0;
/** While a recording or a link is in hand, nothing else may draw the view. */
let isBusy = false;

async function start() {
  if (pairing) Object.assign(credentials, { Authorization: `Bearer ${pairing.token}` });
  const plan = pairing && keptPlan();
  // If the phone's storage fails, the first upload says so.
  if (plan) await assignOwners(plan).catch(() => {});
  const code = location.hash.slice(1);
  if (code && code !== pairing?.code) return followLink(code, plan);
  history.replaceState(null, "", location.pathname);
  if (!pairing) return fill(view, pairingScreen("This phone is not paired."));

  addEventListener("online", refresh);
  document.addEventListener("visibilitychange", () => document.hidden || refresh());
  setInterval(() => queue?.send(), RESEND_MS);
  setInterval(() => document.hidden || refresh(), REFRESH_MS);
  navigator.serviceWorker?.register("offline.js");
  navigator.storage?.persist?.();
  await refresh();
}

/**
 * The link stays in the address until it has worked, so that a reload does not pass for a pairing.
 * @param {string} code
 * @param {Plan | null} earlierPlan
 */
async function followLink(code, earlierPlan) {
  isBusy = true;
  fill(view, h("h1", "Pairing…"), earlierPlan && h("p", "Any recordings that are still on this phone are sent first."));
  try {
    // The earlier patient's token is about to end.
    if (earlierPlan) await Promise.race([queueOf(earlierPlan).send(), sleep(LAST_SENDING_S)]);
    await pair(code);
    location.reload();
  } catch (error) {
    const isSpent = error instanceof Refusal && error.status === 401;
    const reason = isSpent ? "That code has been used, or has expired." : messageOf(error);
    fill(
      view,
      pairingScreen(reason),
      !isSpent && button("Try again", () => location.reload()),
      pairing && note(`This phone is still paired with ${pairing.person}. If that is not you, do not use it.`, "bad"),
      pairing && button(`Go on as ${pairing.person}`, () => location.replace(location.pathname)),
    );
  }
}

/** @param {Plan} plan */
function queueOf(plan) {
  queue ??= new Queue(plan, {
    stored(key, recordingId) {
      session?.noteStored(key, recordingId);
      refreshSoon();
    },
    discarded: (refusal) => notify(`A recording could not be used. ${refusal.message}`, "bad"),
    finished: (outcome) =>
      fill(
        unsent,
        unsentNotes(outcome, () => queueOf(plan).deleteOthers()),
      ),
  });
  return queue;
}

function refreshSoon() {
  clearTimeout(refreshTimer);
  refreshTimer = setTimeout(refresh, ANALYSIS_MS);
}

/** Shows the kept plan at once, as it stands today, and then the service's. */
async function refresh() {
  if (isReplaced(pairing)) return location.reload();
  if (isBusy || !pairing) return;
  const kept = keptPlan();
  if (kept) showHome(kept);
  try {
    const plan = await fetchPlan(pairing);
    if (isReplaced(pairing)) return location.reload();
    keepPlan(plan);
    showHome(plan);
    const isAnalysing = plan.today.status === "pending" && plan.enrolment.state === "ready";
    if (isAnalysing || plan.enrolment.state === "pending") refreshSoon();
  } catch (error) {
    if (error instanceof Refusal && error.status === 401) {
      if (isReplaced(pairing)) return location.reload();
      forgetPlan();
      show(pairingScreen("This phone is no longer paired. Anything not yet sent stays on it."));
    } else if (!kept) {
      show([h("h1", "My exercises"), note(messageOf(error), "bad"), button("Try again", refresh)]);
    }
  }
}

/** @param {unknown[]} screen */
function show(screen) {
  const drawn = h("div", screen);
  // Drawing the same again would only take the focus from a button.
  if (!isBusy && drawn.innerHTML !== view.innerHTML) fill(view, [...drawn.childNodes]);
}

/** @param {Plan} plan */
function showHome(plan) {
  queueOf(plan).send();
  show(
    homeScreen(plan, {
      exercise: () => whileRecording(() => exercise(plan)),
      enrol: (activity) => whileRecording(() => enrol(plan, activity)),
    }),
  );
}

/** @param {() => Promise<void>} record */
async function whileRecording(record) {
  // A tab that was asleep has not heard of a new pairing.
  if (isReplaced(pairing)) return location.reload();
  isBusy = true;
  try {
    await record();
  } finally {
    isBusy = false;
    refresh();
  }
}

/**
 * @param {Plan} plan
 * @param {string} activity
 */
async function enrol(plan, activity) {
  let isWanted = true;
  const live = h("div.live");
  const cancel = () => {
    isWanted = false;
  };
  /** @type {(text: string, seconds: number) => void} */
  const showCountdown = (text, seconds) => fill(live, h("span", text), h("strong", seconds));
  fill(view, h("h1", activity), h("section.card", live), button("Cancel", cancel, ".wide"));
  const signal = await recordExample(plan.cohort.sensor, showCountdown, () => isWanted);
  if (signal) queueOf(plan).add(`${personUrl(plan)}/recordings${query({ purpose: "support", activity })}`, signal);
}

/** @param {Plan} plan */
async function exercise(plan) {
  const own = new Session(plan, queueOf(plan));
  session = own;
  const seconds = await own.record(view);
  if (seconds < plan.cohort.window_s) return notify("That was too short to hold a set, so it will not count.", "warn");
  notify("Sending the session. Keep this page open.", "warn");
  queueOf(plan)
    .send()
    .then(() => own.isSent && notify("Session sent."));
}

/** @param {unknown} error */
function messageOf(error) {
  return error instanceof Error ? error.message : String(error);
}

addEventListener("hashchange", () => location.reload());
// A recording is saved as its page closes, under the patient that it began with.
addEventListener("storage", () => isReplaced(pairing) && location.reload());
start();
