import { call, get, getAll } from "../api.js";
import { button, check, choice, dialog, field, h, paged, table } from "../dom.js";
import { moment } from "../words.js";
import { heading } from "./frame.js";

const ROLES = [["clinician", "Clinician"], ["ops", "Ops: everything"], ["metrics", "Metrics alone"]];
const LIFETIMES = [[90, "In 90 days"], [365, "In a year"], [1, "In a day"], [0, "Never"]];

export async function tokensPage({ redraw }) {
  const load = (cursor) => get("/v1/tokens", { active: true, cursor });
  const [first, cohorts] = await Promise.all([load(), getAll("/v1/cohorts")]);
  const revoke = (token) =>
    dialog("Revoke this token?", h("p", "It stops working at once, with every sign-in that was made with it."), "Revoke", () => call("DELETE", `/v1/tokens/${token.id}`).then(redraw));
  const row = (each) => [
    each.owner ?? "Unnamed",
    `${each.role}${each.kind === "cookie" ? ", signed in" : ""}`,
    each.person ? `${each.person} in ${each.cohort}` : each.cohorts?.join(", ") ?? (each.role === "ops" ? "Everything" : "Metrics"),
    moment(each.created_at),
    each.expires_at ? moment(each.expires_at) : "Never",
    h("div.row", button("Revoke", () => revoke(each), ".danger", `Revoke the token of ${each.owner ?? "no name"}`)),
  ];
  const draw = (items) => table(["Holder", "Role", "Reaches", "Made", "Expires", ""], items.map(row), "There are no tokens.");
  const actions = button("New token", () => newToken(cohorts, redraw), ".primary");
  return [heading("Tokens", { actions }), h("section.card", paged(first, load, draw))];
}

function newToken(cohorts, redraw) {
  const reach = h("fieldset", h("legend", "Cohorts"), cohorts.map(({ id }) => check(id, { name: "cohorts", value: id })));
  const role = choice("Role", "role", ROLES);
  role.addEventListener("change", ({ target }) => (reach.hidden = reach.disabled = target.value !== "clinician"));
  const fields = [field("Holder", { name: "owner", required: true }, "The audit log shows this name."), role, reach, choice("Expires", "days", LIFETIMES)];
  dialog("New token", fields, "Create", async (data) => {
    const scope = data.get("role") === "clinician" && { cohorts: data.getAll("cohorts") };
    const { token } = await call("POST", "/v1/tokens", { role: data.get("role"), owner: data.get("owner"), expires_in_s: 86400 * data.get("days") || null, ...scope });
    dialog("Copy the token now", field("Token", { value: token, readonly: true }, "It is not shown again.")).addEventListener("close", redraw);
  });
}
