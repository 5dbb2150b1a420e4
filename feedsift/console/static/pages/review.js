// Review: one campaign at a time, one key for each answer.

import { act } from "../actions.js";
import { answerTo, give, undo, wording } from "../answers.js";
import { get } from "../api.js";
import { fill, h } from "../dom.js";
import { plural } from "../format.js";
import { onKeys } from "../keys.js";
import { empty, heading } from "../layout.js";
import { Loader } from "../loader.js";
import { say } from "../notices.js";
import { controls } from "./review/controls.js";
import { Extras } from "./review/extras.js";
import { itemView } from "./review/item.js";
import { Queue } from "./review/queue.js";

const REFRESH_MS = 1000;
const IDLE_MS = 5 * 60_000; // then the items go back, so that nobody's break holds up a wave
const SURPRISE_MS = 700; // a key this soon after an item was taken away was meant for it

export default function review(root, { signal }) {
  const page = new Review(root, signal);
  onKeys(page.actions, signal);
  signal.addEventListener("abort", () => page.queue.close());
  addEventListener("pagehide", () => page.rest(), { signal });
}

class Review {
  queue = new Queue((loss) => this.#draw(loss));
  #loader;
  #stage = h("div");
  #progress = h("span.progress.muted");
  #spoken = h("p.unseen", { role: "status" });
  #done = []; // {item, outcome, answer} or {item, released}, for undo
  #view;
  #shown;
  #shownAt = 0;
  #deafUntil = 0;
  #wasLost = false;
  #isResting = false;
  #extras;
  #controls;
  #last = "";

  actions = {
    y: () => this.#answer(true),
    n: () => this.#answer(false),
    s: () => this.#skip(),
    u: () => this.#undo(),
  };

  constructor(root, signal) {
    for (let digit = 1; digit <= 9; digit++) this.actions[digit] = () => this.#extras?.press(digit);
    this.#controls = controls(this.actions);
    this.#loader = new Loader({
      signal,
      every: REFRESH_MS,
      read: () => this.#read(),
      draw: () => {
        this.#draw();
        return [this.#controls.element, this.#stage];
      },
    });
    fill(root, heading("Review", null, this.#progress), this.#loader.element, this.#spoken);
    root.classList.add("review");
  }

  async #read() {
    if (this.#view && Date.now() - this.#shownAt > IDLE_MS) this.rest();
    const filled = this.queue.renew().then(() => this.queue.fill());
    const [summary] = await Promise.all([get("v1/review/summary"), filled]);
    this.#view?.update();
    return summary;
  }

  rest() {
    this.#isResting = true;
    this.queue.close();
    this.#draw();
  }

  #resume() {
    this.#isResting = false;
    this.queue.open();
    this.#refill();
  }

  #answer(value) {
    this.#finish((item) => {
      const answer = answerTo(item, { ...this.#extras.labels, [item.asks]: value });
      this.#save(answer);
      return { outcome: wording(item.asks, value), answer };
    });
  }

  async #save(answer) {
    const refused = await give([answer]);
    this.#done = this.#done.filter((step) => !refused.includes(step.answer));
  }

  #skip() {
    this.#finish((item) => {
      const body = { campaigns: [item.campaign], skip: true };
      const about = item.entity ?? item.post.text;
      return {
        released: act({ what: "Skip", path: "v1/review/release", body, about, keep: true }),
      };
    });
  }

  #finish(send) {
    const item = this.queue.current;
    if (!item || item !== this.#shown || performance.now() < this.#deafUntil) return;
    const step = { item, ...send(item) };
    this.#done.push(step);
    this.#last = step.outcome ? `Answered “${step.outcome}”` : "Skipped";
    this.queue.advance();
    this.#refill();
  }

  #undo() {
    const step = this.#done.pop();
    if (!step) return;
    if (this.#isResting) this.#resume();
    const ready = step.answer ? undo(step.answer) : step.released;
    this.#last = "Undone";
    const refresh = () => this.#loader.refresh(); // which also shows why, if this failed
    this.queue.putBack(step.item, ready).then(refresh, refresh);
  }

  #refill() {
    this.queue.fill().catch(() => this.#loader.refresh());
  }

  /** `loss` says why the item on screen was taken away. */
  #draw(loss) {
    const summary = this.#loader.data;
    if (!summary) return;
    if (loss) {
      this.#last = loss.replace(/\.$/, "");
      this.#wasLost = true;
      say(loss);
    }
    this.#controls.show(this.queue.current, this.#done.length > 0);
    const answered = this.#done.filter((step) => step.outcome).length;
    const waiting = `${plural(summary.campaigns, "campaign")} waiting`;
    fill(
      this.#progress,
      [this.#last, answered && `${answered} done`, waiting].filter(Boolean).join(" · "),
    );
    const wanted = this.queue.current ?? this.#whyNone();
    if (wanted !== this.#shown) this.#show(wanted);
  }

  #whyNone() {
    if (this.#isResting) return "resting";
    return this.queue.isDry ? "empty" : "loading";
  }

  #show(wanted) {
    const hadFocus = this.#stage.contains(document.activeElement);
    // The item that follows a loss may be late, and a key that soon is still not meant for it.
    if (this.#wasLost) this.#deafUntil = performance.now() + SURPRISE_MS;
    this.#wasLost &&= wanted === "loading";
    [this.#shown, this.#shownAt, this.#extras, this.#view] = [wanted, Date.now(), null, null];
    fill(this.#stage, this.queue.current ? this.#item(wanted) : this.#placeholder(wanted));
    if (hadFocus) document.getElementById("page").focus({ preventScroll: true });
    scrollTo(0, 0);
    const next = this.queue.current && `Next: ${wanted.post.text.slice(0, 500)}`;
    const news = next ?? this.#stage.querySelector("h2")?.textContent;
    fill(this.#spoken, [this.#last, news].filter(Boolean).join(". "));
  }

  #item(item) {
    const others = this.#loader.data.detectors.filter((detector) => detector !== item.asks);
    this.#extras = new Extras(others, (words) => fill(this.#spoken, words));
    this.#view = itemView(item, this.#extras.element);
    return this.#view.element;
  }

  #placeholder(state) {
    if (state === "loading") return null;
    if (state === "empty") {
      const detail = "New posts appear here, except those that you skipped or that others hold.";
      return empty("Nothing to review", detail);
    }
    const note = empty("Paused", "You were away, so your campaigns went back to the pool.");
    note.append(h("button.primary", { onclick: () => this.#resume() }, "Resume"));
    return note;
  }
}
