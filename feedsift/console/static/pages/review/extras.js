// Answers for the detectors that were not asked about. They go along with the main answer.

import { wording } from "../../answers.js";
import { fill, h } from "../../dom.js";

export class Extras {
  labels = Object.create(null); // a detector may be named "constructor"
  #buttons;

  constructor(detectors, announce) {
    this.#buttons = detectors.map((detector, index) => this.#button(detector, index + 1, announce));
    const heading = h("h3", "Also label");
    this.element = detectors.length > 0 && h("div.fact", heading, h("div.row", this.#buttons));
  }

  press(digit) {
    this.#buttons[digit - 1]?.click();
  }

  /** Each press goes on from no answer, to yes, to no. */
  #button(detector, digit, announce) {
    const name = h("span", `${wording(detector, true)}?`);
    const key = digit <= 9 && h("kbd", { "aria-hidden": "true" }, digit);
    const onclick = () => {
      const value = { undefined: true, true: false }[this.labels[detector]];
      if (value === undefined) delete this.labels[detector];
      else this.labels[detector] = value;
      fill(name, value === undefined ? `${wording(detector, true)}?` : wording(detector, value));
      button.classList.toggle("bad", value === true);
      button.classList.toggle("good", value === false);
      announce(name.textContent);
    };
    const attributes = { onclick, "aria-keyshortcuts": key && digit, "data-repeats": true };
    const button = h("button.small", attributes, name, key);
    return button;
  }
}
