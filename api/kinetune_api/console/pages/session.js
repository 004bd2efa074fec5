import { call, get, getAll } from "../api.js";
import { button, card, choice, dialog, field, h, note, notify, table, tag } from "../dom.js";
import { clock, duration, fromClock, moment, percent, plural } from "../words.js";
import { heading, loadPerson, pageOf, personPath } from "./frame.js";
import { Plot } from "./plot.js";

const WARNINGS = {
  clipped: "The movement was too strong for the sensor in places, so some sets may be missed.",
  patchy: "So much of the signal is missing that sets may be lost or counted short. Ask the patient to keep the screen on, and check the sensor's connection.",
  turned_over: "The sensor seems to have been worn the other way up, or the file came from another kind of phone than was said.",
};
const UNDATED = {
  missing: "This session came without a date.",
  implausible: "This session's date cannot be right: the device's clock was probably not set.",
  ambiguous: "This session's date could be read with the day or the month first.",
};

const nameOf = ({ activity, repetitions }) => (repetitions === null ? activity : `${activity} × ${repetitions}`);
const timesOf = ({ start_s, end_s }) => `${clock(start_s)} to ${clock(end_s)}`;
const countOf = ({ repetitions, start_s, end_s }) => repetitions ?? `None counted (${duration(end_s - start_s)})`;
const labelOf = (verb, { activity, start_s }) => `${verb} ${activity} at ${clock(start_s)}`;

export async function sessionPage({ redraw, redrawIn }, cohortId, personId, id) {
  const url = `${personPath(cohortId, personId)}/recordings/${encodeURIComponent(id)}`;
  const [[cohort, person], session, analysis, corrections] = await Promise.all([
    loadPerson(cohortId, personId),
    get(url),
    get(`${url}/analysis`, { windows: false }),
    getAll(`${url}/corrections`),
  ]);
  if (analysis.state === "pending") redrawIn(analysis.detail.includes("enrolled") ? 30 : 1);
  const correct = (stretch) => correctionDialog(url, cohort, stretch, redraw);
  const spans = [
    ...analysis.unknown.map((each) => ({ ...each, kind: ".unknown" })),
    ...analysis.unsure.map((each) => ({ ...each, kind: ".unsure", text: `? ${nameOf(each)}` })),
    ...analysis.bouts.map((each) => ({ ...each, kind: "", text: nameOf(each) })),
  ];
  const plot = new Plot(url, session.duration_s, spans, correct);

  const learn = ({ activity, start_s, end_s }) =>
    call("POST", `${url}/support`, { activity, start_s, end_s }).then(() => notify(`This set now helps to recognise ${activity}.`));
  const zoom = ({ start_s, end_s }) => plot.show(start_s - 3, end_s + 3).then(() => plot.element.scrollIntoView({ block: "nearest" }));
  const rows = analysis.bouts.map((each) => {
    const named = (verb) => labelOf(verb, each);
    return [
      [each.activity, " ", each.correction && tag("Corrected")],
      timesOf(each),
      countOf(each),
      each.tempo_s ? `${each.tempo_s.toFixed(1)} s each` : "–",
      h("div.row", button("Show", () => zoom(each), "", named("Show")), button("Correct", () => correct(each), "", named("Correct")),
        !session.signal_removed && button("Add to enrolment", () => learn(each), "", named("Add to enrolment:"))),
    ];
  });
  const unknown_s = analysis.unknown.reduce((total, each) => total + each.end_s - each.start_s, 0);
  const mayGainSets = analysis.state === "pending" || analysis.unsure.length > 0;
  const whenEmpty = mayGainSets ? "No sets yet." : unknown_s ? "There was movement, but none of it was recognised." : "There was no exercise in this session.";
  const lost = analysis.missing_s >= 1 ? `${duration(analysis.missing_s)} missing` : session.gaps.length && plural(session.gaps.length, "gap");
  const again = () => call("POST", `${url}/analysis`).then(redraw);
  const remove = () =>
    dialog("Delete this session?", h("p", "Its signal and its sets are deleted, and cannot be brought back."), "Delete", () =>
      call("DELETE", url).then(() => (location.hash = pageOf(personPath(cohortId, personId)))));
  return [
    heading(session.started_at ? moment(session.started_at, person.time_zone) : "Session without a date", {
      cohort, person, actions: [!session.signal_removed && button("Analyse again", again), button("Delete", remove, ".danger")],
    }),
    h("p.soft", [duration(session.duration_s), plural(rows.length, "set"), analysis.unsure.length && `${analysis.unsure.length} to review`, unknown_s && `${duration(unknown_s)} of other movement`, lost].filter(Boolean).join(" · ")),
    !session.started_at && note([UNDATED[session.date_status], " It counts on no day until it has one. ", button("Give it a date", () => dateDialog(url, redraw))]),
    analysis.state === "pending" && note(analysis.detail, "plain"),
    analysis.state === "failed" && note("This session could not be analysed. Try again, or ask your administrator.", "bad"),
    analysis.warnings.map((each) => note(WARNINGS[each.code])),
    card("Signal", plot.controls, plot.element, h("p.soft", "Shaded stretches are sets, dashed ones await review, and striped ones are movement that was not recognised. Drag across the signal to correct a stretch.")),
    analysis.unsure.length > 0 && reviewCard(url, analysis.unsure, { zoom, correct, redraw }),
    card("Sets", button("Add a missed set", () => correct(analysis.unknown[0] ?? { start_s: 0, end_s: session.duration_s })), table(["Exercise", "When", "Repetitions", "Tempo", ""], rows, whenEmpty)),
    corrections.length > 0 && correctionsCard(url, corrections, redraw),
  ];
}

