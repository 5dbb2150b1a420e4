// One post with its reasons, all that has happened to it, and the buttons that overturn it.

import { actionButton } from "../../actions.js";
import { answerTo, give, undo, wording } from "../../answers.js";
import { fill, h } from "../../dom.js";
import { ago, number, plural } from "../../format.js";
import { badge } from "../../layout.js";
import { say } from "../../notices.js";
import { givenLine } from "../../posts/given.js";
import { entityLink, postLink, senderLink } from "../../posts/links.js";
import { postName, postText } from "../../posts/text.js";
import { actionBadge, conversation, reasons, scores } from "../../posts/verdict.js";
import { ignoreClicks } from "../../pointer.js";
import { redraw } from "../../redraw.js";

const DECIDERS = { model: "by the model", rule: "by a rule", moderator: "after an answer" };

/** The buttons keep their places and their meanings, whatever the verdict becomes. */
export class CaseRow {
  #case;
  #story = h("div.stack");
  #events = h("div.fact");
  #reach = h("p.muted");
  #scores = h("div.fact");
  #note = h("input", { maxlength: 1000, placeholder: "Note (optional)", "aria-label": "Note" });
  #controls = h("div.stack");
  element = h(
    "li.entry.case",
    this.#story,
    h("div.stack.side", this.#controls, this.#scores),
    this.#events,
  );

  constructor(found) {
    this.update(found);
  }

  update(found) {
    const before = this.#case;
    const judged = judgement((this.#case = found));
    redraw(this.#story, summary(found), conversation(judged), reasonsOf(judged));
    redraw(this.#events, events(found));
    fill(this.#reach, consequences(found, judged));
    fill(this.#scores, judged.scores ? [h("h3", "Scores"), scores(judged)] : null);
    if (String(before?.asks) !== String(found.asks)) this.#drawControls();
    if (before && before.post.text !== found.post.text) ignoreClicks(this.element);
  }

  #drawControls() {
    if (!this.#case.asks.length) return fill(this.#controls, h("p.muted", "No detector acts."));
    const alone = this.#choice("post", "This post alone");
    const together = this.#choice("campaign", "With its campaign");
    fill(this.#controls, this.#note, alone, together).lastChild.append(this.#reach);
  }

  /** One yes flags a post, but it passes only with a no for each detector that stops it. */
  #choice(scope, title) {
    const { asks } = this.#case;
    const button = (kind, detectors, value) => {
      const labels = Object.fromEntries(detectors.map((detector) => [detector, value]));
      const words = detectors.map((detector) => wording(detector, value)).join(", ");
      return actionButton(kind, words, () => this.#answer(labels, scope));
    };
    const buttons = [button("button.good", asks, false), button("button.bad", [asks[0]], true)];
    const group = { role: "group", "aria-label": title };
    return h("div.fact", group, h("h3", title), h("div.row", buttons));
  }

  async #answer(labels, scope) {
    const { id, post, last_answer } = this.#case;
    const note = this.#note.value.trim() || undefined;
    const answer = answerTo({ post: { ...post, id }, last_answer }, labels, { scope, note });
    if ((await give([answer])).length) return;
    this.#note.value = "";
    say(`Saved for this post ${scope === "post" ? "alone" : "and its campaign"}.`);
  }
}

/** The verdict that explains the present text: a model's or a rule's, or else the first. */
function judgement({ post, verdicts }) {
  const current = verdicts.filter((verdict) => !verdict.post);
  return { ...(current.findLast(({ by }) => by !== "moderator") ?? current[0]), post };
}

const reasonsOf = (judged) => (judged.reasons?.length ? reasons(judged) : null);

function summary(found) {
  const { id, action, post } = found;
  const facts = [
    post.source ? postName(post.source) : null,
    post.author == null ? null : senderLink(post.author),
  ];
  return h(
    "div.row",
    h("h2", postLink(id)),
    found.verdicts.length ? actionBadge(action) : badge("No verdict is stored"),
    h(
      "span.facts",
      facts.filter(Boolean).map((fact) => h("span", fact)),
    ),
  );
}

/** The trainer turns an answer into a verdict, which takes a moment, or longer while it is down. */
function isPending({ id, action, asks, answers, verdicts }) {
  const latest = answers.findLast((answer) => !answer.undone_at);
  const isNew = latest?.post === id && verdicts.length > 0 && latest.at > verdicts.at(-1).at;
  if (!(isNew && asks.length && asks.every((detector) => detector in latest.labels))) return false;
  return action !== (asks.some((detector) => latest.labels[detector]) ? "flag" : "pass");
}

function consequences({ reach: { posts, flagged } }, { by, action }) {
  const size = `${plural(posts, "stored post")}, ${number(flagged)} flagged.`;
  const effect =
    by === "rule" && action !== "review"
      ? "A rule decided this one, and an answer changes no other post that a rule decided."
      : "A no lifts its flags. A yes also flags its later posts.";
  return `${size} ${effect}`;
}

function events(found) {
  const lines = [
    ...found.verdicts.map((verdict) => [verdict.at, verdictLine(verdict)]),
    ...found.answers.map((answer) => [answer.at, answerLine(answer, found)]),
  ];
  const oldestFirst = lines.sort(([a], [b]) => a - b).map(([, line]) => line);
  const pending = "The answer is saved, but the trainer has not published its verdict yet.";
  return [
    h("h3", "Verdicts and answers"),
    h("ol.given", oldestFirst),
    isPending(found) && h("p.muted", pending),
  ];
}

function verdictLine({ action, by, why, undone, shadow, at, reasons, post }) {
  const rules = by === "moderator" ? [] : reasons.filter((reason) => "rule" in reason);
  const facts = [
    why === "report" ? "reported by a user" : undone ? "after an undo" : DECIDERS[by],
    shadow && `${shadow} in shadow mode`,
    ago(at),
    ...rules.map(({ rule }) => postName(rule)),
    post && "on an earlier text:",
  ];
  const spans = facts.filter(Boolean).map((fact) => h("span", fact));
  const earlier = post && h("div.remark", postText(post.text));
  return h("li.row", actionBadge(action), h("span.facts", spans), earlier);
}

/** An answer that was given elsewhere is undone there, where its reach is shown. */
function answerLine(answer, { id, post }) {
  if (answer.entity) return givenLine(answer, ["for ", entityLink(answer.entity)]);
  if (answer.post !== id)
    return givenLine(answer, ["for the campaign, on ", postLink(answer.post)]);
  const takeBack = async () => (await undo({ id, text: post.text, answer })) && say("Undone.");
  const button = !answer.undone_at && actionButton("button.small", "Undo", takeBack);
  return givenLine(
    answer,
    answer.scope === "post" ? "for this post alone" : "for the campaign",
    button,
  );
}
