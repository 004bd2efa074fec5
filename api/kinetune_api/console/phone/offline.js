// A service worker that keeps the page's own files, so that it opens with no connection. It keeps no replies.

const FILES = ["./", "phone.js", "home.js", "pairing.js", "plan.js", "queue.js", "session.js", "store.js", "../api.js", "../dom.js", "../words.js", "../recorder.js", "../console.css", "../icon.svg"];

addEventListener("install", (event) => event.waitUntil(caches.open("kinetune").then((cache) => cache.addAll(FILES)).then(skipWaiting)));
addEventListener("activate", (event) => event.waitUntil(clients.claim()));
addEventListener("fetch", (event) => {
  if (new URL(event.request.url).pathname.startsWith("/console/")) event.respondWith(freshOrKept(event.request));
});

async function freshOrKept(request) {
  const cache = await caches.open("kinetune");
  const reply = await fetch(request.url, { signal: AbortSignal.timeout(4000) }).catch(() => Response.error());
  if (reply.ok) await cache.put(request.url.split("#")[0], reply.clone());
  return reply.ok ? reply : ((await cache.match(request)) ?? reply);
}
