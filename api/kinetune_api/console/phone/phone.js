// The patient's page: today's exercises, recording a session, and enrolling.

import { call, credentials, get, path, query } from "../api.js";
import { button, card, fill, h, note, notify, sleep, tag } from "../dom.js";
import { PLATFORM, Recorder, recordExample } from "../recorder.js";
import { amount, clock, dose, plural, STATUSES } from "../words.js";
import { Queue } from "./queue.js";

const CHUNK_S = 2;
const [view, sending] = ["view", "sending"].map((id) => document.getElementById(id));
const recall = (name) => JSON.parse(localStorage.getItem(name));
const remember = (name, value) => (localStorage.setItem(name, JSON.stringify(value)), value);
let url, queue, refreshing;
let isRecording = false;

async function start() {
  const code = location.hash.slice(1);
  if (code) {
    try {
      const { token, cohort, person } = await call("POST", "/v1/pairings", { code, platform: PLATFORM });
      remember("pairing", { token, cohort, person });
      localStorage.removeItem("plan");
    } catch (error) {
      if (error.status !== 401) return fill(view, h("h1", "Not paired yet"), note(error.message, "bad"), button("Try again", start));
      if (!recall("pairing")) return unpaired("That code has been used, or has expired.");
    }
    history.replaceState(null, "", location.pathname);
  }
  const pairing = recall("pairing");
  if (!pairing) return unpaired("This phone is not paired.");
  credentials.Authorization = `Bearer ${pairing.token}`;
  url = path`/cohorts/${pairing.cohort}/people/${pairing.person}`;
  queue = new Queue(url);
  queue.addEventListener("waiting", ({ detail }) => fill(sending, detail && note("Saved on this phone. It will be sent as soon as it can be.")));
  queue.addEventListener("refused", ({ detail }) => notify(`A recording could not be used. ${detail.message}`, "bad"));
  // What was stored is analysed a moment later.
  queue.addEventListener("stored", refreshSoon);
  addEventListener("online", () => isRecording || refresh());
  setInterval(() => (sending.firstChild && !isRecording ? refresh() : queue.send()), 15000);
  navigator.serviceWorker?.register("offline.js");
  navigator.storage?.persist?.();
  if (recall("plan")) home(recall("plan"));
  await refresh();
}

function unpaired(reason) {
  fill(view, h("h1", "Pair this phone"), note(reason), h("p", "Ask your clinic for a new pairing code, and scan it with the camera."));
}

function refreshSoon() {
  clearTimeout(refreshing);
  refreshing = setTimeout(() => isRecording || refresh(), 2500);
}

async function refresh() {
  queue.send();
  try {
    const [cohort, person, enrolment, { days }] = await Promise.all([url.split("/people/")[0], url, `${url}/enrolment`, `${url}/adherence`].map((each) => get(each)));
    const plan = remember("plan", { cohort, person, enrolment, today: days.at(-1), fetchedOn: new Date().toDateString() });
    if (!isRecording) home(plan);
    if ((plan.today.status === "pending" && enrolment.state === "ready") || enrolment.state === "pending") refreshSoon();
  } catch (error) {
    if (error.status === 401) return unpaired("This phone is no longer paired. Anything not yet sent stays on it.");
    if (isRecording) return;
    recall("plan") ? home(recall("plan")) : fill(view, h("h1", "My exercises"), note(error.message, "bad"), button("Try again", refresh));
  }
}

