// @ts-check
// What the service last said about the paired patient. It is kept, so that the page opens with no connection.

import { get, path } from "../api.js";

/**
 * @typedef {import("./pairing.js").Pairing} Pairing
 *
 * @typedef {object} Exercise
 * @property {string} activity
 * @property {"done" | "partial" | "not_done"} status
 * @property {(number | null)[]} sets
 * @property {number} unsure_sets
 * @property {{days_per_week: number} | null} prescription
 *
 * @typedef {object} Plan
 * @property {{id: string, sensor: object, window_s: number}} cohort
 * @property {{id: string, created_at: string, time_zone: string, enrolment_open: boolean}} person
 * @property {{state: string, unusable?: string[], activities: {activity: string, seconds_needed: number}[]}} enrolment
 * @property {{date: string, status: string, exercises: Exercise[]}} today
 */

const KEY = "plan";

/** @returns {Plan | null} */
export function keptPlan() {
  return JSON.parse(localStorage.getItem(KEY) ?? "null");
}

/** @param {Plan} plan */
export function keepPlan(plan) {
  localStorage.setItem(KEY, JSON.stringify(plan));
}

export function forgetPlan() {
  localStorage.removeItem(KEY);
}

/**
 * @param {Pairing} pairing
 * @returns {Promise<Plan>}
 */
export async function fetchPlan(pairing) {
  const cohortUrl = path`/cohorts/${pairing.cohort}`;
  const url = path`/cohorts/${pairing.cohort}/people/${pairing.person}`;
  const replies = [cohortUrl, url, `${url}/enrolment`, `${url}/adherence`].map((each) => get(each));
  const [cohort, person, enrolment, adherence] = await Promise.all(replies);
  return { cohort, person, enrolment, today: adherence.days.at(-1) };
}

/** @param {Plan} plan */
export function personUrl(plan) {
  return path`/cohorts/${plan.cohort.id}/people/${plan.person.id}`;
}

/**
 * Names one patient for ever. Their id alone does not, since it may be given to someone else after an erasure.
 * @param {Plan} plan
 */
export function ownerOf(plan) {
  return `${personUrl(plan)} ${plan.person.created_at}`;
}

/**
 * Whether it is still the plan's day where the patient lives.
 * @param {Plan} plan
 */
export function isForToday(plan) {
  const planDay = new Date(plan.today.date).toLocaleDateString("en", { timeZone: "UTC" });
  return planDay === new Date().toLocaleDateString("en", { timeZone: plan.person.time_zone });
}
