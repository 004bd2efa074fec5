import { get } from "../api.js";
import { button, field, fill, form, h, table } from "../dom.js";
import { moment } from "../words.js";
import { heading } from "./frame.js";

export async function auditPage() {
  const list = h("div");
  async function load(filter = {}, cursor = null, earlier = []) {
    const page = await get("/v1/audit", { ...filter, cursor });
    const items = [...earlier, ...page.items];
    const rows = items.map((each) => [
      moment(each.at),
      `${each.owner ?? "Unnamed"} (${each.role})`,
      each.action.replaceAll("_", " "),
      [each.person, each.cohort].filter(Boolean).join(" in ") || "–",
    ]);
    fill(list, table(["When", "Who", "What", "Whose"], rows, "Nothing matches."), page.next && button("Show earlier", () => load(filter, page.next, items)));
  }
  await load();
  const fields = h("div.pair", field("Cohort", { name: "cohort" }), field("Patient", { name: "person" }));
  return [heading("Audit log"), h("section.card", form(fields, h("button", "Filter"), (data) => load(Object.fromEntries(data))), list)];
}
