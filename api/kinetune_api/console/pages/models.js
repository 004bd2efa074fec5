import { call, get, getAll } from "../api.js";
import { button, card, choice, dialog, empty, fill, h, note, table, tag } from "../dom.js";
import { moment, percent } from "../words.js";
import { cohortPath, heading } from "./frame.js";

const PROMOTIONS = [["if_better", "If it beats the live version"], ["always", "Always"], ["never", "Never"]];
const TONES = { succeeded: "good", failed: "bad", running: "warn" };
const isActive = (job) => ["queued", "running"].includes(job.state);

export async function modelsPage({ redraw, redrawIn }, id) {
  const url = cohortPath(id);
  const [cohort, versions, trainings] = await Promise.all([get(url), getAll(`${url}/models`), getAll(`${url}/trainings`)]);
  if (trainings.some(isActive)) redrawIn(1);
  versions.reverse();

  const makeLive = (version, verb) =>
    dialog(`${verb} version ${version}?`, h("p", "Each patient's present model answers until their new one is built."), "Make it live", () =>
      call("PUT", `${url}/aliases/live`, { version }).then(redraw));
  const rows = versions.map((each) => {
    const verb = each.version < cohort.live_version ? "Roll back to" : "Promote";
    return [
      [`Version ${each.version} `, each.live && tag("Live", "good"), each.withdrawn && tag("Withdrawn", "bad")],
      each.method,
      [each.people || "Support alone", each.erased_people > 0 && ` (${each.erased_people} since erased)`],
      each.scores ? `${percent(each.scores.accuracy, 1)} on ${each.scores.people} (${each.scores.basis})` : "–",
      moment(each.created_at),
      !each.live && !each.withdrawn && h("div.row", button(verb.replace(" to", ""), () => makeLive(each.version, verb), "", `${verb} version ${each.version}`)),
    ];
  });
  const jobs = trainings.slice(-5).reverse().map((job) => [
    moment(job.created_at),
    tag(job.state, TONES[job.state]),
    isActive(job) ? [h("progress", { value: job.progress, "aria-label": "Progress" }), " ", percent(job.progress)] : job.error ?? (job.result ? `Version ${job.result.version}. ${job.result.reason}` : "–"),
    isActive(job) && h("div.row", button("Cancel", () => call("POST", `/v1/jobs/${job.id}/cancellation`).then(redraw), "", "Cancel this training")),
  ]);
  return [
    heading("Models", { cohort, actions: button("Train a new version", () => trainingDialog(url, redraw), ".primary") }),
    cohort.live_version === 0 && note("Version 0 is live. It works from each patient's own enrolment; a trained version is more accurate.", "plain"),
    card("Versions", null, table(["Version", "Method", "Trained on", "Accuracy on unseen people", "Made", ""], rows)),
    card("Trainings", null, table(["Started", "State", "Outcome", ""], jobs, "Nothing has been trained yet.")),
    comparison(versions.filter((each) => each.scores)),
  ];
}

async function trainingDialog(url, redraw) {
  const { schemas } = (await get("/openapi.json")).components;
  const methods = [["", "The default for this sensor"], ...schemas.TrainingRequest.properties.method.examples];
  dialog("Train a new version", [choice("Method", "method", methods), choice("Make it live", "promote", PROMOTIONS)], "Start training", (data) =>
    call("POST", `${url}/trainings`, { method: data.get("method") || null, promote: data.get("promote") }).then(redraw));
}

function comparison(scored) {
  const side = (label, first) => {
    const grid = h("div.scroll", matrix(first.scores));
    const picker = choice(label, label, scored.map((each) => [each.version, `Version ${each.version} (${each.method}), ${percent(each.scores.accuracy, 1)}`]), first.version);
    picker.addEventListener("change", ({ target }) => fill(grid, matrix(scored[target.selectedIndex].scores)));
    return h("div", picker, grid);
  };
  if (!scored.length) return card("Compare", null, empty("Trained versions can be compared here."));
  const live = scored.find((each) => each.live) ?? scored[0];
  const other = scored.find((each) => each !== live);
  return card("Compare", null, h("p.soft", "Each row is what was done, and shows in % what it was taken for."), h("div.columns", side("One version", live), other && side("Another", other)));
}

function matrix({ activities, confusion }) {
  const rows = confusion.map((counts, row) => {
    const total = counts.reduce((sum, each) => sum + each, 0) || 1;
    const cells = counts.map((count, column) => h(`td${row === column ? ".hit" : count / total >= 0.05 ? ".miss" : ""}`, count ? Math.round((100 * count) / total) : "·"));
    return h("tr", h("th", { scope: "row" }, `${row + 1}. ${activities[row]}`), cells);
  });
  return h("table.matrix", h("thead", h("tr", h("td"), activities.map((name, index) => h("th", { scope: "col", "aria-label": name }, index + 1)))), h("tbody", rows));
}
