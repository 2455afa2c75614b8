// Starts the page: links, sheets, preferences and pairing.

import { connect, go, openPage } from "./live.js";
import "./forms.js";
import "./parts.js";
import "./push.js";
import "./review.js";

const DEVICES = ["iPhone", "iPad", "Android", "Mac", "Windows", "Linux"];

function applyTheme() {
  document.documentElement.dataset.theme = localStorage.theme ?? "";
  const canvas = getComputedStyle(document.documentElement).getPropertyValue("--canvas");
  document.querySelector("meta[name=theme-color]").content = canvas;
}

function fillPairing() {
  const fields = document.getElementById("pair")?.elements;
  if (fields) {
    fields.code.value = location.hash.slice(1) || fields.code.value;
    fields.name.value ||= DEVICES.find((name) => navigator.userAgent.includes(name)) ?? "";
  }
  if (location.hash) history.replaceState(null, "", location.pathname); // keeps the code out of the history
}

function followLink(event, link) {
  if (!link.getAttribute("href").startsWith("/")) {
    link.target = "_blank";
    link.rel = "noopener noreferrer";
  } else if (link.hasAttribute("data-in-place")) {
    event.preventDefault();
    history.replaceState(null, "", link.href);
    connect();
  } else if (!event.ctrlKey && !event.metaKey && !event.shiftKey) {
    event.preventDefault();
    go(link.pathname + link.search);
  }
}

document.addEventListener("click", (event) => {
  const { target } = event;
  const link = target.closest("a[href]");
  const opener = target.closest("[data-open]");
  if (link) followLink(event, link);
  else if (opener) document.getElementById(opener.dataset.open).showModal();
  else if (target.matches("dialog") || target.closest("[data-close]")) target.closest("dialog").close();
});

document.addEventListener("change", ({ target }) => {
  if (!target.dataset.preference) return;
  localStorage[target.dataset.preference] = target.value;
  applyTheme();
  connect();
});

document.addEventListener("drawn", () => {
  for (const each of document.querySelectorAll("[data-preference]")) {
    each.value = localStorage[each.dataset.preference] ?? "";
  }
  fillPairing();
});

document.addEventListener("visibilitychange", connect);
addEventListener("online", connect);
addEventListener("offline", connect);
addEventListener("popstate", openPage);
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", applyTheme);

history.scrollRestoration = "manual";
applyTheme();
connect();
navigator.serviceWorker?.register("/sw.js").catch(console.warn); // a browser refuses it under an untrusted certificate
