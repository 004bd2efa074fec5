// Four weeks at a glance, and one of them exercise by exercise.

import { get, query } from "../api.js";
import { button, card, fill, h, link, tag } from "../dom.js";
import { addDays, amount, day, dose, duration, percent, STATUSES } from "../words.js";
import { pageOf } from "./frame.js";

const sevens = (days) => Array.from({ length: Math.ceil(days.length / 7) }, (_, week) => days.slice(7 * week, 7 * week + 7));
const WEEKDAYS = [1, 2, 3, 4, 5, 6, 7].map((number) => day(`2024-01-0${number}`, { weekday: "short" }));
const statusOf = (status) => [h("span", { "aria-hidden": "true" }, STATUSES[status][0]), " ", h("span.words", STATUSES[status][1])];
const toReview = (count) => count > 0 && h("span.review", count, h("span.words", " to review"));

export function adherenceCard(url, first) {
  const [body, range] = [h("div"), h("span.soft")];
  let shown = first;
  const move = (days) => async () => {
    const end = addDays(shown.weeks.at(-1).starts_on, 6 + days);
    if (addDays(end, -6) <= first.today) draw(await get(`${url}/adherence`, { end: end < first.today ? end : first.today }));
  };
  const later = button("Later ›", move(28));

  function draw(adherence, chosen = adherence.weeks.length - 1) {
    shown = adherence;
    const weeks = sevens(adherence.days);
    const detail = h("div", weekTable(weeks[chosen], adherence.weeks[chosen]));
    const pickers = adherence.weeks.map((week, index) => {
      const text = week.share_done === null ? "Show" : percent(week.share_done);
      const pick = () => {
        pickers.forEach((each) => (each.ariaPressed = each === pickers[index]));
        fill(detail, weekTable(weeks[index], week));
      };
      return Object.assign(button(text, pick, "", `Week of ${day(week.starts_on)}: ${text}`), { ariaPressed: index === chosen });
    });
    const rows = weeks.map((days, index) => h("tr", WEEKDAYS.map((_, at) => dayCell(url, days[at], adherence.today)), h("td", pickers[index])));
    const head = h("thead", h("tr", [...WEEKDAYS, "Week"].map((name) => h("th", { scope: "col" }, name))));
    const legend = Object.entries(STATUSES).filter(([name]) => name !== "pending").map(([name, [mark, words]]) => tag(`${mark} ${words}`, name));
    later.disabled = adherence.days.at(-1).date >= adherence.today;
    fill(range, `${day(adherence.days[0].date)} to ${day(adherence.days.at(-1).date, { dateStyle: "medium" })}`);
    fill(body, h("table.calendar", head, h("tbody", rows)), h("p", legend), notices(url, adherence.days), detail);
  }
  draw(first);
  const csv = (by) => `${url}/adherence.csv${query({ by, unsure: true, start: addDays(first.today, -364) })}`;
  const exports = h("p.soft", "The last year as CSV: ", link("by day", csv("day")), " or ", link("by week", csv("week")), ".");
  return card("Adherence", [range, button("‹ Earlier", move(-28)), later], body, exports);
}

/** What makes these days' figures differ from the sum of their sessions. */
function notices(url, days) {
  const session = (text, id) => link(text, pageOf(`${url}/recordings/${id}`));
  const notice = (sentence, items) => items.length > 0 && h("div.note", sentence, h("ul", items.map((each) => h("li", each))));
  const overlaps = days.flatMap((own) =>
    own.overlaps.map((each) => [
      `${day(own.date)}: ${duration(each.seconds)} of sets count in `,
      session("one session", each.counted_in),
      " and not in ",
      session("the other", each.left_out_of),
    ]),
  );
  const failures = days.flatMap((own) => own.failed.map((id) => session(day(own.date), id)));
  return [
    notice("Some sessions were recorded at the same time, so their sets count once.", overlaps),
    notice("Kinetune could not analyse these sessions. The patient may have done more than is shown.", failures),
  ];
}

function dayCell(url, own, today) {
  if (!own) return h("td");
  const content = [day(own.date, { day: "numeric", month: own.date.endsWith("-01") ? "short" : undefined }), h("b", statusOf(own.status)), toReview(own.unsure.length)];
  const recording = own.unsure[0]?.recording ?? own.failed[0] ?? own.recordings[0];
  const opened = recording ? link(content, pageOf(`${url}/recordings/${recording}`)) : content;
  return h(`td.${own.status}${own.date === today ? ".today" : ""}`, opened);
}

function weekTable(days, week) {
  const names = [...new Set(days.flatMap((each) => each.exercises.map((own) => own.activity)))].sort();
  const title = h("h2", `Week of ${day(week.starts_on)}`);
  if (!names.length) return [title, h("p.soft", "Nothing was prescribed or done in this week.")];
  const rows = names.map((name) => {
    const own = days.map((each) => each.exercises.find((exercise) => exercise.activity === name));
    const asked = [...new Set(own.filter((each) => each?.prescription).map((each) => dose(each.prescription)))];
    const total = week.exercises.find((each) => each.activity === name);
    const heading = h("th", { scope: "row" }, name, h("small", asked.join(", then ") || "Not prescribed"));
    return h("tr", heading, h("td", total ? h("b", `${total.days_done} of ${total.days_prescribed}`) : "–"), own.map(exerciseCell));
  });
  const titles = ["Exercise", "Days done", ...days.map((each) => day(each.date, { weekday: "short", day: "numeric" }))];
  const grid = h("table.week", h("thead", h("tr", titles.map((each) => h("th", { scope: "col" }, each)))), h("tbody", rows));
  return [title, h("div.scroll", { tabindex: 0, role: "group", "aria-label": "The week, by exercise" }, grid)];
}

function exerciseCell(own) {
  if (!own) return h("td");
  const [mark, words] = STATUSES[own.status];
  const text = own.sets.length ? [h("span.unseen", words), amount(own)] : words.replace("Moved, but not", "Not");
  return h(`td.${own.status}`, h("span", { "aria-hidden": "true" }, mark), " ", text, toReview(own.unsure_sets));
}
