// The controls that change which version serves. Each asks first, and names the version.

import { act, actionButton } from "../actions.js";
import { get } from "../api.js";
import { h } from "../dom.js";
import { sentence } from "../format.js";
import { say, warn } from "../notices.js";

const HOLDS = "Workers swap within seconds, and keep this version until you resume.";

async function change(path, body, what, ask) {
  const { done, reply } = await act({ what, path, body, ask: { question: `${what}?`, ...ask } });
  if (done) say(reply.held ? `A rollback now keeps ${reply.live} live.` : `${reply.live} is live.`);
}

function rollBack(version, detail) {
  const ask = { detail, action: "Roll back" };
  return change("v1/models/rollback", { version }, `Roll back to ${version}`, ask);
}

export function rollBackButton(version) {
  const name = { "aria-label": `Roll back to ${version}` };
  return actionButton("button.small", "Roll back", () => rollBack(version, HOLDS), name);
}

/** The time is resolved first, so that the version that is confirmed is the one that is sent. */
export function rollBackToTime() {
  const time = h("input", {
    required: true,
    placeholder: "2h, or an ISO time",
    "aria-label": "Time to roll back to",
  });
  async function find() {
    if (!time.reportValidity()) return;
    try {
      const found = await get("v1/models/at", { time: time.value });
      const then = new Date(found.time).toLocaleString([], { timeZoneName: "short" });
      await rollBack(found.version, `It is the last kept version to go live by ${then}. ${HOLDS}`);
    } catch (error) {
      warn(`Nothing was rolled back. ${sentence(error.message)}`);
    }
  }
  const button = actionButton("button", "Roll back by time", find, { type: "submit" });
  return h("form.row", { onsubmit: (event) => event.preventDefault() }, time, button);
}

export function promoteButton({ version, status }, isHeld) {
  const gate = status === "refused" ? "This overrules the gate, which refused it. " : "";
  const effect = isHeld ? "It goes live when you end the rollback." : "It goes live within seconds.";
  const ask = { detail: gate + effect, action: "Promote" };
  const promote = () => change("v1/models/promote", { version }, `Promote ${version}`, ask);
  return actionButton("button.small", "Promote", promote, { "aria-label": `Promote ${version}` });
}

export function resumeButton(newest) {
  const detail =
    `The newest accepted version goes live, which is now ${newest}. ` +
    "It has learnt every accepted answer that still stands, so undo the wrong ones first.";
  const ask = { detail, action: "Resume" };
  const resume = () => change("v1/models/resume", {}, "End the rollback", ask);
  return actionButton("button.small", "Resume", resume);
}
