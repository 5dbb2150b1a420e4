// Replaces content without losing the reader's focus, open details or sideways scrolling.

import { fill } from "./dom.js";

const FOCUSABLE = "a, button, input, summary, [tabindex]";

const nameOf = (node) => `${node.tagName} ${node.getAttribute("aria-label") ?? node.textContent}`;

export function redraw(element, ...content) {
  const children = content.flat(Infinity).filter((child) => child != null && child !== false);
  const isSame = (child, index) => child === element.childNodes[index];
  if (children.length === element.childNodes.length && children.every(isSame)) return;
  const restore = placeIn(element);
  restore(fill(element, children));
}

/** Returns a function that gives the reader the same place in what has replaced the content. */
export function placeIn(old) {
  const focused = old.contains(document.activeElement) && document.activeElement;
  const all = (root, selector) => [...root.querySelectorAll(selector)];
  // By name, since by position alone the focus could pass to a button that does something else.
  const namesakes = (root) => all(root, FOCUSABLE).filter((one) => nameOf(one) === nameOf(focused));
  const before = focused ? namesakes(old) : [];
  const scrolled = all(old, ".scroll").map((region) => region.scrollLeft);
  const opened = all(old, "details").map((details) => details.open);

  return (root) => {
    all(root, ".scroll").forEach((region, index) => (region.scrollLeft = scrolled[index] ?? 0));
    if (all(root, "details").length === opened.length) {
      all(root, "details").forEach((details, index) => (details.open = opened[index]));
    }
    if (!focused || focused === document.activeElement) return;
    const after = namesakes(root);
    const twin = after.length === before.length && after[before.indexOf(focused)];
    const target = focused.isConnected ? focused : twin || root;
    if (target === root && root.tabIndex < 0) root.tabIndex = -1;
    target.focus({ preventScroll: true });
  };
}
