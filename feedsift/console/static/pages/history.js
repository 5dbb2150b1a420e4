// History: who labelled what and when, and taking it back.

import { labelBadges, undo } from "../answers.js";
import { get, post } from "../api.js";
import { fill, h } from "../dom.js";
import { ago, plural } from "../format.js";
import { empty, heading } from "../layout.js";
import { confirm, say, troubleBanner, warn } from "../notices.js";
import { postName, postText } from "../posts/text.js";

const MOST_ANSWERS = 10;
const UNDO_ALL_MS = 10 * 60_000;

export default async function history(root, { query }) {
  const moderator = query.get("by") ?? "";
  const trouble = troubleBanner();
  const list = h("ul.entries", { "aria-label": "Labels" });
  const card = h("div.card.list", { hidden: true }, list);
  const nothing = h("div");
  const more = h("button", { hidden: true, onclick: () => load(before) }, "Show older");
  let before = null;

  async function load(from) {
    try {
      const page = await get("v1/labels", { moderator, before: from });
      fill(
        list,
        from == null ? [] : [...list.children],
        page.labels.map((one) => entry(one, moderator)),
      );
      before = page.before;
      more.hidden = before == null;
      card.hidden = !list.children.length;
      fill(nothing, card.hidden && emptyNote(moderator));
      trouble.show();
    } catch (error) {
      trouble.show(error);
    }
  }

  const everything = moderator && undoAllButton(moderator, () => load(null));
  const summary = moderator
    ? ["Labels by ", postName(moderator), "."]
    : "Every label, the latest change first.";
  fill(
    root,
    heading("History", summary, filter(moderator), everything),
    trouble.element,
    card,
    nothing,
    more,
  );
  await load(null);
}

const addressOf = (moderator) => `#/history?${new URLSearchParams({ by: moderator })}`;

function emptyNote(moderator) {
  if (moderator)
    return empty("No labels by this moderator", "A moderator's name is that of their token.");
  return empty("No labels yet", "Answers given in Review, Flagged and Try a text are listed here.");
}

function filter(moderator) {
  const name = h("input", {
    type: "search",
    value: moderator,
    placeholder: "Moderator",
    "aria-label": "Moderator",
  });
  function onsubmit(event) {
    event.preventDefault();
    location.hash = addressOf(name.value.trim());
  }
  return h("form.row", { role: "search", onsubmit }, name, h("button", "Filter"));
}

function undoAllButton(moderator, reload) {
  async function onclick() {
    const detail = "Their posts get back the verdicts that they had, and the model forgets them.";
    if (!(await confirm(`Undo every answer by ${moderator}?`, detail, "Undo all"))) return;
    try {
      const { posts } = await post("v1/labels/undo-all", { moderator }, { timeout: UNDO_ALL_MS });
      say(`Undid the answers on ${plural(posts, "post")}.`);
    } catch (error) {
      warn(`Some answers may not be undone: ${error.message}`);
    }
    await reload();
  }
  return h("button.bad", { onclick }, "Undo all");
}

function entry(label, moderator) {
  const isTheirs = (answer) => !answer.undone_at && (!moderator || answer.by === moderator);
  const last = label.answers.findLast(isTheirs);

  async function takeBack() {
    button.disabled = true;
    const isUndone = await undo({ id: label.id, text: label.post.text, answer: last });
    button.disabled = false;
    if (!isUndone) return;
    say("Undone.");
    Object.assign(last, { undone_at: Date.now() });
    const redrawn = entry(label, moderator);
    element.replaceWith(redrawn);
    redrawn.focus();
  }

  const button = last && h("button.small", { onclick: takeBack }, "Undo");
  const answers = h("ul.given", label.answers.slice(-MOST_ANSWERS).toReversed().map(given));
  const body = h("div.body", postText(label.post.text, { most: 400 }), answers);
  const isSettled = label.answers.every((answer) => answer.undone_at);
  const element = h("li.entry", { tabindex: -1, class: isSettled && "settled" }, body, button);
  return element;
}

function given({ labels, by, at, undone_by, undone_at }) {
  const who = h("a", { href: addressOf(by) }, postName(by));
  const undone =
    undone_at &&
    h("span", "undone ", undone_by && ["by ", postName(undone_by), " "], ago(undone_at));
  const facts = h("span.facts", h("span", who), h("span", ago(at)), undone);
  return h("li.row", { class: undone_at && "undone" }, labelBadges(labels), facts);
}
