// Fetches what a page leaves out until it is wanted.

import { parse } from "./morph.js";
import { request, toast, words } from "./server.js";

const loaded = new WeakMap(); // an element, and the address that it shows

async function fetchPart(path) {
  return parse(await (await request(path)).text());
}

async function load(element, path, fetchContent) {
  if (loaded.get(element) === path) return;
  loaded.set(element, path);
  try {
    const content = await fetchContent(path);
    if (loaded.get(element) !== path) return;
    element.replaceChildren(content);
    document.dispatchEvent(new Event("drawn"));
  } catch (error) {
    loaded.delete(element);
    element.textContent = words(error);
  }
}

async function fetchPhoto(path, name) {
  const image = new Image();
  image.alt = name;
  image.src = URL.createObjectURL(await (await request(path)).blob());
  image.onload = () => URL.revokeObjectURL(image.src);
  return image;
}

const photos = new IntersectionObserver((changes) => {
  for (const { target } of changes.filter((each) => each.isIntersecting)) {
    photos.unobserve(target);
    load(target, target.dataset.photo, (path) => fetchPhoto(path, target.dataset.name));
  }
});

function loadOpenParts() {
  for (const each of document.querySelectorAll("details[open] > [data-load]")) load(each, each.dataset.load, fetchPart);
  for (const each of document.querySelectorAll("[data-photo]")) if (!loaded.has(each)) photos.observe(each);
}

async function showEarlier(button) {
  const list = document.getElementById("entries");
  const first = list.firstElementChild;
  const earlier = await fetchPart(`${button.dataset.earlier}?before=${first.dataset.position}`);
  if (list.firstElementChild !== first) return;
  const top = first.getBoundingClientRect().top;
  list.prepend(earlier);
  scrollBy(0, first.getBoundingClientRect().top - top);
}

async function showMore(button) {
  button.replaceWith(await fetchPart(button.dataset.more));
}

document.addEventListener("drawn", loadOpenParts);
document.addEventListener("toggle", loadOpenParts, true);
document.addEventListener("click", async ({ target }) => {
  const button = target.closest("[data-more], [data-earlier]");
  if (!button) return;
  button.disabled = true;
  try {
    await (button.dataset.more ? showMore(button) : showEarlier(button));
    document.dispatchEvent(new Event("drawn"));
  } catch (error) {
    toast(words(error));
  }
  button.disabled = false;
});
