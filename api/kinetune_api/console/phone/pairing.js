// @ts-check
// Which patient this phone belongs to. All of its tabs share one pairing.

import { call } from "../api.js";
import { PLATFORM } from "../recorder.js";
import { forgetPlan } from "./plan.js";

/**
 * @typedef {object} Pairing
 * @property {string} token
 * @property {string} cohort
 * @property {string} person
 * @property {string} [code] The used-up code that made it, by which the patient's own link is known again.
 */

const KEY = "pairing";

/** @returns {Pairing | null} */
export function currentPairing() {
  return JSON.parse(localStorage.getItem(KEY) ?? "null");
}

/**
 * Exchanges a link's code for a token, and ends the earlier one. If the code is refused, nothing changes.
 * @param {string} code
 */
export async function pair(code) {
  const request = { code, platform: PLATFORM, replaces: currentPairing()?.token };
  const { token, cohort, person } = await call("POST", "/v1/pairings", request);
  forgetPlan();
  localStorage.setItem(KEY, JSON.stringify({ token, cohort, person, code }));
}

/**
 * Whether another tab has paired the phone since this pairing was read.
 * @param {Pairing | null} pairing
 */
export function isReplaced(pairing) {
  return currentPairing()?.token !== pairing?.token;
}
