// Replaces content without losing the reader's focus, open details or sideways scrolling.

import { fill } from "./dom.js";

const FOCUSABLE = "a, button, input, summary, [tabindex]";

const nameOf = (node) => `${node.tagName} ${node.getAttribute("aria-label") ?? node.textContent}`;

export function redraw(element, ...content) {
  const children = content.flat(Infinity).filter((child) => child != null && child !== false);
  const isSame = (child, index) => child === element.childNodes[index];
  if (children.length === element.childNodes.length && children.every(isSame)) return;
  keepingPlace(element, () => fill(element, children));
}

/** Runs `change`, which replaces some of what is inside the element. */
export function keepingPlace(element, change) {
  const all = (selector) => [...element.querySelectorAll(selector)];
  const focused = element.contains(document.activeElement) && document.activeElement;
  // By name, since by position the focus could pass to a button that does something else.
  const namesakes = () => all(FOCUSABLE).filter((one) => nameOf(one) === nameOf(focused));
  const position = focused && namesakes().indexOf(focused);
  const scrolled = all(".scroll").map((region) => region.scrollLeft);
  const opened = all("details").map((details) => details.open);
  change();
  all(".scroll").forEach((region, index) => (region.scrollLeft = scrolled[index] ?? 0));
  if (all("details").length === opened.length) {
    all("details").forEach((details, index) => (details.open = opened[index]));
  }
  if (!focused || focused === document.activeElement) return;
  (focused.isConnected ? focused : namesakes()[position])?.focus({ preventScroll: true });
}
