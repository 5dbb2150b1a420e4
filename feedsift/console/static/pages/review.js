// Review: one campaign at a time, one key for each answer.

import { answerTo, give, undo, wording } from "../answers.js";
import { get, post } from "../api.js";
import { fill, h } from "../dom.js";
import { plural } from "../format.js";
import { onKeys } from "../keys.js";
import { empty, heading } from "../layout.js";
import { say, troubleBanner } from "../notices.js";
import { every } from "../timing.js";
import { controls } from "./review/controls.js";
import { Extras } from "./review/extras.js";
import { itemView } from "./review/item.js";
import { Queue } from "./review/queue.js";

const POLL_MS = 1000;
const IDLE_MS = 5 * 60_000; // then the items go back, so that nobody's break holds up a wave
const SURPRISE_MS = 700; // a key this soon after an item was taken away was meant for it

export default function review(root, { signal }) {
  const page = new Review(root);
  onKeys(page.actions, signal);
  every(POLL_MS, signal, () => page.poll(), page.trouble.show);
  signal.addEventListener("abort", () => page.queue.close());
  addEventListener("pagehide", () => page.rest(), { signal });
}

class Review {
  queue = new Queue((wasTaken) => this.#draw(wasTaken));
  trouble = troubleBanner();
  #stage = h("div");
  #progress = h("span.progress.muted");
  #spoken = h("p.unseen", { role: "status" });
  #done = []; // {item, outcome, answer} or {item, released}, for undo
  #summary = null;
  #shown;
  #shownAt = 0;
  #deafUntil = 0;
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

  constructor(root) {
    for (let digit = 1; digit <= 9; digit++) this.actions[digit] = () => this.#extras?.press(digit);
    this.#controls = controls(this.actions);
    const top = heading("Review", null, this.#progress);
    fill(root, top, this.trouble.element, this.#controls.element, this.#stage, this.#spoken);
    root.classList.add("review");
    this.#draw();
  }

  async poll() {
    if (this.queue.current && Date.now() - this.#shownAt > IDLE_MS) this.rest();
    this.#summary = await get("v1/review/summary");
    await this.queue.renew();
    await this.queue.fill();
    this.trouble.show();
    this.#draw();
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
      return { released: post("v1/review/release", body).catch(this.trouble.show) };
    });
  }

  #finish(act) {
    const item = this.queue.current;
    if (!item || Date.now() < this.#deafUntil) return;
    const step = { item, ...act(item) };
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
    this.queue.putBack(step.item, ready).catch(this.trouble.show);
  }

  #refill() {
    this.queue.fill().catch(this.trouble.show);
  }

  #draw(wasTaken = false) {
    if (wasTaken) {
      this.#deafUntil = Date.now() + SURPRISE_MS;
      say("Someone else has that campaign now.");
    }
    this.#controls.show(this.queue.current, this.#done.length > 0);
    const answered = this.#done.filter((step) => step.outcome).length;
    const waiting = this.#summary && `${plural(this.#summary.campaigns, "campaign")} waiting`;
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
    [this.#shown, this.#shownAt, this.#extras] = [wanted, Date.now(), null];
    fill(this.#stage, this.queue.current ? this.#item(wanted) : this.#placeholder(wanted));
    if (hadFocus) document.getElementById("page").focus({ preventScroll: true });
    scrollTo(0, 0);
    const next = this.queue.current && `Next: ${wanted.post.text.slice(0, 500)}`;
    const news = next ?? this.#stage.querySelector("h2")?.textContent;
    fill(this.#spoken, [this.#last, news].filter(Boolean).join(". "));
  }

  #item(item) {
    const others = (this.#summary?.detectors ?? []).filter((detector) => detector !== item.asks);
    this.#extras = new Extras(others, (words) => fill(this.#spoken, words));
    return itemView(item, this.#extras.element);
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
