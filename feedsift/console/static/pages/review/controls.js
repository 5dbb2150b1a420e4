// The question and its buttons. They stay in place, and keep the focus, as items come and go.

import { question, wording } from "../../answers.js";
import { fill, h } from "../../dom.js";

export function controls(actions) {
  const title = h("h2", { id: "asked" });
  const [yes, no] = [h("span"), h("span")];
  const button = (selector, key, name) => {
    const hint = h("kbd", { "aria-hidden": "true" }, key.toUpperCase());
    return h(selector, { onclick: actions[key], "aria-keyshortcuts": key }, name, hint);
  };
  const answers = [button("button.bad", "y", yes), button("button.good", "n", no)];
  const [skip, undo] = [button("button", "s", "Skip"), button("button", "u", "Undo")];

  function show(item, canUndo) {
    const detector = item?.asks ?? "scam";
    fill(title, question(detector, item?.entity));
    fill(yes, wording(detector, true));
    fill(no, wording(detector, false));
    // A button that is really disabled would drop the keyboard's focus.
    for (const one of [...answers, skip]) one.setAttribute("aria-disabled", !item);
    undo.setAttribute("aria-disabled", !canUndo);
  }

  const group = { role: "group", "aria-labelledby": "asked" };
  return { element: h("div.card.controls", group, title, answers, skip, undo), show };
}
