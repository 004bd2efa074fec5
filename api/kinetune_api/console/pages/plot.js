// A signal, with its sets marked on it. Dragging across it chooses a stretch.

import { get } from "../api.js";
import { button, empty, fill, h, loading } from "../dom.js";
import { clock } from "../words.js";

const COLOURS = ["#0b6b6b", "#c2571a", "#3457a8"];
const NARROWEST_S = 10;

export class Plot {
  #area = h("div.plot", { role: "img", "aria-label": "The signal. Its sets are listed in the table below." }, loading());
  #ticks = h("div.ticks");
  element = h("div", this.#area, this.#ticks);
  controls = [
    button("‹", () => this.#move(-0.5, 1), "", "Earlier"),
    button("−", () => this.#move(0, 3), "", "Zoom out"),
    button("+", () => this.#move(0, 1 / 3), "", "Zoom in"),
    button("›", () => this.#move(0.5, 1), "", "Later"),
    button("All", () => this.show(0, this.length), "", "Show the whole session"),
  ];

  /** `spans` have `start_s`, `end_s`, a `kind` that is added to their classes, and perhaps a `text`. */
  constructor(url, length, spans, chosen) {
    Object.assign(this, { url, length, spans });
    this.#area.addEventListener("pointerdown", (event) => this.#drag(event, chosen));
    this.show(0, length);
  }

  async show(from, until) {
    const width = Math.min(this.length, Math.max(until - from, NARROWEST_S));
    const start_s = Math.min(Math.max(0, (from + until - width) / 2), this.length - width);
    const view = (this.view = { start_s, end_s: start_s + width });
    const lines = await get(`${this.url}/outline`, view).then(curves, (error) => empty(error.code === "too_short" ? "Nothing was recorded here." : error.message));
    if (view !== this.view) return;
    const within = this.spans.filter((each) => each.end_s > view.start_s && each.start_s < view.end_s);
    fill(this.#area, within.map((each) => this.#span(each, each.kind)), lines);
    fill(this.#ticks, [0, 1, 2, 3, 4].map((quarter) => h("span", clock(start_s + (width * quarter) / 4))));
  }

  #span({ start_s, end_s, text }, kind) {
    const share = (seconds) => Math.min(1, Math.max(0, (seconds - this.view.start_s) / (this.view.end_s - this.view.start_s)));
    const width = share(end_s) - share(start_s);
    const style = { left: `${100 * share(start_s)}%`, width: `${100 * width}%`, paddingInline: width < 0.03 ? 0 : "" };
    return h(`div.span${kind}`, { style, title: text }, width >= 0.03 && text);
  }

  #move(by, zoom) {
    const width = this.view.end_s - this.view.start_s;
    const middle = this.view.start_s + width * (0.5 + by);
    return this.show(middle - (zoom * width) / 2, middle + (zoom * width) / 2);
  }

  #drag(down, chosen) {
    const { left, width } = this.#area.getBoundingClientRect();
    const at = (event) => this.view.start_s + Math.min(1, Math.max(0, (event.clientX - left) / width)) * (this.view.end_s - this.view.start_s);
    const between = (event) => ({ start_s: Math.min(at(down), at(event)), end_s: Math.max(at(down), at(event)) });
    const dragging = new AbortController();
    const listen = (name, listener) => addEventListener(name, listener, { signal: dragging.signal });
    let mark = this.#area.appendChild(h("div"));
    listen("pointermove", (event) => mark.replaceWith((mark = this.#span(between(event), ".chosen"))));
    listen("pointercancel", () => (dragging.abort(), mark.remove()));
    listen("pointerup", (event) => {
      dragging.abort();
      mark.remove();
      if (Math.abs(event.clientX - down.clientX) > 5) chosen(between(event));
    });
  }
}

/** Each channel is a band from its lowest to its highest values, broken at gaps. */
function curves({ low, high }) {
  const element = (name, attributes) => {
    const made = document.createElementNS("http://www.w3.org/2000/svg", name);
    Object.entries(attributes).forEach(([key, value]) => made.setAttribute(key, value));
    return made;
  };
  const [least, most] = [Math.min(...low.flat().filter(Number.isFinite)), Math.max(...high.flat().filter(Number.isFinite))];
  const runs = [];
  low.forEach((row, at) => row && (low[at - 1] ? runs.at(-1).push(at) : runs.push([at])));
  const band = (run, channel) =>
    `M${[...run.map((at) => `${at + 0.5} ${-high[at][channel]}`), ...run.toReversed().map((at) => `${at + 0.5} ${-low[at][channel]}`)].join("L")}Z`;
  const svg = element("svg", { viewBox: `0 ${-most} ${low.length} ${Math.max(most - least, 0.1)}`, preserveAspectRatio: "none" });
  return fill(svg, COLOURS.map((colour, channel) => element("path", { d: runs.map((run) => band(run, channel)).join(""), fill: colour, stroke: colour })));
}
