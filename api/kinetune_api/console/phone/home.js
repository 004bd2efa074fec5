// @ts-check
// The screens on which nothing is being recorded.

import { Refusal } from "../api.js";
import { button, card, dialog, field, form, h, note, tag } from "../dom.js";
import { amount, dose, plural, STATUSES } from "../words.js";
import { isForToday } from "./plan.js";

/** @typedef {import("./plan.js").Plan} Plan */

/**
 * @param {Plan} plan
 * @param {{exercise: () => unknown, enrol: (activity: string) => unknown}} actions
 */
export function homeScreen(plan, actions) {
  const isToday = isForToday(plan);
  const exercises = plan.today.exercises
    .filter((each) => isToday || each.prescription)
    .map((each) => exerciseRow(each, isToday));
  return [
    h("h1", "My exercises"),
    whose(plan),
    plan.person.enrolment_open && enrolmentCard(plan, actions.enrol),
    card("Today", null, exercises.length ? h("ul.list", exercises) : h("p.soft", "Nothing is prescribed for today.")),
    button("Start", actions.exercise, ".primary.wide"),
    h("p.soft", "Keep this page open and the screen on while you exercise."),
  ];
}

/** @param {Plan} plan */
export function whose(plan) {
  return h("p.soft", "For ", h("b", plan.person.id), `, in ${plan.cohort.id}`);
}

/**
 * A link can be pasted, since one that is scanned opens in the browser and never in an icon on the Home Screen.
 * @param {string} reason
 */
export function pairingScreen(reason) {
  /** @param {FormData} data */
  function useLink(data) {
    const [, code] = String(data.get("link")).trim().split("#");
    if (!code) throw new Error("That is not a pairing link. Paste all of it.");
    location.hash = code;
  }
  const link = field("Pairing link", { name: "link", required: true, autocomplete: "off" }, null);
  return [
    h("h1", "Pair this phone"),
    note(reason),
    h("p", "Ask your clinic for a new pairing code. Scan it with the camera, or paste its link here."),
    form(link, h("button.primary", "Pair"), useLink),
  ];
}

/**
 * What is still on the phone, and why.
 * @param {import("./queue.js").Outcome} outcome
 * @param {() => Promise<void>} deleteOthers
 */
export function unsentNotes({ obstacle, holdsOthers }, deleteOthers) {
  const warning = h("p", "Their clinic will never receive them.");
  const confirm = () => dialog("Delete another patient's recordings?", warning, "Delete", deleteOthers);
  return [
    obstacle && note(`Saved on this phone. ${whatNext(obstacle)}`),
    holdsOthers && [
      note(
        "This phone holds another patient's recordings, which were never sent. To send them, pair it with that patient.",
      ),
      button("Delete their recordings", confirm),
    ],
  ];
}

/** @param {Error} obstacle */
function whatNext(obstacle) {
  if (obstacle instanceof Refusal && obstacle.code === "enrolment_closed") {
    return "It cannot be sent until your clinic opens your enrolment again. Please ask them.";
  }
  if (obstacle instanceof Refusal && obstacle.status === 401) return "It will be sent when the phone is paired again.";
  if (obstacle instanceof Refusal && [403, 404, 409].includes(obstacle.status)) {
    return `It was not accepted, so please tell your clinic. ${obstacle.message}`;
  }
  return "It will be sent as soon as it can be.";
}

/**
 * @param {import("./plan.js").Exercise} exercise
 * @param {boolean} isToday
 */
function exerciseRow(exercise, isToday) {
  const { activity, prescription, status } = exercise;
  const asked = prescription ? `${dose(prescription)}, ${prescription.days_per_week} days a week` : "Extra";
  const isAwaited = isToday && exercise.unsure_sets > 0;
  const awaited = isAwaited && h("small", `${plural(exercise.unsure_sets, "set")} for your clinician to check`);
  const isBegun = isToday && exercise.sets.length > 0;
  const progress = isBegun ? tag(`${STATUSES[status][0]} ${amount(exercise)}`, status) : tag("To do");
  return h("li", h("div", h("b", activity), h("small", asked), awaited), progress);
}

/**
 * @param {Plan} plan
 * @param {(activity: string) => unknown} enrol
 */
function enrolmentCard({ enrolment }, enrol) {
  const rows = enrolment.activities.map(({ activity, seconds_needed }) => {
    let state = seconds_needed ? "Not recorded yet" : "✓ Recorded";
    if (enrolment.unusable?.includes(activity)) state = "Please record this again";
    const record = button("Record", () => enrol(activity), "", `Record ${activity}`);
    return h("li", h("div", h("b", activity), h("small", state)), record);
  });
  const advice = h("p.soft", "Wear the phone as your clinician showed you. Each takes about 25 seconds.");
  return card("Show how you do each one", null, advice, h("ul.list", rows));
}
