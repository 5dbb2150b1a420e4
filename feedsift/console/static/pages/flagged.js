// Flagged: a live list of campaigns, to search, confirm and overturn.

import { address } from "../address.js";
import { answerTo, give, wording } from "../answers.js";
import { get, post } from "../api.js";
import { fill, h } from "../dom.js";
import { plural } from "../format.js";
import { empty, heading } from "../layout.js";
import { Loader } from "../loader.js";
import { say } from "../notices.js";
import { Rows } from "../rows.js";
import { Row } from "./flagged/row.js";

const REFRESH_MS = 2000;
const STEP = 50;
const MOST = 500;

// A row is about one text of one post, so an answer cannot pass to another.
const keyOf = ({ id, post }) => JSON.stringify([id, post.text]);

export default function flagged(root, { signal }) {
  new Flagged(root, signal);
}

class Flagged {
  #loader;
  #drawnQuery;
  #listed = []; // as last given to the rows
  #search = h("input.search", {
    type: "search",
    value: address.get("q"),
    placeholder: "Search text, sender, source or id",
    "aria-label": "Search flagged posts",
    maxlength: 1000,
    oninput: () => {
      address.set({ q: this.#search.value });
      this.#loader.restart();
    },
  });
  #all = h("input", { type: "checkbox", onchange: () => this.#selectAll() });
  #status = h("span.muted", { role: "status" });
  #yes = h("button.small.bad", { onclick: () => this.#answer(this.#selected(), true) });
  #no = h("button.small.good", { onclick: () => this.#answer(this.#selected(), false) });
  #rows = new Rows({
    label: "Flagged campaigns",
    key: keyOf,
    draw: (item) =>
      new Row(item, {
        answer: (row, value) => this.#answer([row], value),
        select: () => this.#drawTools(),
      }),
    empty: () =>
      this.#drawnQuery
        ? empty("No match", "No flagged post has all those words.")
        : empty("Nothing is flagged", "Flagged posts appear here as they arrive."),
    tools: [
      h("label.row", this.#all, "Select all"),
      h("div.bulk", { role: "group", "aria-label": "Answer for the selected campaigns" }, [
        this.#yes,
        this.#no,
        this.#status,
      ]),
    ],
    onChange: () => this.#drawTools(),
  });

  constructor(root, signal) {
    this.#loader = new Loader({
      signal,
      every: REFRESH_MS,
      read: (offset) => this.#read(offset ?? 0),
      next: ({ items, offset }) =>
        items.length === STEP && offset + STEP < MOST ? offset + STEP : null,
      draw: (pages, isAsked) => this.#draw(pages, isAsked),
    });
    const top = heading("Flagged", "One answer settles every post of a campaign.", this.#search);
    fill(root, top, this.#loader.element);
  }

  /** Rows stay on screen after they have left the list, so the first page also reads those. */
  async #read(offset) {
    const q = this.#search.value.trim();
    const items = await get("v1/flagged", { q, limit: STEP, offset });
    const known = [...this.#rows.shown.map(({ item }) => item), ...this.#listed];
    const ids = [...new Set(known.map(({ id }) => id))]
      .filter((id) => !items.some((item) => item.id === id))
      .slice(0, 2 * MOST);
    const isNeeded = offset === 0 && q === this.#drawnQuery && ids.length > 0;
    const others = isNeeded ? await post("v1/review/current", { ids }) : [];
    // An answered row's time runs out even if nothing else changes.
    const kept = this.#rows.shown.filter(({ view }) => view.isUndoOffered).length;
    return { q, offset, items, others, kept };
  }

  #draw(pages, isAsked) {
    const [{ q, others }] = pages;
    const items = pages.flatMap((page) => page.items);
    const latest = new Map([...others, ...items].map((item) => [keyOf(item), item]));
    const shown = q === this.#drawnQuery ? this.#rows.shown : [];
    for (const [index, { item, view }] of shown.entries()) {
      const now = latest.get(keyOf(item));
      if (!now || items.includes(now)) continue;
      // A campaign keeps the post that it is shown by, and an answered row stays to be undone.
      const place = items.findIndex(({ campaign }) => campaign === now.campaign);
      if (place >= 0 && now.action === "flag") items[place] = now;
      else if (view.isUndoOffered) items.splice(index, 0, now);
    }
    [this.#drawnQuery, this.#listed] = [q, items];
    return this.#rows.show(items, isAsked, [...latest.values()]);
  }

  #selected() {
    return this.#rows.shown.map(({ view }) => view).filter((row) => row.box.checked);
  }

  #selectAll() {
    for (const { view } of this.#rows.shown) {
      view.box.checked = this.#all.checked && !view.box.disabled;
    }
    this.#drawTools();
  }

  #drawTools() {
    const items = this.#selected().map((row) => row.item);
    const posts = items.reduce((sum, item) => sum + item.count, 0);
    const status = `${plural(items.length, "campaign")}, ${plural(posts, "post")}`;
    if (!items.length) fill(this.#status);
    else if (status !== this.#status.textContent) fill(this.#status, status);
    const asked = [...new Set(items.length ? items.map((item) => item.asks) : ["scam"])];
    for (const button of [this.#yes, this.#no]) {
      fill(button, asked.map((detector) => wording(detector, button === this.#yes)).join(" / "));
      button.setAttribute("aria-disabled", !items.length);
    }
    this.#all.checked &&= items.length > 0;
  }

  async #answer(rows, value) {
    const answers = rows.map(({ item }) => answerTo(item, { [item.asks]: value }));
    rows.forEach((row, index) => row.mark(answers[index]));
    this.#drawTools();
    const refused = await give(answers);
    rows.forEach((row, index) => row.settle(answers[index], !refused.includes(answers[index])));
    const saved = rows.length - refused.length;
    if (saved) say(`Saved the answer for ${plural(saved, "campaign")}.`);
  }
}
