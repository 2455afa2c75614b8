// Sends forms, and keeps what is typed in them.
//
// A form with `data-draft` is saved at every key. Once submitted it is saved with its id, and sent until the engine
// has answered, even after a reload. The engine does the work of one id once.

import { attach, filesOf, keepFiles, showFiles } from "./files.js";
import { connect, go, openPage, scrollToLatest } from "./live.js";
import { Refusal, pause, post, toast, words } from "./server.js";

const TYPED = "textarea[name], select[name], input[name]:not([type=hidden])";
const restored = new WeakSet();

const read = (key) => JSON.parse(localStorage.getItem(key));
const formOf = (draft) => document.querySelector(`form[data-draft="${CSS.escape(draft)}"]`);

function fieldsOf(form, submitter) {
  const fields = {};
  for (const [name, value] of new FormData(form)) (fields[name] ??= []).push(value);
  if (submitter?.name) fields[submitter.name] = [submitter.value];
  return fields;
}

function save(form) {
  localStorage.setItem(`draft/${form.dataset.draft}`, JSON.stringify(fieldsOf(form)));
}

export function restore(form) {
  restored.add(form);
  const saved = read(`draft/${form.dataset.draft}`);
  for (const field of saved ? form.querySelectorAll(TYPED) : []) {
    const values = saved[field.name] ?? [];
    if (field.type === "checkbox" || field.type === "radio") field.checked = values.includes(field.value);
    else if (values.length) field.value = values[0];
  }
  if (form.querySelector(".files")) showFiles(form);
  setState(form, read(`unsent/${form.dataset.draft}`) !== null);
}

function setState(form, isBusy, failure = "") {
  if (!form) return;
  form.ariaBusy = isBusy ? "true" : null;
  const place = form.querySelector(".failure");
  if (place) place.textContent = failure;
  else if (failure) toast(failure);
}

function follow(outcome, form) {
  form?.closest("dialog")?.close();
  if (outcome.said) toast(outcome.said);
  if (outcome.go && form?.isConnected) go(outcome.go);
  if (form?.id === "composer") scrollToLatest();
  const composer = document.getElementById("composer");
  if (outcome.draft && composer) {
    composer.text.value = [outcome.draft, composer.text.value].filter(Boolean).join("\n\n");
    save(composer);
  }
  if (outcome.token) {
    localStorage.token = outcome.token;
    history.replaceState(null, "", location.pathname === "/pair" ? "/" : location.pathname + location.search);
    openPage();
  }
}

// Never repeated by itself: a Stop that arrived an hour late would end the wrong turn.
async function sendOnce(form, submitter) {
  setState(form, true);
  try {
    const outcome = await post(form.dataset.do, { id: crypto.randomUUID(), fields: fieldsOf(form, submitter) });
    setState(form, false);
    follow(outcome, form);
  } catch (error) {
    setState(form, false, words(error));
    if (!(error instanceof Refusal)) connect();
    if (!form.querySelector(".failure")) form.closest("dialog")?.close(); // it would cover the toast
  }
}

async function deliver(draft) {
  const { action, id, fields } = read(`unsent/${draft}`);
  for (let failures = 0; ; failures++) {
    try {
      const outcome = await post(action, { id, fields, files: await filesOf(draft) });
      await keepFiles(draft, []);
      localStorage.removeItem(`draft/${draft}`);
      localStorage.removeItem(`unsent/${draft}`);
      const form = formOf(draft);
      form?.reset();
      if (form) restore(form);
      if (failures) connect(); // the stream may have died as quietly
      return follow(outcome, form);
    } catch (error) {
      if (error instanceof Refusal && error.status !== 429) {
        localStorage.removeItem(`unsent/${draft}`);
        return formOf(draft) ? setState(formOf(draft), false, error.message) : toast(error.message);
      }
      setState(formOf(draft), true, document.getElementById("offline").dataset.unsent);
      await pause(failures);
    }
  }
}

function isEmptyMessage(form) {
  return form.id === "composer" && !form.text.value.trim() && !form.querySelector(".files button");
}

document.addEventListener("submit", (event) => {
  event.preventDefault();
  const form = event.target;
  const { draft, confirm: question } = form.dataset;
  if (form.ariaBusy || isEmptyMessage(form) || (question && !confirm(question))) return;
  if (!draft) return sendOnce(form, event.submitter);
  const unsent = { action: form.dataset.do, id: crypto.randomUUID(), fields: fieldsOf(form, event.submitter) };
  localStorage.setItem(`unsent/${draft}`, JSON.stringify(unsent));
  setState(form, true);
  deliver(draft);
});

document.addEventListener("beforeinput", (event) => {
  if (event.target.form?.ariaBusy) event.preventDefault(); // what is being sent is cleared afterwards
});

document.addEventListener("input", ({ target }) => {
  if (!target.form?.dataset.draft) return;
  if (target.type !== "file") return save(target.form);
  attachTo(target.form, [...target.files]);
  target.value = "";
});

document.addEventListener("paste", (event) => {
  if (event.target.form?.id !== "composer" || !event.clipboardData.files.length) return;
  event.preventDefault();
  attachTo(event.target.form, [...event.clipboardData.files]);
});

async function attachTo(form, files) {
  if (form.ariaBusy) return;
  setState(form, true);
  try {
    await attach(form, files);
    setState(form, false);
  } catch (error) {
    setState(form, false, error.message);
  }
}

// On a phone, Enter is the only way to a new line. Safari marks the Enter that ends a composition only by its code.
document.addEventListener("keydown", (event) => {
  const isComposing = event.isComposing || event.keyCode === 229;
  if (event.key !== "Enter" || event.shiftKey || isComposing || !event.target.matches("#composer textarea")) return;
  if (matchMedia("(pointer: coarse)").matches) return;
  event.preventDefault();
  event.target.form.requestSubmit(document.getElementById("send"));
});

document.addEventListener("drawn", () => {
  for (const form of document.querySelectorAll("form[data-draft]")) if (!restored.has(form)) restore(form);
});

for (const key of Object.keys(localStorage)) if (key.startsWith("unsent/")) deliver(key.slice("unsent/".length));
