// Keeps a click from landing on something other than what the user aimed at.

import { pause } from "./timing.js";

const REACTION_MS = 500; // a click this soon after a change was aimed before it
const DOUBLE_TAP_PX = 40;
const LONGEST_PRESS_MS = 3000; // a context menu swallows the release
const IDLE_MS = 5000;

let pressedAt = -Infinity;
let usedAt = -Infinity;
let isTouch = false;
let lastTap = null;

/** Drops the second half of a double click or tap, since the first half may have changed what is
 * under it. A button that is meant to be pressed twice has the attribute `data-repeats`. */
function dropDoubleClick(event) {
  const isDouble = isDoubleTap(event) || event.detail > 1;
  const control = event.target.closest("button, a");
  if (!control) return;
  const isDisabled = control.getAttribute("aria-disabled") === "true";
  if (isDisabled || (isDouble && !control.hasAttribute("data-repeats"))) {
    event.preventDefault();
    event.stopPropagation();
  }
}

/** Not every browser counts taps in `detail`. */
function isDoubleTap(tap) {
  const before = lastTap;
  lastTap = isTouch && tap.detail ? tap : null;
  if (!(before && lastTap)) return false;
  const distance = Math.hypot(tap.clientX - before.clientX, tap.clientY - before.clientY);
  return tap.timeStamp - before.timeStamp < REACTION_MS && distance < DOUBLE_TAP_PX;
}

/** For an element that has just moved or changed its meaning, without the user asking. */
export async function ignoreClicks(element) {
  element.classList.add("moved");
  await pause(REACTION_MS);
  element.classList.remove("moved");
}

/** Resolves when no press is under way. Redrawing a button during one would lose its click. */
export async function released() {
  while (performance.now() - pressedAt < LONGEST_PRESS_MS) await pause(50);
}

/** A finger cannot be seen coming, so on a touch screen the user may always be about to tap. */
export function mayBeAiming() {
  return matchMedia("(any-pointer: coarse)").matches || performance.now() - usedAt < IDLE_MS;
}

const listen = (type, react) => addEventListener(type, react, { capture: true });

listen("click", dropDoubleClick);
listen("keydown", (event) => {
  if (event.repeat && event.key === "Enter" && event.target.closest("button, a")) {
    event.preventDefault();
  }
});
listen("pointerdown", (event) => {
  [pressedAt, isTouch] = [performance.now(), event.pointerType === "touch"];
});
for (const type of ["pointerup", "pointercancel"]) listen(type, () => (pressedAt = -Infinity));
for (const type of ["pointermove", "pointerdown", "keydown", "wheel"]) {
  listen(type, () => (usedAt = performance.now()));
}
