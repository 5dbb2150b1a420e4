// The one way to load data: it is always marked as loading, current or stale, replies are drawn in
// order, and loading goes on by itself after an outage.

import { address } from "./address.js";
import { Refusal, RETRY_MS } from "./api.js";
import { h } from "./dom.js";
import { clock, sentence } from "./format.js";
import { showStale } from "./notices.js";
import { released } from "./pointer.js";
import { redraw } from "./redraw.js";

const SLOW_MS = 5000;
const MOST_PAGES = 100;
const SELECTION_MS = 6000; // time to copy selected text before it is redrawn

export class Loader {
  /** Its `data-state` is "loading", "current", "stale" (old data shows) or "failed" (none does). */
  element = h("div.loaded.stack");
  data;
  #content = h("div.stack.content");
  #note = h("div", { role: "alert" });
  #more;
  #options;
  #turn = 0;
  #isAsked = true;
  #isDrawn = false; // whether the content answers the present query
  #drawnJson;
  #drawnAt = 0;
  #loadedAt;
  #pages;
  #wanted;
  #wake = () => {};

  /**
   * `read(cursor)` fetches the data. `draw(data, isAsked)` returns the content for it; `isAsked` is
   * false for a refresh that the user did not ask for. `every` is the ms between refreshes.
   * A read that takes longer than `slowMs` marks the data as stale until it ends.
   * With `next(page)`, which gives the next page's cursor or null, `data` is an array of pages.
   */
  constructor(options) {
    const { signal, moreLabel = "Show more" } = (this.#options = options);
    const pages = options.next ? Number.parseInt(address.get("pages")) || 1 : 1;
    this.#pages = this.#wanted = Math.min(Math.max(pages, 1), MOST_PAGES);
    this.#more = h("button", { hidden: true, onclick: () => this.#showMore() }, moreLabel);
    this.element.append(this.#note, this.#content, this.#more);
    this.#mark("loading");
    addEventListener("acted", () => this.refresh(), { signal });
    addEventListener("online", () => this.#wake(), { signal });
    document.addEventListener("visibilitychange", () => this.#wake(), { signal });
    signal.addEventListener("abort", () => {
      showStale(this, null);
      this.refresh();
    });
    queueMicrotask(() => this.#run()); // once the caller has its reference
  }

  /** Loads again now, and drops a reply that is on its way. Every action causes this. */
  refresh() {
    this.#turn++;
    this.#wake();
  }

  /** The same, at the user's request, so rows may move. */
  reload() {
    this.#isAsked = true;
    this.refresh();
  }

  /** The query has changed. If the new one fails, the old one's data does not stay. */
  restart() {
    if (this.#options.next) address.set({ pages: null });
    [this.#pages, this.#wanted, this.#isDrawn] = [1, 1, false];
    if (this.element.dataset.state !== "failed") this.#mark("loading");
    this.reload();
  }

  #showMore() {
    this.#wanted = this.#pages + 1;
    address.set({ pages: this.#wanted });
    this.reload();
  }

  async #run() {
    while (!this.#options.signal.aborted) {
      const turn = this.#turn;
      const delay = await this.#attempt(() => turn === this.#turn);
      if (turn !== this.#turn) continue;
      await new Promise((wake) => {
        this.#wake = wake;
        if (delay) setTimeout(() => document.hidden || wake(), delay);
      });
    }
  }

  /** Resolves to the time until the next attempt, if there is to be one. */
  async #attempt(isLatest) {
    const { signal, every, slowMs = SLOW_MS } = this.#options;
    const fail = (reason) => signal.aborted || this.#fail(reason);
    const isFailing = () => ["stale", "failed"].includes(this.element.dataset.state);
    const slow = setTimeout(() => isFailing() || fail("the console is slow to answer"), slowMs);
    try {
      const data = await this.#read().finally(() => clearTimeout(slow));
      await released();
      if (!isLatest()) return null;
      const isComplete = this.#show(data);
      return isComplete ? every * this.#pages : RETRY_MS;
    } catch (error) {
      const isRefusal = error instanceof Refusal;
      if (!isRefusal) reportError(error);
      if (isLatest()) fail(isRefusal ? error.message : "the page has a fault; reload it");
      return isRefusal && (error.isPassing || error.status >= 500) ? RETRY_MS : every;
    }
  }

  /** All pages are read anew, so that none is added twice or left out of date. */
  async #read() {
    const { read, next } = this.#options;
    if (!next) return read();
    const pages = [await read(null)];
    while (pages.length < this.#wanted && next(pages.at(-1)) != null) {
      pages.push(await read(next(pages.at(-1))));
    }
    return pages;
  }

  /** False if drawing has to wait. */
  #show(data) {
    const { draw, next } = this.#options;
    const json = JSON.stringify(data);
    const mustWait = !this.#isAsked && json !== this.#drawnJson && this.#isBeingCopied();
    if (mustWait) return false;
    this.data = data;
    if (this.#isAsked || json !== this.#drawnJson) {
      redraw(this.#content, draw(data, this.#isAsked));
      [this.#drawnJson, this.#drawnAt] = [json, Date.now()];
    }
    if (next) {
      this.#pages = data.length;
      this.#more.hidden = next(data.at(-1)) == null || data.length >= MOST_PAGES;
    }
    [this.#isAsked, this.#isDrawn, this.#loadedAt] = [false, true, Date.now()];
    this.#mark("current");
    return true;
  }

  #isBeingCopied() {
    const { isCollapsed, anchorNode } = getSelection();
    const isSelected = !isCollapsed && this.#content.contains(anchorNode);
    return isSelected && Date.now() - this.#drawnAt < SELECTION_MS;
  }

  #fail(reason) {
    if (this.#isDrawn) this.#mark("stale", reason);
    else this.#mark("failed", reason);
  }

  #mark(state, reason) {
    this.element.dataset.state = state;
    this.element.setAttribute("aria-busy", state === "loading");
    const note = state === "failed" ? `Not loaded. ${sentence(reason)}` : "";
    if (note !== this.#note.textContent) redraw(this.#note, note ? h("p.banner.bad", note) : null);
    showStale(this, state === "stale" ? { since: clock(this.#loadedAt), reason } : null);
  }
}
