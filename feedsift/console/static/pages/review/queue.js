// The campaigns that this moderator holds: the one on screen, and the next few, already loaded.

import { post } from "../../api.js";

const HELD = 3;
const FIGURES = ["count", "counts", "reach", "first_at", "last_at"];
const TAKEN = "Someone else has that campaign now.";

export class Queue {
  items = [];
  isDry = false; // the pool had no more to give when it was last asked
  #onChange;
  #filling = null;
  #reclaiming = new Set();
  #isOpen = true;

  /** `onChange` is given the reason if the item on screen was taken away. */
  constructor(onChange) {
    this.#onChange = onChange;
  }

  get current() {
    return this.items[0];
  }

  /** Leases as many as are missing. Calls that overlap share one request. */
  fill() {
    this.#filling ??= this.#lease().finally(() => (this.#filling = null));
    return this.#filling;
  }

  advance() {
    this.items.shift();
    this.#onChange();
  }

  /** Shows an item again at once, and leases it again when the server is `ready` for that. */
  async putBack(earlier, ready) {
    const item = { ...earlier }; // so that a reply from before the undo does not apply to it
    this.items = [item, ...this.items.filter((one) => one.campaign !== item.campaign)];
    this.#reclaiming.add(item);
    this.#onChange();
    try {
      await ready;
      if (!this.items.includes(item)) return;
      const isHeld = await post("v1/review/reclaim", { campaign: item.campaign, why: item.why });
      if (!isHeld) this.#drop(item, TAKEN);
    } finally {
      this.#reclaiming.delete(item);
    }
  }

  /** Keeps the leases alive and the figures current, and drops what has changed. */
  async renew() {
    const asked = this.items.filter((item) => !this.#reclaiming.has(item));
    if (!asked.length) return;
    const waves = campaignsOf(asked.filter((item) => item.entity));
    const [held, current] = await Promise.all([
      post("v1/review/renew", { campaigns: campaignsOf(asked) }),
      post("v1/review/current", { ids: asked.map((item) => item.id), waves }),
    ]);
    for (const item of asked.filter((one) => this.items.includes(one))) {
      const itsPost = current.find(({ id, entity }) => id === item.id && !entity);
      const reason = whatChanged(item, itsPost) ?? (held.includes(item.campaign) ? null : TAKEN);
      const now = item.entity ? current.find(({ entity }) => entity === item.entity) : itsPost;
      if (reason) this.#drop(item, reason);
      else if (now) for (const name of FIGURES) item[name] = now[name];
      if (reason && held.includes(item.campaign)) await this.#release([item]);
    }
  }

  /** Gives everything back, and takes no more until `open`. */
  close() {
    this.#isOpen = false;
    this.#release(this.items.splice(0));
  }

  open() {
    this.#isOpen = true;
    this.isDry = false;
  }

  async #lease() {
    while (this.#isOpen && this.items.length < HELD) {
      const count = HELD - this.items.length;
      const leased = await post("v1/review/lease", { count });
      if (!this.#isOpen) return this.#release(leased);
      const isNew = (item) => !this.items.some((one) => one.campaign === item.campaign);
      this.items.push(...leased.filter(isNew));
      this.isDry = leased.length < count;
      this.#onChange();
      if (this.isDry) return;
    }
  }

  #drop(item, reason) {
    const wasOnScreen = item === this.current;
    this.items = this.items.filter((one) => one !== item);
    this.#onChange(wasOnScreen ? reason : undefined);
  }

  async #release(items) {
    if (!items.length) return;
    const body = { campaigns: campaignsOf(items) };
    await post("v1/review/release", body, { keepalive: true }).catch(() => {}); // they also run out
  }
}

const campaignsOf = (items) => items.map((item) => item.campaign);

function whatChanged(item, now) {
  if (!now) return "That post has been deleted or erased.";
  if (now.post.text !== item.post.text) return "That post has been edited.";
  if (item.entity || !now.last_answer || now.last_answer === item.last_answer) return null;
  return `${now.answered_by} has answered that campaign meanwhile.`;
}
