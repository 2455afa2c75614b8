// Subscribes this browser to Web Push, and opens what a notification is about.

import { go } from "./live.js";
import { Refusal, post, request, toast, words } from "./server.js";

const IS_SUPPORTED = "serviceWorker" in navigator && "PushManager" in window;

async function subscribe(button) {
  // Safari lets a page ask only straight after a tap, so this comes before any request.
  if ((await Notification.requestPermission()) !== "granted") return toast(button.dataset.blocked);
  const { key } = await (await request("/part/push-key")).json();
  const { pushManager } = await navigator.serviceWorker.getRegistration();
  await (await pushManager.getSubscription())?.unsubscribe(); // it may have ended, or be for another key
  const subscription = await pushManager.subscribe({ userVisibleOnly: true, applicationServerKey: key });
  const { endpoint, keys } = subscription.toJSON();
  const fields = { endpoint: [endpoint], p256dh: [keys.p256dh], auth: [keys.auth] };
  await post("subscribe", { id: crypto.randomUUID(), fields });
}

document.addEventListener("click", async ({ target }) => {
  const button = target.closest("#subscribe");
  if (!button) return;
  if (!IS_SUPPORTED) return toast(button.dataset.unsupported);
  button.disabled = true;
  try {
    await subscribe(button);
  } catch (error) {
    toast(error instanceof Refusal || !navigator.onLine ? words(error) : button.dataset.failed);
  } finally {
    button.disabled = false;
  }
});

navigator.serviceWorker?.addEventListener("message", ({ data }) => go(data.open));
