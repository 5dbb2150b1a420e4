// One flagged campaign in the list.

import { labelBadges, undo, wording } from "../../answers.js";
import { fill, h } from "../../dom.js";
import { percent, plural } from "../../format.js";
import { badge } from "../../layout.js";
import { say } from "../../notices.js";
import { ignoreClicks } from "../../pointer.js";
import { campaignFacts, lastAnswer, origin, variants } from "../../posts/campaign.js";
import { conversation, markedText, reasons } from "../../posts/verdict.js";
import { redraw } from "../../redraw.js";

const GLIMPSE = 280;
const UNDO_MS = 5 * 60_000; // for how long a cleared row stays in the list
let rows = 0;

export class Row {
  #given = null; // the answer from this row, until it is undone, refused or overtaken
  #isSaved = false;
  #changedAt = -Infinity;
  #own = new Set(); // ids of the answers from this row
  #facts = h("div.row");
  #reach = h("div.stack");
  #buttons = h("div.row.answers", { role: "group" });
  #details = h("details", { ontoggle: () => this.#drawDetails() }, h("summary", "Details"));
  #answer;

  constructor(item, { answer, select }) {
    const id = `flagged-${rows++}`;
    const text = Object.assign(markedText(item, GLIMPSE), { id });
    this.#buttons.setAttribute("aria-labelledby", id);
    this.box = h("input", { type: "checkbox", "aria-labelledby": id, onchange: select });
    const body = h("div.body", text, this.#facts, this.#details);
    this.element = h("li.entry", this.box, body, this.#buttons);
    [this.item, this.#answer] = [item, answer];
    this.#drawFacts();
    this.#drawButtons();
  }

  get isUndoOffered() {
    return Date.now() - this.#changedAt < UNDO_MS;
  }

  update(item) {
    const before = this.item;
    this.item = item;
    const isOwn = this.#own.has(item.last_answer) || this.#own.has(before.last_answer);
    const isOvertaken = this.#isSaved && item.last_answer !== this.#given.answer.id;
    const isFlaggedAgain = this.#isSaved && isLaterFlag(item, this.#given);
    const isNews = item.asks !== before.asks || (item.last_answer !== before.last_answer && !isOwn);
    if (isOvertaken || isFlaggedAgain || (isNews && !this.#given)) {
      this.#show(null);
      ignoreClicks(this.element);
    }
    this.#drawFacts();
  }

  /** An answer is on its way. */
  mark(given) {
    this.#own.add(given.answer.id);
    this.#changedAt = Date.now();
    this.#show(given);
  }

  /** The server has taken it, or refused it. */
  settle(given, isSaved) {
    if (given !== this.#given) return;
    this.#show(isSaved ? given : null, isSaved);
    if (!isSaved) ignoreClicks(this.element);
  }

  async #undo() {
    const given = this.#given;
    this.#changedAt = Date.now();
    this.#show(null);
    if (await undo(given)) say("Undone.");
  }

  #show(given, isSaved = false) {
    const hasChanged = given === null || given !== this.#given;
    [this.#given, this.#isSaved] = [given, isSaved];
    this.box.checked = false;
    this.box.disabled = given !== null;
    this.element.classList.toggle("settled", given !== null);
    if (hasChanged) this.#drawButtons();
    else this.#buttons.firstChild.replaceWith(this.#outcome());
  }

  #outcome() {
    return this.#isSaved ? labelBadges(this.#given.labels)[0] : badge("Saving…");
  }

  #drawButtons() {
    const hadFocus = this.#buttons.contains(document.activeElement);
    const choice = (kind, value) =>
      h(kind, { onclick: () => this.#answer(this, value) }, wording(this.item.asks, value));
    const content = this.#given
      ? [this.#outcome(), h("button.small", { onclick: () => this.#undo() }, "Undo")]
      : [choice("button.small.bad", true), choice("button.small.good", false)];
    fill(this.#buttons, content);
    if (hadFocus) this.#buttons.querySelector("button").focus({ preventScroll: true });
  }

  #drawFacts() {
    const { item } = this;
    const score = item.scores[item.asks];
    redraw(
      this.#facts,
      badge(plural(item.count, "post"), item.count > 1 ? "accent" : null),
      score != null && badge(`${item.asks} ${percent(score)}`),
      !this.#given && lastAnswer(item),
      origin(item),
    );
    if (this.#details.open) redraw(this.#reach, campaignFacts(item));
  }

  /** Only when they are opened, since a page has many rows. */
  #drawDetails() {
    const { item } = this;
    const [summary] = this.#details.children;
    while (summary.nextSibling) summary.nextSibling.remove();
    if (!this.#details.open) return;
    const reach = fill(this.#reach, campaignFacts(item));
    this.#details.append(h("div.stack", conversation(item), reasons(item), reach, variants(item)));
  }
}

/** Whether the post was flagged after this answer had cleared it. */
function isLaterFlag(item, given) {
  return !given.labels[item.asks] && item.action === "flag" && item.at > item.answered_at;
}
