// Flagged: a live list of campaigns, to search, confirm and overturn.

import { answerTo, give, undo, wording } from "../answers.js";
import { get } from "../api.js";
import { fill, h } from "../dom.js";
import { plural } from "../format.js";
import { empty, heading } from "../layout.js";
import { say, troubleBanner } from "../notices.js";
import { every, latest } from "../timing.js";
import { Row } from "./flagged/row.js";

const POLL_MS = 2000;
const STEP = 50;
const MOST = 500;

// A row is about one post, and another search may show another post of the same campaign.
const keyOf = (item) => `${item.campaign} ${item.revision} ${item.id}`;

export default function flagged(root, { signal }) {
  const page = new Flagged(root);
  every(POLL_MS, signal, () => page.load(), page.trouble.show);
}

class Flagged {
  trouble = troubleBanner();
  #rows = new Map();
  #items = [];
  #limit = STEP;
  #isAsked = true; // the user wants the list redrawn, even under the pointer
  #newest = latest();
  #list = h("ul.entries", { "aria-label": "Flagged campaigns" });
  #nothing = h("div");
  #status = h("span.muted", { role: "status" });
  #news = h("button.small", { hidden: true, onclick: () => this.#arrange() });
  #more = h("button", { hidden: true, onclick: () => this.#ask(this.#limit + STEP) }, "Show more");
  #all = h("input", { type: "checkbox", onchange: () => this.#selectAll() });
  #bulk = h("div.row", { role: "group", "aria-label": "Answer for the selected campaigns" });
  #search = h("input.search", {
    type: "search",
    placeholder: "Search text, sender, source or id",
    "aria-label": "Search flagged posts",
    maxlength: 1000,
    oninput: () => this.#ask(STEP),
  });
  #tools = h(
    "div.row.tools",
    h("label.row", this.#all, "Select all"),
    this.#status,
    h("span.grow"),
    this.#news,
    this.#bulk,
  );
  #card = h("div.card.list", { hidden: true }, this.#tools, this.#list);

  constructor(root) {
    const top = heading("Flagged", "One answer settles every post of a campaign.", this.#search);
    fill(root, top, this.trouble.element, this.#card, this.#nothing, this.#more);
  }

  async load() {
    const query = { q: this.#search.value.trim(), limit: this.#limit };
    const items = await this.#newest(() => get("v1/flagged", query));
    if (!items) return;
    this.trouble.show();
    this.#items = items;
    for (const item of items) this.#rows.get(keyOf(item))?.update(item);
    if (this.#isAsked || !this.#isInUse()) return this.#arrange();
    const fresh = items.filter((item) => !this.#rows.has(keyOf(item))).length;
    fill(this.#news, `Show ${fresh} new`).hidden = !fresh;
  }

  #ask(limit) {
    [this.#limit, this.#isAsked] = [limit, true];
    this.load().catch(this.trouble.show);
  }

  /** Rows must not move while someone is about to click one. */
  #isInUse() {
    const isActive = this.#list.matches(":hover, :has(:focus-visible, details[open])");
    return isActive || this.#selected().length > 0;
  }

  #arrange() {
    const actions = {
      answer: (rows, value) => this.#answer(rows, value),
      undo: (row) => this.#undo(row),
      select: () => this.#drawTools(),
    };
    const rowFor = (item) => this.#rows.get(keyOf(item)) ?? new Row(item, actions);
    this.#rows = new Map(this.#items.map((item) => [keyOf(item), rowFor(item)]));
    const elements = [...this.#rows.values()].map((row) => row.element);
    const isSame = (element, index) => element === this.#list.children[index];
    if (elements.length !== this.#list.children.length || !elements.every(isSame)) {
      fill(this.#list, elements);
    }
    this.#isAsked = false;
    this.#news.hidden = true;
    this.#card.hidden = !elements.length;
    this.#more.hidden = elements.length < this.#limit || this.#limit >= MOST;
    fill(this.#nothing, !elements.length && this.#emptyNote());
    this.#drawTools();
  }

  #emptyNote() {
    if (this.#search.value.trim()) return empty("No match", "No flagged post has all those words.");
    return empty("Nothing is flagged", "Flagged posts appear here as they arrive.");
  }

  #selected() {
    return [...this.#rows.values()].filter((row) => row.box.checked);
  }

  #selectAll() {
    for (const row of this.#rows.values()) row.box.checked = this.#all.checked && !row.box.disabled;
    this.#drawTools();
  }

  #drawTools() {
    const rows = this.#selected();
    const posts = rows.reduce((sum, row) => sum + row.item.count, 0);
    const status = rows.length
      ? `${plural(rows.length, "campaign")}, ${plural(posts, "post")}`
      : "";
    if (status === this.#status.textContent && !rows.length) return;
    fill(this.#status, status);
    const asked = new Set(rows.map((row) => row.item.asks));
    const words = (value) => [...asked].map((detector) => wording(detector, value)).join(" / ");
    const choice = (kind, value) =>
      h(kind, { onclick: () => this.#answerSelected(value) }, words(value));
    fill(
      this.#bulk,
      rows.length > 0 && [choice("button.small.bad", true), choice("button.small.good", false)],
    );
    this.#all.checked &&= rows.length > 0;
  }

  #answerSelected(value) {
    this.#answer(this.#selected(), value);
    this.#all.focus();
  }

  async #answer(rows, value) {
    for (const row of rows) row.mark(answerTo(row.item, { [row.item.asks]: value }));
    this.#drawTools();
    const refused = await give(rows.map((row) => row.answer));
    for (const row of rows) if (refused.includes(row.answer)) row.mark(null);
    const saved = rows.length - refused.length;
    if (saved) say(`Saved the answer for ${plural(saved, "campaign")}.`);
  }

  async #undo(row) {
    const { answer } = row;
    row.mark(null);
    if (await undo(answer)) say("Undone.");
  }
}
