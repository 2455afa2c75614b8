// Comments on the lines of a diff. The server lists them once, and they are shown under their lines from here.

import { restore } from "./forms.js";

function commentsOn(path) {
  return [...document.querySelectorAll("#comments .comment")].filter((each) => each.dataset.path === path);
}

function placeComments() {
  for (const placed of document.querySelectorAll(".file .comment")) placed.remove();
  for (const file of document.querySelectorAll(".file")) {
    for (const comment of commentsOn(file.dataset.path)) {
      file.querySelector(`[data-line="${CSS.escape(comment.dataset.at)}"]`)?.after(comment.cloneNode(true));
    }
  }
}

function edit(path, at, quote) {
  const dialog = document.getElementById("commenting");
  const form = dialog.querySelector("form");
  const [side, line] = at.split(":");
  const saved = commentsOn(path).find((each) => each.dataset.at === at);
  for (const [name, value] of Object.entries({ path, side, line, quote })) form.elements[name].value = value;
  form.querySelector(".path").textContent = `${path}:${line}`;
  form.querySelector(".block").textContent = quote.trim();
  form.querySelector(".danger").hidden = !saved;
  form.querySelector("textarea").value = saved?.querySelector(".words").textContent ?? "";
  form.dataset.draft = `comment/${form.elements.conversation.value}/${path}/${at}`;
  restore(form);
  dialog.showModal();
}

document.addEventListener("drawn", placeComments);
document.addEventListener("click", ({ target }) => {
  const comment = target.closest(".comment");
  const line = target.closest(".code-line");
  if (comment) edit(comment.dataset.path, comment.dataset.at, comment.dataset.quote);
  else if (line && getSelection().isCollapsed) {
    edit(line.closest(".file").dataset.path, line.dataset.line, line.querySelector("code").textContent);
  }
});
