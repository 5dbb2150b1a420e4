// History: who labelled what and when, and taking it back.

import { act, actionButton } from "../actions.js";
import { address } from "../address.js";
import { undo } from "../answers.js";
import { get } from "../api.js";
import { fill, h } from "../dom.js";
import { plural } from "../format.js";
import { empty, heading } from "../layout.js";
import { Loader } from "../loader.js";
import { say } from "../notices.js";
import { givenLine } from "../posts/given.js";
import { entityLink, postLink } from "../posts/links.js";
import { postName, postText } from "../posts/text.js";
import { redraw } from "../redraw.js";
import { Rows } from "../rows.js";

const REFRESH_MS = 5000;
const MOST_ANSWERS = 10;
const UNDO_ALL_MS = 10 * 60_000;

export default function history(root, { signal }) {
  const moderator = address.get("by");
  const isTheirs = ({ by }) => !moderator || by.toLowerCase() === moderator.toLowerCase();
  const undoAll = h("div.row");
  const rows = new Rows({
    label: "Labels",
    key: (label) => label.id,
    draw: (label) => entry(label, isTheirs),
    empty: () => emptyNote(moderator),
    tools: h("span.muted", "The latest change first"),
  });

  function draw(pages, isAsked) {
    const labels = pages.flatMap((page) => page.labels);
    const answers = labels.flatMap((label) => label.answers);
    const names = new Set(answers.filter(isTheirs).map(({ by }) => by));
    if (moderator) redraw(undoAll, [...names].map(undoAllButton));
    const oldest = pages.at(-1).before == null ? -1 : changedAt(labels.at(-1));
    const pushedOut = rows.shown.map(({ item }) => item).filter((one) => changedAt(one) <= oldest);
    return rows.show(labels, isAsked, pushedOut);
  }

  const loader = new Loader({
    signal,
    every: REFRESH_MS,
    read: (before) => get("v1/labels", { moderator, before }),
    next: (page) => page.before,
    moreLabel: "Show older",
    draw,
  });
  const summary = moderator ? ["Labels by ", postName(moderator), "."] : "Every label.";
  fill(root, heading("History", summary, undoAll, filter(moderator)), loader.element);
}

const changedAt = ({ answers }) => Math.max(...answers.map((one) => one.undone_at ?? one.at));

function emptyNote(moderator) {
  if (moderator) {
    return empty("No labels by this moderator", "A moderator's name is that of their token.");
  }
  return empty("No labels yet", "Every answer that a moderator gives is listed here.");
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
    location.hash = address.of("history", { by: name.value.trim() });
  }
  return h("form.row", { role: "search", onsubmit }, name, h("button", "Filter"));
}

function undoAllButton(moderator) {
  return actionButton("button.bad", `Undo all by ${moderator}`, async () => {
    const { done, reply } = await act({
      what: `Undo all by ${moderator}`,
      path: "v1/labels/undo-all",
      body: { moderator },
      timeout: UNDO_ALL_MS,
      ask: {
        question: `Undo every answer by ${moderator}?`,
        detail: "Their posts get back the verdicts that they had, and the model forgets them.",
        action: "Undo all",
      },
    });
    if (done) say(`Undid the answers on ${plural(reply.posts, "post")}.`);
  });
}

function entry({ id, entity, post, answers }, isTheirs) {
  const answer = answers.findLast((one) => !one.undone_at && isTheirs(one));
  const takeBack = async () => (await undo({ id, text: post.text, answer })) && say("Undone.");
  const body = h(
    "div.body",
    entity ? h("div.text", entityLink(entity)) : postText(post.text, { most: 400 }),
    h("ul.given", answers.slice(-MOST_ANSWERS).toReversed().map(given)),
    !entity && h("span.facts", postLink(id)),
  );
  const button = answer && actionButton("button.small", "Undo", takeBack);
  const isUndone = answers.every((one) => one.undone_at);
  return h("li.entry", { class: isUndone && "settled" }, body, button);
}

const given = (answer) => givenLine(answer, answer.scope === "post" && "for this post alone");
