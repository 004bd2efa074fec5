// A service worker that keeps the page's own files, so that it opens with no connection. It keeps no replies.

const FILES = ["./", "phone.js", "home.js", "pairing.js", "plan.js", "queue.js", "session.js", "store.js", "../api.js", "../dom.js", "../words.js", "../recorder.js", "../console.css", "../icon.svg"];

addEventListener("install", (event) => event.waitUntil(caches.open("kinetune").then((cache) => cache.addAll(FILES)).then(skipWaiting)));
addEventListener("activate", (event) => event.waitUntil(clients.claim()));
addEventListener("fetch", (event) => {
  if (new URL(event.request.url).pathname.startsWith("/console/")) event.respondWith(freshOrKept(event.request));
});

/** Fails if the body stalls, as well as the headers. */
async function fetchWhole(url) {
  const reply = await fetch(url, { signal: AbortSignal.timeout(4000) });
  await reply.clone().arrayBuffer();
  return reply;
}

async function freshOrKept(request) {
  const cache = await caches.open("kinetune");
  const reply = await fetchWhole(request.url).catch(() => Response.error());
  // A full cache is no reason not to show the page.
  if (reply.ok) await cache.put(request.url.split("#")[0], reply.clone()).catch(() => {});
  return reply.ok ? reply : ((await cache.match(request)) ?? reply);
}
