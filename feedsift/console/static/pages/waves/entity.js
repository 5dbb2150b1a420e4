// One sender or contact, and the keys that block or clear it.

import { actionButton } from "../../actions.js";
import { answerTo, give, undo } from "../../answers.js";
import { get } from "../../api.js";
import { fill, h } from "../../dom.js";
import { onKeys } from "../../keys.js";
import { Loader } from "../../loader.js";
import { say } from "../../notices.js";
import { entityName } from "../../posts/links.js";
import { evidence, listsCard } from "./evidence.js";
import { stateBadge, stateOf } from "./profile.js";

const REFRESH_MS = 3000;

export function entityPage(entity, signal) {
  const controls = new Controls(signal, () => loader.reload());
  // Apart from the rest and seldom, since it reads every list.
  const listed = new Loader({
    signal,
    every: 10 * REFRESH_MS,
    read: () => get("v1/list-entries", { q: entity }),
    draw: listsCard,
  });
  const loader = new Loader({
    signal,
    every: REFRESH_MS,
    read: () =>
      Promise.all([get("v1/entities", { entity }), get("v1/entities/activity", { entity })]),
    draw: ([profile, activity]) => [
      controls.show(profile),
      evidence(profile, activity, listed.element),
    ],
  });
  return loader.element;
}

/** The page stays on its entity after an answer, so that a second press lands on nothing unseen. */
class Controls {
  #profile;
  #state; // as shown, or as last answered here
  #given = []; // U takes back only these, and never a colleague's answer
  #title = h("h2.entity");
  #element;
  #reload;

  constructor(signal, reload) {
    const button = (kind, key, label, work) =>
      actionButton(kind, [label, h("kbd", { "aria-hidden": "true" }, key)], work, {
        "aria-keyshortcuts": key,
      });
    const buttons = {
      b: button("button.bad", "B", "Block", () => this.#answer("blocked")),
      c: button("button.good", "C", "Clear", () => this.#answer("cleared")),
      u: button("button", "U", "Undo", () => this.#undo()),
    };
    const press = (one) => () => one.isConnected && one.click();
    const keys = Object.entries(buttons).map(([key, one]) => [key, press(one)]);
    onKeys(Object.fromEntries(keys), signal);
    this.#reload = reload;
    this.#element = h("div.card.controls", this.#title, Object.values(buttons));
  }

  show(profile) {
    [this.#profile, this.#state] = [profile, stateOf(profile)];
    fill(this.#title, entityName(profile.entity), " ", stateBadge(profile));
    return this.#element;
  }

  async #answer(state) {
    const { entity, labels } = this.#profile;
    if (state === this.#state) return say(`It is ${state} already.`);
    // Clearing must lift a yes for any detector.
    const lifted = Object.keys(labels).filter((detector) => labels[detector]);
    const said =
      state === "blocked" ? [["scam", true]] : ["scam", ...lifted].map((one) => [one, false]);
    const answer = answerTo(this.#profile, Object.fromEntries(said));
    this.#state = state;
    this.#given.push(answer);
    if (!(await give([answer])).length) say(`${entity} is ${state}.`);
    this.#reload();
  }

  async #undo() {
    const answer = this.#given.pop();
    if (!answer) return say("You have given no answer on this page.");
    this.#state = null;
    if (await undo(answer)) say("Undone.");
    this.#reload();
  }
}
