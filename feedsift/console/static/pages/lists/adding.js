// The form that adds entries to a list, or begins one.

import { act, actionButton } from "../../actions.js";
import { h } from "../../dom.js";
import { number } from "../../format.js";
import { redraw } from "../../redraw.js";
import { say } from "../../notices.js";

const TIMEOUT_MS = 180_000; // a change waits for the list's lock, and then rewrites all of it
const EXPIRIES = {
  "": "Never",
  "2h": "In 2 hours",
  "1d": "In a day",
  "7d": "In a week",
  "30d": "In 30 days",
};
const ACTIONS = { "": "Choose…", flag: "Flag", review: "Review", allow: "Allow" };

/** For `act`. `options` may hold an `action` and `expires`. */
export function changeOf(list, body, options = {}) {
  const query = new URLSearchParams(Object.entries(options).filter(([, value]) => value));
  const path = `v1/lists/${encodeURIComponent(list)}?${query}`;
  return { method: "PATCH", path, body, timeout: TIMEOUT_MS };
}

export class AddForm {
  #lists = [];
  #entries = h("textarea", { rows: 2, required: true, spellcheck: "false", autocapitalize: "off" });
  #name = h("input", {
    list: "list-names",
    required: true,
    pattern: "[A-Za-z0-9][\\w.\\-]{0,63}",
    autocomplete: "off",
  });
  #names = h("datalist", { id: "list-names" });
  #action = select(ACTIONS, true);
  #expires = select(EXPIRIES, false);
  #problems = h("div", { role: "alert" });
  #onAdded;

  constructor(list, onAdded) {
    const button = actionButton("button.primary", "Add", () => this.#add());
    const onsubmit = (event) => {
      event.preventDefault();
      button.click();
    };
    this.#onAdded = onAdded;
    this.#name.value = list;
    this.#name.title = "Up to 64 letters, digits, dots, - and _";
    this.#name.addEventListener("input", () => this.#followName());
    this.element = h(
      "form.card",
      { "aria-label": "Add entries", onsubmit },
      h("h2", "Add entries"),
      field("Entries, one on each line", this.#entries),
      h(
        "div.settings",
        field("List", this.#name),
        field("Action", this.#action),
        field("Expires", this.#expires),
      ),
      this.#names,
      this.#problems,
      h("div.row.end", button),
    );
  }

  /** The lists that exist. */
  offer(lists) {
    this.#lists = lists;
    redraw(
      this.#names,
      lists.map(({ name }) => h("option", { value: name })),
    );
    this.#followName();
  }

  /** Only a new list has its action chosen. The server refuses one that is out of date. */
  #followName() {
    const known = this.#lists.find(({ name }) => name === this.#name.value);
    if (known || this.#action.disabled) this.#action.value = known?.action ?? "";
    this.#action.disabled = Boolean(known);
  }

  async #add() {
    if (!this.element.reportValidity()) return;
    const [typed, list] = [this.#entries.value, this.#name.value];
    const add = typed
      .split("\n")
      .map((line) => line.trim())
      .filter(Boolean);
    const options = { action: this.#action.value, expires: this.#expires.value };
    redraw(this.#problems);
    const { done, reply } = await act({
      what: `Add to ${list}`,
      ...changeOf(list, { add }, options),
    });
    if (!done) return;
    const hasKnown = add.length > reply.added + reply.bad;
    const others = hasKnown ? " Those that it had already now have this expiry." : "";
    say(`Added ${number(reply.added)} to ${list}.${others}`);
    if (reply.bad) redraw(this.#problems, leftOut(reply));
    else if (this.#entries.value === typed) this.#entries.value = "";
    this.#onAdded();
  }
}

function leftOut({ bad, errors }) {
  const lines = errors.map((error) => h("p", error.replace(/^add, item/, "Entry")));
  return h("div.banner.bad", h("strong", `${number(bad)} left out.`), lines);
}

const field = (name, control) => h("label.field", h("span.muted", name), control);

function select(names, required) {
  const options = Object.entries(names).map(([value, name]) => h("option", { value }, name));
  return h("select", { required }, options);
}