function reviewCard(url, unsure, { zoom, correct, redraw }) {
  const rows = unsure.map((each) => {
    const { activity, start_s, end_s, repetitions } = each;
    const decide = (verdict) => call("POST", `${url}/corrections`, { start_s, end_s, ...verdict }).then(redraw);
    const actions = h("div.row",
      button("Show", () => zoom(each), "", labelOf("Show", each)),
      button("Confirm", () => decide({ activity, repetitions }), ".primary", labelOf("Confirm", each)),
      button("Dismiss", () => decide({ activity: null }), "", labelOf("Dismiss", each)),
      button("Correct", () => correct(each), "", labelOf("Correct", each)));
    return [activity, timesOf(each), countOf(each), percent(each.confidence), actions];
  });
  const advice = h("p.soft", "These earn nothing until you confirm them. Your answer also helps with this patient's later sessions.");
  return card("Awaiting review", null, advice, table(["May be", "When", "Repetitions", "Confidence", ""], rows));
}

function correctionDialog(url, cohort, { activity, start_s, end_s, repetitions }, redraw) {
  const time = (label, name, seconds) => field(label, { name, value: clock(seconds, 1), required: true, pattern: "[0-9:.,]+", title: "Minutes and seconds, as in 1:05" });
  const fields = [
    choice("Exercise", "activity", [...cohort.activities, ["", "Not an exercise"]], activity),
    h("div.pair", time("From", "start", start_s), time("To", "end", end_s)),
    field("Repetitions", { type: "number", name: "repetitions", min: 0, value: repetitions }, "Leave this empty to have them counted. A hold or a walk needs no count."),
  ];
  dialog("What was done here?", fields, "Save", (data) => {
    // A time that was not touched keeps its exact value.
    const seconds = (name, was) => (data.get(name) === clock(was, 1) ? was : fromClock(data.get(name)));
    const body = { activity: data.get("activity") || null, start_s: seconds("start", start_s), end_s: seconds("end", end_s) };
    if (data.get("repetitions")) body.repetitions = Number(data.get("repetitions"));
    return call("POST", `${url}/corrections`, body).then(redraw);
  });
}

function dateDialog(url, redraw) {
  const when = field("Date and time", { type: "datetime-local", name: "when", required: true }, "In the patient's time zone.");
  dialog("When was it recorded?", when, "Save", (data) => call("PATCH", url, { started_at: data.get("when") }).then(redraw));
}

function correctionsCard(url, corrections, redraw) {
  const rows = corrections.map((each) => [
    each.activity ? nameOf(each) : "Not an exercise",
    timesOf(each),
    [each.author, moment(each.created_at)].filter(Boolean).join(", "),
    h("div.row", button("Undo", () => call("DELETE", `${url}/corrections/${each.id}`).then(redraw))),
  ]);
  return card("Corrections", null, table(["Changed to", "When", "Made", ""], rows));
}
