// Try a text: what the live model makes of it, and a way to label or report it.

import { act, actionButton } from "../actions.js";
import { address } from "../address.js";
import { answerTo, give, question, randomId, wording } from "../answers.js";
import { get, post, Refusal } from "../api.js";
import { fill, h } from "../dom.js";
import { percent } from "../format.js";
import { empty, heading } from "../layout.js";
import { Loader } from "../loader.js";
import { say } from "../notices.js";
import { ignoreClicks } from "../pointer.js";
import { lastAnswer } from "../posts/campaign.js";
import { postLink } from "../posts/links.js";
import { actionBadge, conversation, reasons, scores } from "../posts/verdict.js";

const REFRESH_MS = 2000; // so that the scores are seen to move once a label is learnt

export default function tryText(root, { signal, me }) {
  const input = h("textarea", { id: "tried", rows: 4, dir: "auto", spellcheck: "false" });
  const spoken = h("p.unseen", { role: "status" });
  const canLabel = me.role !== "ingest";
  input.value = address.recall("text") ?? "";

  const result = new Loader({
    signal,
    every: REFRESH_MS,
    read: () => score(input.value),
    draw(verdict) {
      ignoreClicks(answers); // which move with the verdict's height
      fill(spoken, verdict && inWords(verdict));
      return verdict ? verdictView(verdict) : nothingYet();
    },
  });
  const labels = canLabel && [h("h2", "Label it"), labelling(input, signal)];
  const answers = h("div.card", labels, reporting(input, signal, canLabel));
  answers.hidden = !input.value.trim();
  input.addEventListener("input", () => {
    address.remember({ text: input.value });
    answers.hidden = !input.value.trim();
    result.restart();
  });

  const top = heading("Try a text", "The server stores nothing unless you label or report it.");
  const form = h("div.card", h("label", { for: "tried" }, h("h2", "Text")), input);
  fill(root, top, form, result.element, answers, spoken);
  input.focus();
}

async function score(text) {
  if (!text.trim()) return null;
  const [verdict] = await post("v1/classify?explain=true", [text]);
  if (verdict.error) throw new Refusal(verdict.error, 400);
  return { ...verdict, id: null, at: null, post: { text } }; // which differ at each call
}

const nothingYet = () => empty("No text yet", "Paste a message to see its scores and the reasons.");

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

function labelling(input, signal) {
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
      actionButton(kind, wording(detector, value), () => label(detector, value));
    const about = { role: "group", "aria-label": question(detector) };
    return h("div.row", about, choice("button.bad", true), choice("button.good", false));
  };
  const read = async () => (await get("v1/review/summary")).detectors;
  return new Loader({ signal, read, draw: (all) => h("div.row.choices", all.map(group)) }).element;
}

/** A report is followed to the pool, since one whose campaign has an answer never gets there. */
function reporting(input, signal, canFollow) {
  const sent = () => {
    const report = address.recall("report");
    return report?.text === input.value ? report : null;
  };
  async function send() {
    // The same id for the same text, so that a second press makes no second post.
    const { id, text } = sent() ?? { id: `console:${randomId()}`, text: input.value };
    address.remember({ report: { id, text } });
    const body = [{ id, text, source: "console" }];
    const what = "Send to review";
    const { done } = await act({ what, path: "v1/reports", body, about: text, keep: true });
    if (signal.aborted) return;
    address.remember({ report: { id, text, isSaved: done } });
    fate.reload();
  }
  async function read() {
    const report = sent();
    if (!report?.isSaved) return null;
    const [item] = canFollow ? await post("v1/review/current", { ids: [report.id] }) : [];
    return { item };
  }
  const draw = (found) => found && h("p.row", fateOf(found.item, canFollow));
  const fate = new Loader({ signal, every: REFRESH_MS, read, draw });
  fate.element.setAttribute("role", "status");
  input.addEventListener("input", () => fate.restart());
  const button = actionButton("button.small", "Send to review", send);
  return [h("div.row", h("span.muted", "Not sure? Let a moderator decide."), button), fate.element];
}

function fateOf(item, canFollow) {
  if (!canFollow) return "Reported. It goes to review unless an answer already covers it.";
  if (!item) return "Reported, but not in the pool yet. The trainer puts it there.";
  if (item.why) return ["It waits in Review.", postLink(item.id)];
  const words = "It does not wait in Review, because an answer covers it.";
  return [words, lastAnswer(item), postLink(item.id)];
}
