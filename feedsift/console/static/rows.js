// A list whose rows keep their places while the user may be aiming at one. They are updated where
// they are, and a button offers the new order.

import { h } from "./dom.js";
import { ignoreClicks, mayBeAiming } from "./pointer.js";
import { placeIn, redraw } from "./redraw.js";

const RECHECK_MS = 1000;
const IN_USE = ":hover, :has(:focus-visible, :checked, details[open])";

export class Rows {
  element = h("div.stack");
  #options;
  #rows = new Map(); // by key, in the order shown: {item, json, view, isGone}
  #items = new Map(); // the latest data, in its own order
  #list;
  #card;
  #timer;
  #news = h("button.small", { hidden: true, onclick: () => this.arrange() });

  /**
   * `key(item)` names a row. `draw(item)` returns its "li.entry", which is drawn anew when the item
   * changes; or, for a row with state of its own, `{element, update(item)}`. `empty()` returns what
   * shows when there are none. `tools` go in the bar above the rows. `onChange` follows updates.
   */
  constructor(options) {
    this.#options = options;
    this.#list = h("ul.entries", { "aria-label": options.label });
    const bar = h("div.row.tools", options.tools, h("span.grow"), this.#news);
    this.#card = h("div.card.list", bar, this.#list);
  }

  /** The items on screen, and their views. */
  get shown() {
    return [...this.#rows.values()].filter((row) => !row.isGone);
  }

  /**
   * For a Loader's `draw`. A row on screen that is in neither `items` nor `others` is blanked;
   * `others` are those that still exist, but have dropped out of the loaded pages.
   */
  show(items, isAsked, others = []) {
    const byKey = (all) => new Map(all.map((item) => [this.#options.key(item), item]));
    this.#items = byKey(items);
    const known = byKey([...others, ...items]);
    this.#guarding(isAsked, () => {
      for (const [key, row] of this.#rows) this.#update(row, known.get(key));
    });
    if (isAsked || !this.#rows.size) this.arrange();
    else this.#offer();
    this.#options.onChange?.();
    return this.element;
  }

  /** Puts the rows in the order of the latest data. */
  arrange() {
    const rowFor = (key, item) => this.#rows.get(key) ?? this.#update({}, item);
    this.#rows = new Map([...this.#items].map(([key, item]) => [key, rowFor(key, item)]));
    const elements = [...this.#rows.values()].map((row) => row.view.element);
    for (const element of elements) element.style.minHeight = "";
    redraw(this.#list, elements);
    redraw(this.element, elements.length ? this.#card : this.#options.empty());
    this.#news.hidden = true;
    this.#options.onChange?.();
  }

  #offer() {
    clearTimeout(this.#timer);
    const [wanted, shown] = [[...this.#items.keys()], [...this.#rows.keys()]];
    this.#news.hidden = JSON.stringify(wanted) === JSON.stringify(shown);
    if (this.#news.hidden || !this.element.isConnected) return;
    if (!(mayBeAiming() || this.#card.matches(IN_USE))) {
      return this.#guarding(false, () => this.arrange());
    }
    const fresh = wanted.filter((key) => !this.#rows.has(key)).length;
    redraw(this.#news, fresh ? `Show ${fresh} new` : "Refresh the list");
    this.#timer = setTimeout(() => this.#offer(), RECHECK_MS);
  }

  /** Rows that `change` moves ignore clicks for a moment. */
  #guarding(isAsked, change) {
    if (isAsked) return change();
    const measure = () =>
      [...this.#rows].map(([key, { view }]) => [key, view.element.getBoundingClientRect()]);
    const before = new Map(measure());
    for (const [key, { view }] of this.#rows) {
      view.element.style.minHeight = `${before.get(key).height}px`;
    }
    change();
    for (const [key, { top }] of measure()) {
      const hasMoved = !before.has(key) || Math.abs(top - before.get(key).top) > 1;
      if (hasMoved) ignoreClicks(this.#rows.get(key).view.element);
    }
  }

  #update(row, item) {
    const json = JSON.stringify(item);
    if (json === row.json) return row;
    if (item && row.view?.update) row.view.update(item);
    else this.#replace(row, item ? this.#options.draw(item) : gone());
    return Object.assign(row, { item, json, isGone: !item });
  }

  #replace(row, drawn) {
    const old = row.view?.element;
    row.view = drawn instanceof Element ? { element: drawn } : drawn;
    if (!old) return;
    const { element } = row.view;
    element.style.minHeight = old.style.minHeight;
    element.querySelectorAll("button").forEach(ignoreClicks); // they may now mean something else
    const restore = placeIn(old);
    old.replaceWith(element);
    restore(element);
  }
}

const gone = () => h("li.entry.muted", "This is no longer in the list.");
