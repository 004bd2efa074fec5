// How figures, dates and states are written.

export const STATUSES = {
  done: ["✓", "Done"],
  partial: ["◐", "Part done"],
  not_done: ["✕", "Not done"],
  unrecognised: ["?", "Moved, but not recognised"],
  no_data: ["–", "No data"],
  pending: ["…", "Being analysed"],
  failed: ["!", "Could not be analysed"],
  not_prescribed: ["○", "Not prescribed"],
};

export const plural = (count, word) => `${count.toLocaleString()} ${word}${count === 1 ? "" : "s"}`;
export const percent = (share, digits = 0) => `${(100 * share).toFixed(digits)}%`;

export function clock(seconds, digits = 0) {
  const whole = Number(seconds.toFixed(digits));
  const [hours, minutes] = [Math.floor(whole / 3600), Math.floor(whole / 60) % 60];
  const tail = (whole % 60).toFixed(digits).padStart(digits ? digits + 3 : 2, "0");
  return hours ? `${hours}:${String(minutes).padStart(2, "0")}:${tail}` : `${minutes}:${tail}`;
}

export const fromClock = (text) => text.replace(",", ".").split(":").reduce((total, part) => 60 * total + Number(part), 0);

export function duration(seconds) {
  if (seconds < 90) return `${Math.round(seconds)} s`;
  const minutes = Math.round(seconds / 60);
  return minutes < 90 ? `${minutes} min` : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

/** A calendar day, such as "2026-03-14", which has no time zone. */
export const day = (text, parts = { day: "numeric", month: "short" }) =>
  new Date(text).toLocaleDateString(undefined, { ...parts, timeZone: "UTC" });
export const addDays = (text, days) => new Date(Date.parse(text) + days * 864e5).toISOString().slice(0, 10);
export const moment = (text, timeZone) =>
  new Date(text).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short", timeZone });

export const dose = (asked) => `${asked.sets} × ${asked.repetitions ?? `${asked.seconds} s`}`;
export const amount = (done) => (done.repetitions ? done.sets.map((each) => each ?? "?").join(" + ") : duration(done.seconds));
