import { call } from "../api.js";
import { button, card, choice, dialog, field, h, table } from "../dom.js";
import { day, dose } from "../words.js";

export function prescriptionsCard(url, all, exercises, today, redraw) {
  const edit = (old) => {
    const number = (label, name, value, max) => field(label, { type: "number", name, value, min: 1, max, required: true });
    const fields = [
      choice("Exercise", "activity", old ? [old.activity] : exercises),
      h("div.pair", number("Sets", "sets", old?.sets ?? 3, 100), number("Days a week", "days", old?.days_per_week ?? 5, 7)),
      h("div.pair", number("In each set", "each", old?.repetitions ?? old?.seconds ?? 10, 10000),
        choice("Counted in", "measure", ["repetitions", "seconds"], old?.seconds ? "seconds" : "repetitions")),
      field("From", { type: "date", name: "starts_on", value: today, min: old && today, required: true }, "Earlier days keep what applied then."),
    ];
    dialog(old ? "Change the prescription" : "Prescribe an exercise", fields, "Save", (data) => {
      const { activity, sets, days, each, measure, starts_on } = Object.fromEntries(data);
      const body = { activity, sets: +sets, days_per_week: +days, [measure]: +each, starts_on };
      return call("POST", `${url}/prescriptions`, body).then(redraw);
    });
  };
  const stop = (own) =>
    dialog(`Stop ${own.activity}?`, h("p", "It is no longer due from today. Past weeks stay as they are."), "Stop it", () =>
      call("DELETE", `${url}/prescriptions/${own.id}`).then(redraw));
  const rows = all.filter((each) => (each.ends_on ?? today) >= today).map((each) => [
    each.activity,
    [`${dose(each)}, ${each.days_per_week} days a week`, each.starts_on > today && ` from ${day(each.starts_on)}`, each.ends_on && ` until ${day(each.ends_on)}`],
    h("div.row", button("Change", () => edit(each), "", `Change ${each.activity}`), button("Stop", () => stop(each), "", `Stop ${each.activity}`)),
  ]);
  return card("Prescriptions", button("Prescribe", () => edit()), table(["Exercise", "Dose", ""], rows, "Nothing is prescribed."));
}
