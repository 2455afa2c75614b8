// Keeps the page current from one stream, and moves between pages. `drawn` fires on the document after each change.

import { morph, morphChildren, parse } from "./morph.js";
import { Refusal, pause, request, toast } from "./server.js";

const app = document.getElementById("app");
const SETTLE_MS = 500;
let connection = new AbortController();
let isNewPage = true;

export function go(path) {
  history.replaceState({ scroll: scrollY }, "");
  if (path === location.pathname + location.search) history.replaceState(null, "");
  else history.pushState(null, "", path);
  openPage();
}

export function openPage() {
  isNewPage = true;
  app.classList.add("leaving");
  connect();
}

// A hidden page holds no connection: a phone would cut it anyway, and a browser allows only a few.
export async function connect() {
  connection.abort();
  connection = new AbortController();
  const { signal } = connection;
  for (let failures = 0; !signal.aborted && !document.hidden; failures++) {
    try {
      for await (const message of messages(await request(`/live${location.pathname}${location.search}`, { signal }))) {
        if (signal.aborted) return;
        failures = 0;
        show(message);
      }
    } catch (error) {
      if (signal.aborted) return;
      if (error.page) return askToPair(error.page);
      if (error instanceof Refusal) toast(error.message);
      document.body.classList.add("offline");
    }
    await pause(failures);
  }
}

async function* messages(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let read = await reader.read(); !read.done; read = await reader.read()) {
    const lines = (rest + read.value).split("\n");
    rest = lines.pop();
    for (const line of lines) yield JSON.parse(line);
  }
}

function askToPair(page) {
  isNewPage = !document.getElementById("pair");
  show({ page });
}

function show(message) {
  const wasAtEnd = isNewPage || innerHeight + scrollY > document.documentElement.scrollHeight - 80;
  document.body.classList.remove("offline");
  if (message.page) showPage(message.page);
  if (message.entries) showEntries(message);
  document.dispatchEvent(new Event("drawn"));
  if (wasAtEnd) scrollToLatest();
}

export function scrollToLatest() {
  if (document.getElementById("entries")) scrollTo(0, document.documentElement.scrollHeight);
}

function showPage(html) {
  if (isNewPage) {
    isNewPage = false;
    app.classList.remove("leaving");
    app.replaceChildren(parse(html));
    scrollTo(0, history.state?.scroll ?? 0);
  } else {
    const before = requestsShown();
    morphChildren(app, parse(html));
    if (before !== requestsShown()) settle();
  }
  document.title = app.querySelector("h1").textContent.trim();
  document.documentElement.lang = document.getElementById("offline").lang;
}

function requestsShown() {
  return [...app.querySelectorAll(".request")].map((each) => each.id).join();
}

let settling;

// A request that has just slid under the finger must not take the tap that was meant for another.
function settle() {
  app.classList.add("settling");
  clearTimeout(settling);
  settling = setTimeout(() => app.classList.remove("settling"), SETTLE_MS);
}

function showEntries({ entries, fresh }) {
  const list = document.getElementById("entries");
  const positionOf = (element) => Number(element?.dataset.position ?? -1);
  if (fresh && entries.length && positionOf(list.lastElementChild) < entries[0][0] - 1) list.replaceChildren();
  for (const [position, html] of entries) {
    const entry = parse(html).firstElementChild;
    const shown = document.getElementById(entry.id);
    if (shown) morph(shown, entry);
    else if (position > positionOf(list.lastElementChild)) list.append(entry);
  }
}
