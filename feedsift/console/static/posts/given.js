// One answer as a line: what was said, by whom and when, and who undid it.

import { address } from "../address.js";
import { labelBadges } from "../answers.js";
import { h } from "../dom.js";
import { ago } from "../format.js";
import { postName, postText } from "./text.js";

/** `about` says what the answer was for, and `button` comes last. Put lines in a "ul.given". */
export function givenLine({ labels, by, at, note, undone_by, undone_at }, about, button) {
  const facts = [
    h("a", { href: address.of("history", { by }) }, postName(by)),
    ago(at),
    about,
    undone_at && ["undone ", undone_by && ["by ", postName(undone_by), " "], ago(undone_at)],
  ];
  const spans = facts.filter(Boolean).map((fact) => h("span", fact));
  return h(
    "li.row",
    { class: undone_at && "undone" },
    labelBadges(labels),
    h("span.facts", spans),
    button,
    note ? h("div.remark", postText(note)) : null,
  );
}
