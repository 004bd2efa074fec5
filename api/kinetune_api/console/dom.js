// Building pages. Text only ever becomes text nodes, never markup.

/** An element. `tag` may carry classes, as in "p.note.good". Properties that begin with "on" are listeners. */
export function h(tag, ...parts) {
  const [name, ...classes] = tag.split(".");
  const element = document.createElement(name);
  if (classes.length) element.className = classes.join(" ");
  const properties = parts[0]?.constructor === Object ? parts.shift() : {};
  for (const [key, value] of Object.entries(properties)) {
    if (key.startsWith("on")) element.addEventListener(key.slice(2), value);
    else if (key === "style") Object.assign(element.style, value);
    else if (value !== false && value != null) element.setAttribute(key, value === true ? "" : value);
  }
  return fill(element, parts);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
  return element;
}

export const note = (text, tone = "warn") => h(`p.note.${tone}`, { role: tone === "bad" && "alert" }, text);
export const tag = (text, tone = "plain") => h(`span.tag.${tone}`, text);
export const link = (text, href, kind = "") => h(`a${kind}`, { href }, text);
export const empty = (text) => h("p.empty", text);
export const loading = () => h("p.loading", { role: "status" }, "Loading…");
export const card = (title, actions, ...body) =>
  h("section.card", h("div.head", h("h2", title), h("div.row", actions)), body);

export function notify(text, tone = "good") {
  const notice = note(text, tone);
  document.getElementById("notices").replaceChildren(notice);
  setTimeout(() => notice.remove(), tone === "bad" ? 10000 : 5000);
}

/** Runs `action` once at a time, and reports what it throws. */
export function guarded(action, report = (error) => notify(error.message, "bad")) {
  return async (event) => {
    event.preventDefault();
    const control = event.submitter ?? event.currentTarget;
    if (control.ariaBusy) return;
    control.ariaBusy = "true";
    await Promise.resolve().then(action).catch(report);
    control.ariaBusy = null;
  };
}

export const button = (text, action, kind = "", label = "") =>
  h(`button${kind}`, { type: "button", onclick: guarded(action), "aria-label": label || null }, text);

/** Each row's first cell is its heading. On a narrow screen, rows become stacked cards. */
export function table(titles, rows, whenEmpty) {
  if (!rows.length) return empty(whenEmpty);
  const cell = (content, index) =>
    index ? h("td", { "data-title": titles[index] || null }, content) : h("th", { scope: "row" }, content);
  const head = titles.map((title) => h("th", { scope: "col" }, title || h("span.unseen", "Actions")));
  return h("div.scroll", h("table.stack", h("thead", h("tr", head)), h("tbody", rows.map((row) => h("tr", row.map(cell))))));
}

/** A list that grows by pages. `load` gets a cursor and gives the next page; `draw` gets all the items so far. */
export function paged(first, load, draw, more = "Show more") {
  const element = h("div");
  function show(page, items) {
    const next = () => load(page.next).then((later) => show(later, [...items, ...later.items]));
    fill(element, draw(items), page.next && button(more, next));
  }
  show(first, first.items);
  return element;
}

export const field = (label, properties, hint) => h("label", label, hint && h("small", hint), h("input", properties));
export const check = (label, properties, hint) =>
  h("label.check", h("input", { type: "checkbox", ...properties }), label, hint && h("small", hint));
export function choice(label, name, options, chosen) {
  const items = options.map((each) => (Array.isArray(each) ? each : [each, each]));
  const list = items.map(([value, text]) => h("option", { value, selected: value === chosen }, text));
  return h("label", label, h("select", { name, "aria-label": label }, list));
}

/** A form whose errors show in place. `submit` gets its FormData. */
export function form(fields, buttons, submit) {
  const trouble = h("div");
  const onsubmit = guarded(
    () => (fill(trouble), submit(new FormData(element))),
    (error) => fill(trouble, note(error.message, "bad")),
  );
  const element = h("form", { onsubmit }, fields, trouble, h("div.row", buttons));
  return element;
}

/** A modal form. Without `submit`, it only shows something. */
export function dialog(title, fields, action, submit) {
  const close = h("button", { type: "button", onclick: () => box.close() }, submit ? "Cancel" : "Close");
  const body = form(fields, [close, submit && h("button.primary", action)], async (data) => {
    await submit(data);
    box.close();
  });
  const box = h("dialog", { "aria-label": title, onclose: () => box.remove() }, h("h2", title), body);
  document.body.append(box);
  box.showModal();
  return box;
}

export const sleep = (seconds) => new Promise((resolve) => setTimeout(resolve, 1000 * seconds));
