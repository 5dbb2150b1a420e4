// One flagged campaign in the list.

import { labelBadges, wording } from "../../answers.js";
import { fill, h } from "../../dom.js";
import { percent, plural } from "../../format.js";
import { badge } from "../../layout.js";
import { campaignFacts, origin, variants } from "../../posts/campaign.js";
import { conversation, markedText, reasons } from "../../posts/verdict.js";

const GLIMPSE = 280;
let rows = 0;

export class Row {
  /** What this page answered, if anything. Such a row stays, to be undone. */
  answer = null;
  #facts = h("div.row");
  #buttons = h("div.row.answers");
  #actions;

  constructor(item, actions) {
    const id = `flagged-${rows++}`;
    const text = markedText(item, GLIMPSE);
    text.id = id;
    this.#actions = actions;
    this.box = h("input", { type: "checkbox", "aria-labelledby": id, onchange: actions.select });
    const details = h(
      "details",
      { ontoggle: () => this.#detail(details) },
      h("summary", "Details"),
    );
    const body = h("div.body", text, this.#facts, details);
    this.element = h("li.entry", this.box, body, this.#buttons);
    this.#buttons.setAttribute("role", "group");
    this.#buttons.setAttribute("aria-labelledby", id);
    this.update(item);
    this.mark(null);
  }

  /** Newer figures. An answer is about the text, and the other answers, that were shown. */
  update(item) {
    const { post, reasons } = this.item ?? item;
    const { last_answer } = this.answer ? this.item : item;
    this.item = { ...item, post, reasons, last_answer };
    const score =
      item.asks in item.scores && badge(`${item.asks} ${percent(item.scores[item.asks])}`);
    const count = badge(plural(item.count, "post"), item.count > 1 ? "accent" : null);
    fill(this.#facts, count, score, !this.answer && labelBadges(item.labels), origin(item));
  }

  mark(given) {
    const hadFocus = this.#buttons.contains(document.activeElement);
    const { asks } = this.item;
    const { answer, undo } = this.#actions;
    const choice = (kind, value) =>
      h(kind, { onclick: () => answer([this], value) }, wording(asks, value));
    this.answer = given;
    this.box.checked = false;
    this.box.disabled = given !== null;
    this.element.classList.toggle("settled", given !== null);
    if (given === null) {
      fill(this.#buttons, choice("button.small.bad", true), choice("button.small.good", false));
    } else {
      const onclick = (event) => event.detail < 2 && undo(this); // not a double click's second half
      const back = h("button.small", { onclick }, "Undo");
      fill(this.#buttons, labelBadges(given.labels), back);
    }
    if (hadFocus) this.#buttons.querySelector("button").focus();
  }

  #detail(details) {
    const { item } = this;
    const hasMore = item.post.context?.length || Array.from(item.post.text).length > GLIMPSE;
    const parts = [
      hasMore ? conversation(item) : null,
      reasons(item),
      campaignFacts(item),
      variants(item),
    ];
    details.querySelector(".stack")?.remove();
    if (details.open) details.append(h("div.stack", parts));
  }
}
