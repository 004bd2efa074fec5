import { call, get, getAll, query } from "../api.js";
import { button, card, check, choice, dialog, fill, guarded, h, link, note, notify, tag } from "../dom.js";
import { instrumentsOf, recordExample } from "../recorder.js";
import { duration, moment } from "../words.js";
import { heading, loadPerson, pageOf, pairingDialog, personPath, uploadDialog } from "./frame.js";

const KINDS = { repeated: "Repeated", held: "Held", continuous: "Continuous" };

export async function enrolmentPage({ redraw, redrawIn }, cohortId, id) {
  const url = personPath(cohortId, id);
  const [[cohort, person], enrolment, recordings] = await Promise.all([
    loadPerson(cohortId, id),
    get(`${url}/enrolment`),
    getAll(`${url}/recordings`, { purpose: "support" }),
  ]);
  // An incomplete enrolment is checked too, and its readings arrive a moment after each recording.
  const awaitsReadings = !enrolment.readings.length && enrolment.activities.some((each) => each.recordings);
  if (enrolment.state === "pending") redrawIn(0.4);
  else if (enrolment.state === "incomplete" && awaitsReadings) redrawIn(1);
  else if (person.enrolment_open) redrawIn(3);
  const canRecord = instrumentsOf(cohort.sensor) !== null;

  function exerciseCard(exercise) {
    const { activity } = exercise;
    const purpose = { purpose: "support", activity };
    const stored = (made) => (made.warnings.forEach((each) => notify(each.detail, "warn")), redraw());
    const own = recordings.filter((each) => each.activity === activity);
    return card(activity, stateOf(exercise, enrolment), kindRow(url, exercise, enrolment, redraw), h("ul.list", own.map(recordingItem)), h("div.row",
      button("Upload a file", () => uploadDialog(`Upload ${activity}`, url, purpose, stored), "", `Upload a file of ${activity}`),
      canRecord && button("Record here", () => recordHere(cohort, `${url}/recordings${query(purpose)}`, activity, stored), "", `Record ${activity} here`)));
  }

  function recordingItem(recording) {
    const doubt = enrolment.doubtful.find((each) => each.recording === recording.id);
    const reading = enrolment.readings.find((each) => each.recording === recording.id);
    const remove = () =>
      dialog("Remove this recording?", h("p", `It is no longer used to recognise ${recording.activity}.`), "Remove", () => call("DELETE", `${url}/recordings/${recording.id}`).then(redraw));
    const advice = doubt && (doubt.like ? `This looks like ${doubt.like}. If it is, remove it.` : "There is hardly any movement in this. Unless it is a hold, record it again.");
    return h("li", h("div", reading && h("b", reading.description), h("small", `${duration(recording.duration_s)}, added ${moment(recording.received_at)}`), advice && note(advice)), button("Remove", remove));
  }

  const onchange = guarded(() => call("PATCH", url, { enrolment_open: !person.enrolment_open }).then(redraw));
  const pair = () => call("PATCH", url, { enrolment_open: true }).then(() => pairingDialog(url, redraw));
  return [
    heading("Enrolment", { cohort, person, actions: link("Go to the patient", pageOf(url), enrolment.state === "ready" ? ".button.primary" : ".button") }),
    h("p.soft", "Record about 20 seconds of each exercise, with the sensor worn as it will be at home. Show several whole repetitions. For a hold, include getting into it and out of it."),
    summary(enrolment),
    enrolment.hard_to_tell_apart.map(([first, second]) => note(`${first} and ${second} look alike for this patient, and may be mixed up. Another recording of each can help.`)),
    enrolment.near_twins.map(([own, twin]) => note(`${own} is very like ${twin}, which this patient is not enrolled on. If they do ${twin}, it may be taken for ${own}.`)),
    canRecord && card("With the patient's phone", button("Pair a phone", pair),
      check("Let their phone record the enrolment", { checked: person.enrolment_open, onchange }, "Recordings appear below as they arrive. Switch this off when you have finished.")),
    h("div.columns", enrolment.activities.toSorted((a, b) => a.activity.localeCompare(b.activity)).map(exerciseCard)),
  ];
}

function stateOf({ activity, seconds_needed, windows }, { readings, doubtful, unusable }) {
  if (!windows) return tag("Not recorded yet");
  if (unusable.includes(activity)) return tag("Not usable yet", "bad");
  if (seconds_needed) return tag(`Needs ${Math.ceil(seconds_needed)} s more`, "warn");
  if (!readings.length) return tag("Not checked yet");
  const isDoubted = ({ recording }) => doubtful.some((each) => each.recording === recording && each.like);
  if (readings.some((each) => each.activity === activity && isDoubted(each))) return tag("Check the recordings", "warn");
  return tag("✓ Enough", "good");
}

function kindRow(url, { activity, kind, kind_set_by_clinician }, { unusable }, redraw) {
  const options = [["", "As found in the recordings"], ...Object.entries(KINDS)];
  const fields = () => [
    choice("Kind of exercise", "kind", options, kind_set_by_clinician ? kind : ""),
    h("p.soft", "A repeated exercise is counted. A held one, such as a plank, and a continuous one, such as walking, are timed."),
  ];
  const save = (data) => call("PATCH", `${url}/enrolment`, { kinds: { [activity]: data.get("kind") || null } }).then(redraw);
  const change = () => dialog(`What kind of exercise is ${activity}?`, fields(), "Save", save);
  const source = kind_set_by_clinician ? "set by a clinician" : "found in the recordings";
  // A still recording reads as a hold, but may as well be rest.
  const isKnown = kind_set_by_clinician || (kind && !unusable.includes(activity));
  return h("div.head", h("span.soft", isKnown ? `${KINDS[kind]}, ${source}` : "Kind not known yet"), button("Change kind", change, "", `Change the kind of ${activity}`));
}

function summary({ state, detail, missing, unusable, activities }) {
  if (unusable.length) return note(detail);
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
