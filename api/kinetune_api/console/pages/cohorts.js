import { call, getAll } from "../api.js";
import { button, choice, dialog, field, h, link, table, tag } from "../dom.js";
import { plural } from "../words.js";
import { cohortPath, heading, pageOf } from "./frame.js";

export const ID = { required: true, pattern: "[A-Za-z0-9][A-Za-z0-9._\\-]{0,63}", title: "Letters, digits, dots, dashes and underscores" };
export const exercisesField = (names = []) =>
  h("label", "Exercises", h("small", "One a line. Left and right are separate exercises."),
    h("textarea", { name: "activities", rows: 7, required: true }, names.join("\n")));
export const exercisesIn = (data) => data.get("activities").split("\n").map((each) => each.trim()).filter(Boolean);

export async function cohortsPage({ isOps }) {
  const rows = (await getAll("/v1/cohorts")).map((cohort) => [
    [link(cohort.id, pageOf(cohortPath(cohort.id))), " ", cohort.demo && tag("Demo data")],
    plural(cohort.activities.length, "exercise"),
    cohort.sensor.kind === "motion" ? "Worn sensor or phone" : "Mat or camera",
  ]);
  const whenEmpty = isOps ? "There are no cohorts yet. Make one, and then add patients to it." : "You have no cohorts yet.";
  return [
    heading("Cohorts", { actions: isOps && button("New cohort", newCohort, ".primary") }),
    h("p.soft", "A cohort is a group of patients who share a kind of sensor and a list of exercises."),
    h("section.card", table(["Cohort", "Exercises", "Sensor"], rows, whenEmpty)),
  ];
}

function newCohort() {
  const sensors = [["ax ay az", "Accelerometer"], ["ax ay az gx gy gz", "Accelerometer and gyroscope"]];
  const fields = [field("Name", { name: "id", ...ID }, "Such as shoulder-clinic."), exercisesField(), choice("Sensor", "channels", sensors)];
  dialog("New cohort", fields, "Create", async (data) => {
    const sensor = { kind: "motion", channels: data.get("channels").split(" "), rate_hz: 50 };
    const { id } = await call("POST", "/v1/cohorts", { id: data.get("id"), activities: exercisesIn(data), sensor });
    location.hash = pageOf(cohortPath(id));
  });
}
