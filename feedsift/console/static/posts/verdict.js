// A verdict's parts: the post with its reasons marked, the scores, and the action.

import { h } from "../dom.js";
import { percent, plural } from "../format.js";
import { badge } from "../layout.js";
import { postName, postText } from "./text.js";

const ACTIONS = { flag: ["Flag", "bad"], review: ["Review", "warn"], pass: ["Pass", "good"] };
const OWN_FIELDS = ["id", "text", "context", "source", "author", "created_at", "revision"];
const MOST_TURNS = 10;
const FAINT = 0.1; // log-odds; marking less would only be noise

const spansOf = ({ reasons = [] }) => reasons.filter(({ weight }) => Math.abs(weight) >= FAINT);

export const actionBadge = (action) => badge(...ACTIONS[action]);

export function markedText(verdict, most) {
  return postText(verdict.post.text, { spans: spansOf(verdict), most });
}

export function conversation(verdict) {
  const turns = verdict.post.context ?? [];
  const [older, latest] = [turns.slice(0, -MOST_TURNS), turns.slice(-MOST_TURNS)];
  return [
    older.length > 0 &&
      h("details", h("summary", plural(older.length, "older turn")), thread("Older turns", older)),
    latest.length > 0 && thread("Earlier turns", latest),
    h("div.message", markedText(verdict)),
    otherFields(verdict.post),
  ];
}

/** A turn is a text, or an object with an author. */
function thread(name, turns) {
  const line = (turn) =>
    h(
      "li",
      turn.author != null && [h("b", postName(turn.author)), " "],
      postText(turn.text ?? turn),
    );
  return h("ol.context", { "aria-label": name }, turns.map(line));
}

/** The rest of the record, such as an ad's price, without what the text already shows. */
function otherFields(post) {
  const others = Object.entries(post).filter(([name]) => !OWN_FIELDS.includes(name));
  const lined = (value) => `\n${value}\n`.replace(/…\n$/, ""); // a long one comes cut
  const isNew = ([, value]) => !`\n${post.text}\n`.includes(lined(value));
  const line = ([path, value]) => [h("dt", postName(path)), h("dd", postText(String(value)))];
  const lines = others.flatMap(leaves).filter(isNew).map(line);
  return lines.length > 0 && h("dl.fields", { "aria-label": "Other fields" }, lines);
}

function leaves([path, value]) {
  if (typeof value !== "object") return [[path, value]];
  const isPlainList = Array.isArray(value) && value.every((one) => typeof one !== "object");
  if (isPlainList && value.length) return [[path, value.join(", ")]];
  return Object.entries(value ?? {}).flatMap(([key, inner]) => leaves([`${path}.${key}`, inner]));
}

/** In words too: for a screen reader, and for spans beyond the part of the text that is shown. */
export function reasons(verdict) {
  const rules = (verdict.reasons ?? []).filter((reason) => "rule" in reason);
  const signed = (weight) => `${weight < 0 ? "−" : "+"}${Math.abs(weight).toFixed(1)}`;
  const chip = ({ text, weight }) =>
    h("li.chip", postName(text), h("b", { class: weight < 0 ? "good" : "bad" }, signed(weight)));
  return h(
    "div.reasons",
    h("h3", "Reasons"),
    spansOf(verdict).length > 0 && h("ul.chips", spansOf(verdict).map(chip)),
    rules.map(({ rule }) => h("p.muted", postName(rule))),
  );
}

export function scores(verdict) {
  const line = ([detector, score]) => [
    h("dt", detector),
    h("dd", h("span.bar", h("span", { style: { width: percent(score, 1) } })), percent(score)),
  ];
  return h("dl.scores", Object.entries(verdict.scores).map(line));
}
