import { call, get, getAll } from "../api.js";
import { button, card, dialog, field, h, link, note, paged, table, tag } from "../dom.js";
import { duration, moment, plural } from "../words.js";
import { adherenceCard } from "./calendar.js";
import { cohortPath, heading, loadPerson, pageOf, pairingDialog, personPath, uploadDialog, zoneChoice } from "./frame.js";
import { consentCheck, exerciseChecks, personIn } from "./patients.js";
import { prescriptionsCard } from "./prescriptions.js";

const SESSIONS = { purpose: "session", newest_first: true, limit: 8 };

export async function patientPage({ redraw }, cohortId, id) {
  const url = personPath(cohortId, id);
  const [[cohort, person], adherence, prescriptions, sessions, enrolment, phones] = await Promise.all([
    loadPerson(cohortId, id),
    get(`${url}/adherence`),
    getAll(`${url}/prescriptions`),
    get(`${url}/recordings`, SESSIONS),
    get(`${url}/enrolment`),
    getAll("/v1/tokens", { cohort: cohortId, person: id, active: true }),
  ]);
  const exercises = enrolment.activities.map((each) => each.activity);
  const upload = () => uploadDialog("Upload a session", url, { purpose: "session" }, (made) => (location.hash = pageOf(`${url}/recordings/${made.id}`)));
  const actions = [link("Enrolment", `${pageOf(url)}/enrolment`, ".button"), button("Upload a session", upload, ".primary")];
  const undated = adherence.undated_sessions;
  return [
    heading(id, { cohort, actions }),
    enrolment.state === "incomplete" && note(["Some exercises cannot be recognised yet. ", link("Finish the enrolment", `${pageOf(url)}/enrolment`), "."]),
    undated > 0 && note(`${plural(undated, "session")} without a date: open ${undated > 1 ? "each" : "it"} below and give it one, so that it counts.`),
    adherenceCard(url, adherence),
    h("div.columns",
      h("div", prescriptionsCard(url, prescriptions, person.activities ?? cohort.activities, adherence.today, redraw), sessionsCard(url, person, sessions)),
      h("div", phonesCard(url, phones, redraw), detailsCard(cohort, person, exercises, redraw))),
  ];
}

function sessionsCard(url, person, first) {
  const row = (each) => [
    link(each.started_at ? moment(each.started_at, person.time_zone) : "No date", pageOf(`${url}/recordings/${each.id}`)),
    duration(each.duration_s),
    each.summary ? [plural(each.summary.sets.length, "set"), " ", each.summary.unsure.length > 0 && tag(`${each.summary.unsure.length} to review`, "warn")] : "Not analysed",
  ];
  const load = (cursor) => get(`${url}/recordings`, { ...SESSIONS, limit: 50, cursor });
  const draw = (items) => table(["Recorded", "Length", "Found"], items.map(row), "No sessions have arrived.");
  return card("Sessions", null, paged(first, load, draw, "Show earlier ones"));
}

function phonesCard(url, phones, redraw) {
  const unpair = (phone) =>
    dialog("Unpair this phone?", h("p", "It can no longer send or see anything. What it has sent stays."), "Unpair", () => call("DELETE", `/v1/tokens/${phone.id}`).then(redraw));
  const rows = phones.map((each) => [
    { ios: "iPhone", android: "Android phone" }[each.platform] ?? each.owner ?? "App",
    moment(each.created_at),
    h("div.row", button("Unpair", () => unpair(each))),
  ]);
  return card("Phones", button("Pair a phone", () => pairingDialog(url, redraw)), table(["Phone", "Paired", ""], rows, "No phone is paired."));
}

function detailsCard(cohort, person, exercises, redraw) {
  const url = personPath(cohort.id, person.id);
  const fields = () => [exerciseChecks(cohort, exercises), zoneChoice(person.time_zone), consentCheck(person.share_for_training)];
  // This page may be old. What was left as it was must not undo someone else's change, such as a withdrawal of consent.
  const shown = { ...person, activities: cohort.activities.filter((each) => exercises.includes(each)) };
  const changedIn = (data) =>
    Object.fromEntries(Object.entries(personIn(data)).filter(([name, value]) => JSON.stringify(value) !== JSON.stringify(shown[name])));
  const edit = () => dialog("Details and consent", fields(), "Save", (data) => call("PATCH", url, changedIn(data)).then(redraw));
  const warning = () => [h("p", "This deletes all their recordings, results and prescriptions, and cannot be undone."), field(`Type ${person.id} to confirm`, { name: "id", required: true, autocomplete: "off" })];
  const erase = () =>
    dialog("Erase this patient?", warning(), "Erase", async (data) => {
      if (data.get("id") !== person.id) throw new Error("That is not this patient's code.");
      await call("DELETE", url);
      location.hash = pageOf(cohortPath(cohort.id));
    });
  return card("Details and consent", button("Edit", edit, "", "Edit details and consent"),
    h("p", `Time zone: ${person.time_zone}. `, person.share_for_training ? "Has agreed to share recordings." : "Has not agreed to share recordings."),
    h("div.row", link("Download all their data", `${url}/export`, ".button"), button("Erase", erase, ".danger")));
}
