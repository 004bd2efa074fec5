import { field, form, h, note } from "../dom.js";

export function signInPage(signIn, trouble) {
  const token = field("Token", { type: "password", name: "token", required: true, autofocus: true, autocomplete: "current-password" });
  return h("div.narrow", h("section.card", [
    h("h1", { tabindex: -1 }, "Sign in"),
    trouble && note(trouble),
    h("p.soft", "Paste the token that your clinic's administrator gave you."),
    form(token, h("button.primary", "Sign in"), (data) => signIn(data.get("token"))),
  ]), h("p.soft", "The first time, whoever runs Kinetune gets a link with ", h("code", "kinetune sign-in"), "."));
}
