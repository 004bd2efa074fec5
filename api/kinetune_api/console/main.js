// The console's shell: signing in, and showing the page that the address names.

import { call, credentials, get } from "./api.js";
import { button, fill, h, link, loading, note } from "./dom.js";
import { auditPage } from "./pages/audit.js";
import { cohortsPage } from "./pages/cohorts.js";
import { enrolmentPage } from "./pages/enrolment.js";
import { modelsPage } from "./pages/models.js";
import { patientPage } from "./pages/patient.js";
import { patientsPage } from "./pages/patients.js";
import { sessionPage } from "./pages/session.js";
import { signInPage } from "./pages/sign_in.js";
import { tokensPage } from "./pages/tokens.js";

const ROUTES = [
  [/^$/, cohortsPage],
  [/^tokens$/, tokensPage],
  [/^audit$/, auditPage],
  [/^cohorts\/([^/]+)$/, patientsPage],
  [/^cohorts\/([^/]+)\/models$/, modelsPage],
  [/^cohorts\/([^/]+)\/people\/([^/]+)$/, patientPage],
  [/^cohorts\/([^/]+)\/people\/([^/]+)\/enrolment$/, enrolmentPage],
  [/^cohorts\/([^/]+)\/people\/([^/]+)\/recordings\/([^/]+)$/, sessionPage],
];
const main = document.querySelector("main");
let user = null;
let turn = 0;

function setUser(signedIn) {
  user = signedIn;
  credentials["X-CSRF-Token"] = user?.csrf_token ?? "";
  const signOut = () => call("DELETE", "/v1/sign-in").then(() => (setUser(null), show()));
  const forOps = user?.role === "ops" && [link("Tokens", "#/tokens"), link("Audit log", "#/audit")];
  fill(document.querySelector(".bar nav"), user && [link("Cohorts", "#/"), forOps, button("Sign out", signOut)]);
}

async function signIn(token) {
  setUser(await call("POST", "/v1/sign-in", { token }));
  await show();
}

/** Draws the page. `again` redraws it in place, and keeps the keyboard where it was. */
async function show({ again = false, trouble = null } = {}) {
  const mine = ++turn;
  const address = location.hash.replace(/^#\/?/, "");
  const [pattern, page] = ROUTES.find(([each]) => each.test(address)) ?? [];
  const context = {
    isOps: user?.role === "ops",
    redraw: () => show({ again: true }),
    /** Redraws shortly, unless that would close a list or take the text from under someone's fingers. */
    redrawIn: (seconds) =>
      setTimeout(() => {
        const isBusy = document.querySelector("dialog") || document.activeElement.matches("select, textarea, input");
        if (mine === turn) isBusy ? context.redrawIn(seconds) : context.redraw();
      }, 1000 * seconds),
  };
  if (!again) {
    document.querySelectorAll("dialog").forEach((each) => each.close());
    fill(main, loading());
  }
  let content;
  try {
    if (user && !page) throw new Error("There is no such page.");
    content = user ? await page(context, ...address.match(pattern).slice(1).map(decodeURIComponent)) : signInPage(signIn, trouble);
  } catch (error) {
    const actions = h("div.row", button("Try again", () => show()), link("All cohorts", "#/", ".button"));
    content = [h("h1", { tabindex: -1 }, "This page could not be shown"), note(error.message, "bad"), actions];
  }
  if (mine !== turn) return;
  const controls = () => [...main.querySelectorAll("a, button, input, select")];
  const place = controls().indexOf(document.activeElement);
  fill(main, content);
  document.title = `${main.querySelector("h1").textContent} · Kinetune`;
  (again ? controls()[place] : main.querySelector("[autofocus]") ?? main.querySelector("h1"))?.focus({ preventScroll: again });
}

async function start() {
  const [, code] = location.hash.match(/^#code=(.+)/) ?? [];
  if (code) {
    history.replaceState(null, "", "#/");
    return signIn(code).catch(() => show({ trouble: "That sign-in link has been used, or has expired." }));
  }
  if (!user) setUser(await get("/v1/sign-in").catch(() => null));
  return show();
}

addEventListener("hashchange", start);
addEventListener("signed-out", () => user && (setUser(null), show({ trouble: "You have been signed out. Sign in to go on." })));
start();
