import { call, get } from "../api.js";
import { button, check, dialog, field, fill, h, link, note, paged, table, tag } from "../dom.js";
import { day, percent, plural } from "../words.js";
import { exercisesField, exercisesIn, ID } from "./cohorts.js";
import { cohortPath, heading, pageOf, personPath, zoneChoice } from "./frame.js";

const CONCERNS = {
  silent: ["No data for a week", "bad"],
  behind: ["Falling behind", "warn"],
  recognised_less: ["Recognised less often", "odd"],
  analysis_failed: ["A session could not be analysed", "warn"],
};

export const consentCheck = (checked) =>
  check("Has agreed to share recordings", { name: "share", checked }, "Their labelled recordings then help to recognise other patients.");
export const exerciseChecks = (cohort, chosen) =>
  h("fieldset", h("legend", "Their exercises"), cohort.activities.map((each) => check(each, { name: "activities", value: each, checked: chosen.includes(each) })));

export function personIn(data) {
  if (!data.has("activities")) throw new Error("Choose at least one exercise.");
  return { activities: data.getAll("activities"), time_zone: data.get("time_zone"), share_for_training: data.has("share") };
}

export async function patientsPage({ isOps, redraw }, id) {
  const url = cohortPath(id);
  const load = (search, cursor) => get(`${url}/standings`, { search, cursor });
  const [cohort, first] = await Promise.all([get(url), load()]);
  const list = h("div");
  const search = h("input", { type: "search", placeholder: "Find a patient", "aria-label": "Find a patient", oninput: () => find(search.value) });

  function show(page, text) {
    const whenEmpty = text ? "No patient matches." : "There are no patients yet. Add the first.";
    const titles = ["Patient", "Status", "Done, last 7 days", "Last session", "Movement recognised", "Shares recordings"];
    const draw = (items) => [
      table(titles, items.map((each) => row(id, each)), whenEmpty),
      page.total > 0 && h("p", h("small", `${items.length} of ${plural(page.total, "patient")}`)),
    ];
    if (text === search.value) fill(list, paged(page, (cursor) => load(text, cursor), draw));
  }
  const find = (text) => load(text).then((page) => show(page, text), (error) => fill(list, note(error.message, "bad")));
  show(first, "");

  const editExercises = () =>
    dialog("The cohort's exercises", exercisesField(cohort.activities), "Save", (data) => call("PATCH", url, { activities: exercisesIn(data) }).then(redraw));
  const actions = [isOps && link("Models", `${pageOf(url)}/models`, ".button"), button("Exercises", editExercises), button("New patient", () => newPatient(cohort), ".primary")];
  return [heading(id, { cohort, actions }), h("section.card", h("div.head", h("h2", "Patients"), search), list)];
}

function row(cohort, each) {
  const calm = !each.enrolled ? tag("Not enrolled") : each.share_done === null ? tag("Nothing due yet") : tag("On track", "good");
  const fell = each.concerns.includes("recognised_less");
  return [
    link(each.person, pageOf(personPath(cohort, each.person))),
    each.concerns.length ? each.concerns.map((name) => tag(...CONCERNS[name])) : calm,
    each.share_done === null ? "–" : h("span.whole", h("progress", { value: each.share_done, "aria-hidden": "true" }), " ", percent(each.share_done)),
    each.last_session_on ? day(each.last_session_on) : "None",
    each.recognised === null ? "–" : [percent(each.recognised), fell && h("small", `, down from ${percent(each.recognised_before)}`)],
    each.share_for_training ? "Yes" : "No",
  ];
}

function newPatient(cohort) {
  const fields = [field("Patient code", { name: "id", ...ID }, "Not their name: use a code, such as p-017."), exerciseChecks(cohort, []), zoneChoice(), consentCheck(false)];
  dialog("New patient", fields, "Add patient", async (data) => {
    const { id } = await call("POST", `${cohortPath(cohort.id)}/people`, { id: data.get("id"), ...personIn(data) });
    location.hash = `${pageOf(personPath(cohort.id, id))}/enrolment`;
  });
}
