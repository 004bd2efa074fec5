// Calling the service, from the console with its cookie or from a phone with its token.

export const credentials = {};

export class Refusal extends Error {
  constructor(status, { code, detail }) {
    super(detail);
    this.status = status;
    this.code = code;
  }
}

/** A path under /v1. Each value is escaped: path`/cohorts/${id}`. */
export const path = (texts, ...values) =>
  "/v1" + texts.reduce((all, text, index) => all + encodeURIComponent(values[index - 1]) + text);

export function query(values) {
  return "?" + new URLSearchParams(Object.entries(values).filter(([, value]) => value || value === 0 || value === false));
}

export async function call(method, url, body, headers = {}) {
  const isFile = body instanceof Blob;
  const sent = { ...credentials, ...headers, "Content-Type": isFile ? "text/csv" : "application/json" };
  const signal = isFile ? null : AbortSignal.timeout(60000);
  const reply = await fetch(url, { method, headers: sent, body: isFile ? body : JSON.stringify(body), signal }).catch(() => {
    throw new Refusal(0, { code: "offline", detail: "Kinetune cannot be reached. Check the connection, and try again." });
  });
  if (reply.ok) return reply.status === 204 ? null : reply.json();
  const problem = await reply.json().catch(() => ({ detail: `The service answered ${reply.status}. Try again shortly.` }));
  if (reply.status === 401) dispatchEvent(new Event("signed-out"));
  throw new Refusal(reply.status, problem);
}

export const get = (url, values = {}) => call("GET", url + query(values));

export async function getAll(url, values = {}) {
  const items = [];
  for (let cursor; cursor !== null; ) {
    const page = await get(url, { ...values, limit: 1000, cursor });
    items.push(...page.items);
    cursor = page.next;
  }
  return items;
}
