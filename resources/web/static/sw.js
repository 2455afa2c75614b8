// Keeps the empty page and its files, so that the app opens with no connection and says so. It keeps none of the work.

const CACHE = "quarterdeck-shell";
const SHELL = ["/", "/app.svg", "/icons.svg", "/colors.css", "/frame.css", "/chat.css", "/review.css"];
const SCRIPTS = ["app", "server", "live", "morph", "forms", "files", "parts", "push", "review"].map((name) => `/${name}.js`);
const KEPT = [...SHELL, ...SCRIPTS];

self.addEventListener("install", (event) => {
  self.skipWaiting();
  event.waitUntil(caches.open(CACHE).then((cache) => cache.addAll(KEPT)));
});

self.addEventListener("fetch", (event) => {
  const path = event.request.mode === "navigate" ? "/" : new URL(event.request.url).pathname;
  if (KEPT.includes(path)) event.respondWith(freshOrKept(event.request, path));
});

async function freshOrKept(request, path) {
  const cache = await caches.open(CACHE);
  const response = await fetch(request).catch(() => Response.error());
  if (response.ok && new URL(response.url).pathname === path) await cache.put(path, response.clone());
  const isUnreachable = response.type === "error" || response.status >= 500;
  return (isUnreachable && (await cache.match(path))) || response;
}

self.addEventListener("push", (event) => {
  const { title, body, path } = event.data.json();
  // A later notification about the same page replaces the earlier one.
  const options = { body, data: path, tag: path, renotify: true, icon: "/app-180.png" };
  event.waitUntil(self.registration.showNotification(title, options));
});

self.addEventListener("notificationclick", (event) => {
  event.notification.close();
  event.waitUntil(show(event.notification.data));
});

// A page that is open goes there by itself, and so keeps whatever it has yet to send.
async function show(path) {
  const [page] = await self.clients.matchAll({ type: "window", includeUncontrolled: true });
  if (!page) return self.clients.openWindow(path);
  page.postMessage({ open: path });
  return page.focus();
}
