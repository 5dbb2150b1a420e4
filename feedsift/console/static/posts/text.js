// Hostile text, shown as it really is: nothing in it is hidden, obeyed or clickable.

import { fill, h } from "../dom.js";
import { number } from "../format.js";

const MOST = 3000; // code points, until the reader asks for all
const MOST_BREAKS = 3; // in a row
const MOST_BLANKS = 40;

const BLANK = /\s/;
const UNSEEN =
  /(?![\n\t \u3000])[\p{Default_Ignorable_Code_Point}\p{Cc}\p{Cs}\p{Z}\u2800\ufff9-\ufffc]/u;
const EMOJI = /[\p{Extended_Pictographic}\p{Emoji_Modifier}]/u;
const JOINING = /[\p{Script=Arabic}\u0900-\u0dff]/u; // Persian and Indic spelling uses joiners
const RIGHT_TO_LEFT = /[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]/u;

/** `spans` count code points, as the API does; a string's own indices would not. */
export function postText(text, { spans = [], most = MOST } = {}) {
  const points = Array.from(text);
  const shown = points.slice(0, cutAt(points, most));
  const attributes = { dir: direction(text), class: most < MOST && "glimpse" };
  const element = h("div.text", attributes, pieces(shown, spans));
  if (points.length > shown.length) {
    const showAll = () => fill(element, pieces(points, spans));
    const more = `Show all ${number(points.length)} characters`;
    element.append("… ", most === MOST ? h("button.small", { onclick: showAll }, more) : "");
  }
  return element;
}

/** A run of blanks counts as one, so that padding cannot push the words out of sight. */
function cutAt(points, most) {
  let at = 0;
  for (let counted = 0; at < points.length && counted < most; at++) {
    if (!(BLANK.test(points[at]) && BLANK.test(points[at + 1] ?? ""))) counted++;
  }
  return at;
}

/** A name, an id or a domain, which must not reorder the words around it. */
export function postName(text) {
  const points = Array.from(String(text));
  return h("bdi.name", pieces(points.slice(0, 100), []), points.length > 100 && "…");
}

/** By most of its words: an Arabic message often starts with a brand in Latin letters. */
function direction(text) {
  const words = text
    .slice(0, MOST)
    .split(/\s+/)
    .filter((word) => /\p{L}/u.test(word));
  const reversed = words.filter((word) => RIGHT_TO_LEFT.test(word));
  return 2 * reversed.length >= words.length && reversed.length ? "rtl" : "ltr";
}

function pieces(points, spans) {
  const owners = new Array(points.length).fill(null);
  const weakestFirst = spans.toSorted((a, b) => Math.abs(a.weight) - Math.abs(b.weight));
  for (const span of weakestFirst) owners.fill(span, span.start, span.end);
  return runs(0, points.length, (at) => owners[at]).map(([span, start, end]) => {
    const nodes = revealed(points, start, end);
    return span ? h("mark", { class: span.weight < 0 ? "good" : "bad" }, nodes) : nodes;
  });
}

function revealed(points, start, end) {
  const kindAt = (at) => (isUnseen(points, at) ? "unseen" : BLANK.test(points[at]) && "blank");
  const nodes = runs(start, end, kindAt).flatMap(([kind, from, to]) => {
    const run = points.slice(from, to);
    if (kind === "unseen") return marker(run);
    // Blank lines would push the rest out of sight.
    const lines = run.filter((point) => point === "\n");
    if (lines.length > MOST_BREAKS) return [marker(lines), "\n"];
    return kind === "blank" && run.length > MOST_BLANKS ? marker(run) : run.join("");
  });
  const isText = (at) => typeof nodes[at] === "string";
  return runs(0, nodes.length, isText).map(([areText, from, to]) =>
    areText ? nodes.slice(from, to).join("") : nodes.slice(from, to),
  );
}

/** [value, start, end] for each stretch over which `valueAt` stays the same. */
function runs(start, end, valueAt) {
  const found = [];
  for (let at = start; at < end; at++) {
    const value = valueAt(at);
    if (found.length && found.at(-1)[0] === value) found.at(-1)[2] = at + 1;
    else found.push([value, at, at + 1]);
  }
  return found;
}

function isUnseen(points, at) {
  if (!UNSEEN.test(points[at])) return false;
  const [before, point, after] = [points[at - 1] ?? "", points[at], points[at + 1] ?? ""];
  if (point === "\r") return after !== "\n";
  if (point === "\ufe0f") return !EMOJI.test(before) && after !== "\u20e3";
  if (point === "\u200d" && EMOJI.test(after)) return !EMOJI.test(before) && before !== "\ufe0f";
  return !("\u200c\u200d".includes(point) && JOINING.test(before) && JOINING.test(after));
}

function marker(run) {
  const code = (point) => `U+${point.codePointAt(0).toString(16).toUpperCase().padStart(4, "0")}`;
  const kinds = [...new Set(run)];
  const names = kinds.slice(0, 3).map(code).join(" ") + (kinds.length > 3 ? " …" : "");
  const text = run.length > kinds.length || kinds.length > 3 ? `${names} ×${run.length}` : names;
  const about = { role: "img", "aria-label": `invisible ${text}`, title: "Invisible characters" };
  return h("bdi.invisible", { dir: "ltr", ...about }, text);
}
