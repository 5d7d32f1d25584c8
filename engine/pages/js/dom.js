// Building and updating elements. Children are nodes or strings, and a string always stays text.

const FIT_STEPS = 5;

export const byId = (id) => document.getElementById(id);

/** An HTML element with the given classes. Children that are false, null or "" are left out. */
export function el(tag, classes, ...children) {
  const node = document.createElement(tag);
  if (classes) node.className = classes;
  node.append(...children.filter(Boolean));
  return node;
}

export function svg(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

export function button(label, onClick) {
  const node = el("button", "", label);
  node.type = "button";
  node.addEventListener("click", onClick);
  return node;
}

/** A name from a recording or a caster: on one line, and unable to reorder the text around it. */
export function userText(text, classes = "") {
  return el("bdi", `clipped ${classes}`, text);
}

/** Writing the same text again would still cost a layout. */
export function setText(node, text) {
  if (node.textContent === text) return;
  node.textContent = text;
  if (node.matches(".fitted")) fit(node);
}

/** Returns a function that calls `work` only when its arguments differ from the last ones. */
export function onChange(work) {
  let last;
  return (...values) => {
    const key = JSON.stringify(values);
    if (key === last) return;
    last = key;
    work(...values);
  };
}

/** `scrollWidth` is rounded, and a fraction of a pixel is enough to bring an ellipsis. */
function isCut(node) {
  if (node.matches(".wrapped")) return node.scrollHeight > node.clientHeight + 2;
  const text = new Range();
  text.selectNodeContents(node);
  return text.getBoundingClientRect().width > node.getBoundingClientRect().width + 0.01;
}

/** Shrink the text of a `.fitted` element until no line in it is cut. */
export function fit(node) {
  const lines = node.matches(".clipped, .wrapped")
    ? [node]
    : [...node.querySelectorAll(".clipped")];
  const fitsAt = (size) => {
    node.style.setProperty("--fit", size);
    return !lines.some(isCut);
  };
  if (fitsAt(1)) return;
  let [small, large] = [Number(getComputedStyle(node).getPropertyValue("--least-fit")), 1];
  for (let step = 0; step < FIT_STEPS; step++) {
    const middle = (small + large) / 2;
    if (fitsAt(middle)) small = middle;
    else large = middle;
  }
  node.style.setProperty("--fit", small);
}

/**
 * Make `wanted` the children of `parent` without moving the child that holds the focus, which would
 * lose it. If that child is not wanted, it stays at the end.
 */
export function setChildren(parent, wanted) {
  const present = [...parent.children];
  if (present.length === wanted.length && wanted.every((node, at) => node === present[at])) return;
  const focused = present.find((child) => child.contains(document.activeElement));
  if (!focused) return parent.replaceChildren(...wanted);
  for (const child of present) if (child !== focused) child.remove();
  const at = wanted.includes(focused) ? wanted.indexOf(focused) : wanted.length;
  focused.before(...wanted.slice(0, at));
  focused.after(...wanted.slice(at + 1));
}

/** A group stays enabled while someone types in it, or their next keys would become shortcuts. */
export function setEnabled(fieldset, enabled) {
  const { activeElement: focused } = document;
  fieldset.disabled = !enabled && !(fieldset.contains(focused) && takesKeys(focused));
}

export function takesKeys(node) {
  return node.matches("select, textarea, input:not([type=checkbox])");
}
