// What the pages of a cohort share.

import { call, get, path, query } from "../api.js";
import { choice, dialog, field, h, link, note } from "../dom.js";

export const cohortPath = (cohort) => path`/cohorts/${cohort}`;
export const personPath = (cohort, person) => path`/cohorts/${cohort}/people/${person}`;
/** A page's address is the path of the thing that it shows. */
export const pageOf = (url) => url.replace("/v1", "#");

export function heading(title, { cohort, person, actions } = {}) {
  const crumbs = cohort && [
    link("Cohorts", "#/"),
    title !== cohort.id && link(cohort.id, pageOf(cohortPath(cohort.id))),
    person && link(person.id, pageOf(personPath(cohort.id, person.id))),
  ];
  return [
    crumbs && h("nav.crumbs", { "aria-label": "Where you are" }, crumbs),
    h("div.head", h("h1", { tabindex: -1 }, title), h("div.row", actions)),
    cohort?.demo && note("Demo data. These are not real patients: their sessions are put together from public recordings.", "plain"),
  ];
}

export const loadPerson = (cohort, person) => Promise.all([get(cohortPath(cohort)), get(personPath(cohort, person))]);

export const zoneChoice = (chosen = Intl.DateTimeFormat().resolvedOptions().timeZone) =>
  choice("Time zone", "time_zone", [...new Set([chosen, "UTC", ...Intl.supportedValuesOf("timeZone")])], chosen);

/** Asks for a file, and stores it. `stored` gets the new recording. */
export function uploadDialog(title, personUrl, purpose, stored) {
  const key = crypto.randomUUID();
  const platforms = [["", "As the file says"], ["android", "An Android phone, or a wearable"], ["ios", "An iPhone"]];
  const fields = [
    field("File", { type: "file", name: "file", required: true }, "As the app or device exported it: CSV, text or zip."),
    h("details", h("summary", "If the file does not say"), [
      choice("Recorded on", "platform", platforms),
      field("Date and time", { type: "datetime-local", name: "started_at" }, "In the patient's time zone."),
      field("Samples a second", { type: "number", name: "rate_hz", min: 1, step: "any" }),
      field("Columns", { name: "columns", placeholder: "time,x,y,z" }),
    ]),
  ];
  dialog(title, fields, "Upload", async (data) => {
    const { file, ...described } = Object.fromEntries(data);
    const url = `${personUrl}/recordings${query({ ...purpose, ...described })}`;
    await stored(await call("POST", url, file, { "Idempotency-Key": `${key} ${file.size} ${file.lastModified}` }));
  });
}

export async function pairingDialog(personUrl, closed) {
  const body = await call("POST", `${personUrl}/pairings`).then(
    ({ url, qr_code }) => [
      h("p", "Ask the patient to scan this with their phone's camera. It works once, within 15 minutes."),
      h("img", { src: qr_code, alt: "The pairing link as a QR code" }),
      field("Or send them this link", { value: url, readonly: true }),
    ],
    (error) => note(error.message, error.code === "no_public_url" ? "warn" : "bad"),
  );
  dialog("Pair a phone", body).addEventListener("close", closed);
}