function home(plan) {
  const isToday = plan.fetchedOn === new Date().toDateString();
  const exercises = plan.today.exercises.map((each) => {
    const state = isToday && each.sets.length ? tag(`${STATUSES[each.status][0]} ${amount(each)}`, each.status) : tag("To do");
    const awaited = isToday && each.unsure_sets > 0 && h("small", `${plural(each.unsure_sets, "set")} for your clinician to check`);
    return h("li", h("div", h("b", each.activity), h("small", each.prescription ? `${dose(each.prescription)}, ${each.prescription.days_per_week} days a week` : "Extra"), awaited), state);
  });
  const examples = plan.enrolment.activities.map(({ activity, seconds_needed }) =>
    h("li", h("div", h("b", activity), h("small", plan.enrolment.unusable?.includes(activity) ? "Please record this again" : seconds_needed ? "Not recorded yet" : "✓ Recorded")), button("Record", () => enrol(plan, activity), "", `Record ${activity}`)));
  fill(view,
    h("h1", "My exercises"),
    plan.person.enrolment_open && card("Show how you do each one", null, h("p.soft", "Wear the phone as your clinician showed you. Each takes about 25 seconds."), h("ul.list", examples)),
    card("Today", null, exercises.length ? h("ul.list", exercises) : h("p.soft", "Nothing is prescribed for today.")),
    button("Start", () => exercise(plan), ".primary.wide"),
    h("p.soft", "Keep this page open and the screen on while you exercise."));
}

async function whileRecording(work) {
  isRecording = true;
  try {
    await work();
  } finally {
    isRecording = false;
    home(recall("plan"));
    refresh();
  }
}

const enrol = (plan, activity) =>
  whileRecording(async () => {
    let isWanted = true;
    const live = h("div.live");
    fill(view, h("h1", activity), h("section.card", live), button("Cancel", () => (isWanted = false), ".wide"));
    const signal = await recordExample(plan.cohort.sensor, (text, seconds) => fill(live, h("span", text), h("strong", seconds)), () => isWanted);
    if (signal) await queue.add(`${url}/recordings${query({ purpose: "support", activity })}`, signal);
  });

const exercise = (plan) =>
  whileRecording(async () => {
    const recorder = await Recorder.start(plan.cohort.sensor);
    const [key, listening] = [crypto.randomUUID(), new AbortController()];
    const [label, count, time, sets] = [h("span", { role: "status" }, "Begin when you are ready"), h("strong", "–"), h("p.soft"), h("ul.list")];
    let [sent, recording, isAsking] = [0, null, false];
    const save = () => {
      const chunk = recorder.signal(sent);
      sent += chunk.samples.length;
      return chunk.samples.length && queue.add(`${url}/recordings${query({ purpose: "session", session: key })}`, chunk);
    };
    const options = { signal: listening.signal };
    queue.addEventListener("stored", ({ detail }) => detail.session === key && (recording = detail.id), options);
    document.addEventListener("visibilitychange", save, options);

    async function showLive() {
      const latest = recorder.signal(recorder.rowAt(recorder.seconds - plan.cohort.window_s - 0.2));
      const { activity } = (await call("POST", `${url}/predictions`, latest)).windows.at(-1);
      fill(label, activity ?? "Resting, or not an exercise");
      const { bouts, unsure } = recording ? await get(`${url}/recordings/${recording}/analysis`, { windows: false }) : { bouts: [], unsure: [] };
      const size = (bout) => bout.repetitions ?? `${Math.round(bout.end_s - bout.start_s)} s`;
      // An unsure set is not counted, and must not borrow the count of the set before it.
      const last = bouts.at(-1);
      const isInHand = activity && last?.activity === activity && !unsure.some((each) => each.start_s > last.start_s);
      fill(count, isInHand ? size(last) : "–");
      fill(sets, bouts.toReversed().map((bout) => h("li", bout.activity, h("b", size(bout)))));
    }

    const stop = button("Stop", () => listening.abort(), ".primary.wide");
    fill(view, h("h1", "Recording"), h("section.card", h("div.live", label, count, time)), stop, sets);
    stop.focus();
    try {
      for (let tick = 1; !listening.signal.aborted; tick++) {
        await sleep(0.25);
        fill(time, clock(recorder.seconds));
        if (tick % (4 * CHUNK_S) === 0) await save();
        if (tick % 4 || isAsking || recorder.seconds < plan.cohort.window_s + 0.3) continue;
        isAsking = true;
        showLive()
          .catch((error) => error.code === "too_short" || (fill(label, "Recording. Your sets will be counted later."), fill(count, "–")))
          .finally(() => (isAsking = false));
      }
    } finally {
      listening.abort();
      recorder.stop();
    }
    await save();
    notify("Session saved. Well done.");
  });

addEventListener("hashchange", () => location.reload());
start();
