import { call, get, getAll, query } from "../api.js";
import { button, card, check, dialog, fill, guarded, h, link, note, notify, tag } from "../dom.js";
import { instrumentsOf, recordExample } from "../recorder.js";
import { duration, moment } from "../words.js";
import { heading, loadPerson, pageOf, pairingDialog, personPath, uploadDialog } from "./frame.js";

export async function enrolmentPage({ redraw, redrawIn }, cohortId, id) {
  const url = personPath(cohortId, id);
  const [[cohort, person], enrolment, recordings] = await Promise.all([
    loadPerson(cohortId, id),
    get(`${url}/enrolment`),
    getAll(`${url}/recordings`, { purpose: "support" }),
  ]);
  if (enrolment.state === "pending" || person.enrolment_open) redrawIn(enrolment.state === "pending" ? 0.4 : 3);
  const canRecord = instrumentsOf(cohort.sensor) !== null;

  function exerciseCard({ activity, seconds_needed, windows }) {
    const purpose = { purpose: "support", activity };
    const stored = (made) => (made.warnings.forEach((each) => notify(each.detail, "warn")), redraw());
    const state = !windows ? tag("Not recorded yet") : seconds_needed ? tag(`Needs ${Math.ceil(seconds_needed)} s more`, "warn") : tag("✓ Enough", "good");
    const own = recordings.filter((each) => each.activity === activity);
    return card(activity, state, h("ul.list", own.map(recordingItem)), h("div.row",
      button("Upload a file", () => uploadDialog(`Upload ${activity}`, url, purpose, stored), "", `Upload a file of ${activity}`),
      canRecord && button("Record here", () => recordHere(cohort, `${url}/recordings${query(purpose)}`, activity, stored), "", `Record ${activity} here`)));
  }

  function recordingItem(recording) {
    const doubt = enrolment.doubtful.find((each) => each.recording === recording.id);
    const remove = () =>
      dialog("Remove this recording?", h("p", `It is no longer used to recognise ${recording.activity}.`), "Remove", () => call("DELETE", `${url}/recordings/${recording.id}`).then(redraw));
    const advice = doubt && (doubt.like ? `This looks like ${doubt.like}. If it is, remove it.` : "There is hardly any movement in this. Unless it is a hold, record it again.");
    return h("li", h("div", `${duration(recording.duration_s)}, added ${moment(recording.received_at)}`, advice && note(advice)), button("Remove", remove));
  }

  const onchange = guarded(() => call("PATCH", url, { enrolment_open: !person.enrolment_open }).then(redraw));
  const pair = () => call("PATCH", url, { enrolment_open: true }).then(() => pairingDialog(url, redraw));
  return [
    heading("Enrolment", { cohort, person, actions: link("Go to the patient", pageOf(url), enrolment.state === "ready" ? ".button.primary" : ".button") }),
    h("p.soft", "Record about 20 seconds of each exercise, with the sensor worn as it will be at home. Start once the patient is moving, and stop before they do."),
    summary(enrolment),
    enrolment.hard_to_tell_apart.map(([first, second]) => note(`${first} and ${second} look alike for this patient, and may be mixed up. Another recording of each can help.`)),
    canRecord && card("With the patient's phone", button("Pair a phone", pair),
      check("Let their phone record the enrolment", { checked: person.enrolment_open, onchange }, "Recordings appear below as they arrive. Switch this off when you have finished.")),
    h("div.columns", enrolment.activities.toSorted((a, b) => a.activity.localeCompare(b.activity)).map(exerciseCard)),
  ];
}

function summary({ state, missing, activities }) {
  if (state === "incomplete") return note(`Still to record: ${missing.join(", ")}.`, "plain");
  if (state === "pending") return note("Learning how this patient moves…", "plain");
  if (state === "failed") return note("Kinetune could not learn from these recordings. Ask your administrator to look at this enrolment.", "bad");
  const isThin = activities.some((each) => each.seconds_needed);
  return note(`Ready. Their exercises can now be recognised${isThin ? ", though longer recordings would help" : ""}.`, "good");
}

async function recordHere(cohort, url, activity, stored) {
  const live = h("div.live", h("span", "Starting the sensors…"));
  const box = dialog(`Record ${activity}`, live);
  try {
    const signal = await recordExample(cohort.sensor, (text, seconds) => fill(live, h("span", text), h("strong", seconds)), () => box.open);
    if (signal) stored(await call("POST", url, signal));
    box.close();
  } catch (error) {
    live.replaceWith(note(error.message, "bad"));
  }
}
