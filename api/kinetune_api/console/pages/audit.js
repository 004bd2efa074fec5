import { get } from "../api.js";
import { field, fill, form, h, paged, table } from "../dom.js";
import { moment } from "../words.js";
import { heading } from "./frame.js";

export async function auditPage() {
  const list = h("div");
  const row = (each) => [
    moment(each.at),
    `${each.owner ?? "Unnamed"} (${each.role})`,
    each.action.replaceAll("_", " "),
    [each.person, each.cohort].filter(Boolean).join(" in ") || "–",
  ];
  const draw = (items) => table(["When", "Who", "What", "Whose"], items.map(row), "Nothing matches.");
  async function load(filter = {}) {
    const page = (cursor) => get("/v1/audit", { ...filter, cursor });
    fill(list, paged(await page(), page, draw, "Show earlier"));
  }
  await load();
  const fields = h("div.pair", field("Cohort", { name: "cohort" }), field("Patient", { name: "person" }));
  return [heading("Audit log"), h("section.card", form(fields, h("button", "Filter"), (data) => load(Object.fromEntries(data))), list)];
}
