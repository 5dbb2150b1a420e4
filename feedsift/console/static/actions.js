// The one way to send an action. It fires once, and its outcome is never guessed.

import { request } from "./api.js";
import { h } from "./dom.js";
import { sentence } from "./format.js";
import { confirm, warn } from "./notices.js";
import { enqueue } from "./outbox.js";

const running = new Set();

/**
 * Resolves to `{done, reply, refused}`, and never rejects: a failure stays on screen.
 * Afterwards every Loader on the page refreshes.
 *
 * `what` names the action, as in "Roll back to 1a2b". `body` should name what the user was shown,
 * so that the server can refuse it if that has changed. `ask` is `{question, detail, action}` for a
 * confirmation. `method`, `body` and `timeout` are as for `request`.
 *
 * With `keep`, the action waits in the outbox through outages and reloads, so it must be safe to
 * repeat. It has no `reply`; `refused` holds the items of an array body that the server refused,
 * and `about` is the text that is shown with them. Without `keep`, it is sent once.
 */
export async function act(action) {
  const identity = JSON.stringify([action.method, action.path, action.body]);
  if (running.has(identity)) return { done: false, refused: [action.body].flat() };
  running.add(identity);
  try {
    const { ask } = action;
    if (ask && !(await confirm(ask.question, ask.detail, ask.action))) return { done: false };
    return await (action.keep ? enqueue(action) : sendOnce(action));
  } finally {
    running.delete(identity);
  }
}

async function sendOnce({ what, method = "POST", path, body, timeout }) {
  try {
    return { done: true, reply: await request(method, path, { body, timeout }) };
  } catch (error) {
    const isRefused = error.status >= 400 && error.status < 500;
    const outcome = isRefused ? "was not done" : "may not have been done";
    warn(`“${what}” ${outcome}. ${sentence(error.message)}`);
    return { done: false };
  } finally {
    dispatchEvent(new Event("acted"));
  }
}

/** A button that does nothing until its `work` from the last press has ended. */
export function actionButton(selector, label, work, attributes = {}) {
  async function onclick() {
    button.setAttribute("aria-disabled", true); // `disabled` would drop the keyboard's focus
    try {
      await work();
    } finally {
      button.removeAttribute("aria-disabled");
    }
  }
  const button = h(selector, { type: "button", ...attributes, onclick }, label);
  return button;
}
