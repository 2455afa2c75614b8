// Brings an element up to date in place, so that focus, typed text, selections and open folds survive.

const OURS = ["open", "aria-busy", "data-draft"]; // attributes that the person or the script sets

export function parse(html) {
  const template = document.createElement("template");
  template.innerHTML = html;
  return template.content;
}

export function morph(element, wanted) {
  if (element.dataset.pin && element.dataset.pin !== wanted.dataset.pin) {
    element.classList.add("outdated");
    return;
  }
  for (const name of element.getAttributeNames()) {
    if (!wanted.hasAttribute(name) && !OURS.includes(name)) element.removeAttribute(name);
  }
  for (const { name, value } of wanted.attributes) {
    if (element.getAttribute(name) !== value && !OURS.includes(name)) element.setAttribute(name, value);
  }
  if (!element.hasAttribute("data-keep")) morphChildren(element, wanted);
}

export function morphChildren(parent, wanted) {
  const wantedIds = new Set([...wanted.children].map((child) => child.id));
  const byId = new Map();
  for (const child of [...parent.children].filter((each) => each.id)) {
    if (wantedIds.has(child.id)) byId.set(child.id, child);
    else child.remove();
  }
  let next = parent.firstChild;
  for (const node of [...wanted.childNodes]) {
    const match = node.id ? byId.get(node.id) : isAlike(next, node) && next;
    if (!match) {
      parent.insertBefore(node, next);
      continue;
    }
    // What stands before it goes, rather than it being moved: moving an element takes the focus from it.
    if (match.parentNode === parent) next = removeUntil(next, match).nextSibling;
    else parent.insertBefore(match, next);
    if (node.nodeType === Node.ELEMENT_NODE) morph(match, node);
    else if (match.data !== node.data) match.data = node.data;
  }
  removeUntil(next, null);
}

function removeUntil(first, end) {
  let node = first;
  while (node !== end) {
    const following = node.nextSibling;
    node.remove();
    node = following;
  }
  return end;
}

function isAlike(node, wanted) {
  if (!node || node.id || node.nodeName !== wanted.nodeName) return false;
  return node.hasAttribute?.("data-keep") === wanted.hasAttribute?.("data-keep");
}
