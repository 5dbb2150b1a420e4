// Try a text: what the live model makes of it, and a way to label or report it.

import { act } from "../actions.js";
import { answerTo, give, question, wording } from "../answers.js";
import { get, post } from "../api.js";
import { fill, h } from "../dom.js";
import { percent } from "../format.js";
import { empty, heading } from "../layout.js";
import { say, troubleBanner } from "../notices.js";
import { actionBadge, conversation, reasons, scores } from "../posts/verdict.js";
import { every, latest } from "../timing.js";

const RESCORE_MS = 2000; // so that the scores are seen to move once a label is learnt

export default function tryText(root, { signal, me }) {
  const trouble = troubleBanner();
  const newest = latest();
  const result = h("div");
  const spoken = h("p.unseen", { role: "status" });
  const answers = h("div.card", { hidden: true });
  const oninput = () => score().catch(trouble.show);
  const input = h("textarea", { id: "tried", rows: 4, dir: "auto", spellcheck: "false", oninput });
  let drawn;

  async function score() {
    const text = input.value;
    const found = await newest(() => (text.trim() ? post("v1/classify?explain=true", [text]) : []));
    if (!found) return;
    const [verdict] = found;
    trouble.show(verdict?.error && new Error(verdict.error));
    answers.hidden = !verdict?.scores;
    const state = verdict?.scores ? JSON.stringify([text, verdict.action, verdict.scores]) : "";
    if (state === drawn) return;
    drawn = state;
    fill(result, state ? verdictView({ ...verdict, post: { text } }) : nothingYet());
    fill(spoken, state && inWords(verdict));
  }

  const top = heading("Try a text", "Nothing is stored unless you label or report it.");
  const form = h("div.card", h("label", { for: "tried" }, h("h2", "Text")), input);
  fill(root, top, trouble.element, form, result, answers, spoken);
  input.focus();
  every(RESCORE_MS, signal, score, trouble.show);
  fill(answers, reporting(input));
  if (me.role !== "ingest") {
    const offer = ({ detectors }) =>
      answers.prepend(h("h2", "Label it"), labelling(detectors, input));
    get("v1/review/summary").then(offer, (error) => answers.prepend(cannotLabel(error)));
  }
}

const nothingYet = () => empty("No text yet", "Paste a message to see its scores and the reasons.");

const cannotLabel = (error) => h("p.error", `Labels cannot be given now: ${error.message}`);

function verdictView(verdict) {
  const head = h("div.row", actionBadge(verdict.action), h("span.facts", `model ${verdict.model}`));
  return h(
    "div.split",
    h("article.card", { "aria-label": "Verdict" }, head, conversation(verdict), reasons(verdict)),
    h("aside.card", { "aria-label": "Scores" }, h("div.fact", h("h3", "Scores"), scores(verdict))),
  );
}

function inWords(verdict) {
  const each = Object.entries(verdict.scores).map(([name, score]) => `${name} ${percent(score)}`);
  return `${verdict.action}: ${each.join(", ")}`;
}

function labelling(detectors, input) {
  // This page shows no answers, so only a refusal tells of a colleague's. The next press overturns.
  let contested;
  async function label(detector, value) {
    const answer = answerTo({ post: { text: input.value } }, { [detector]: value });
    const subject = `${detector} ${answer.text}`;
    if (subject === contested) delete answer.answer.seen;
    const refused = await give([answer]);
    contested = refused.length ? subject : null;
    if (!contested) say(`Saved as “${wording(detector, value)}”. History can undo it.`);
  }
  const group = (detector) => {
    const choice = (kind, value) =>
      h(kind, { onclick: () => label(detector, value) }, wording(detector, value));
    const about = { role: "group", "aria-label": question(detector) };
    return h("div.row", about, choice("button.bad", true), choice("button.good", false));
  };
  return h("div.row.choices", detectors.map(group));
}

function reporting(input) {
  async function report() {
    const text = input.value;
    const body = [{ text, source: "console" }];
    if ((await act({ what: "Send to review", path: "v1/reports", body })).done) say("Sent to review.");
  }
  const button = h("button.small", { onclick: report }, "Send to review");
  return h("div.row", h("span.muted", "Not sure? Let a moderator decide."), button);
}
