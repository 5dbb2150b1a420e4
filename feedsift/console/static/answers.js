// Giving and taking back answers, and the words for them.

import { badge } from "./layout.js";
import { send } from "./outbox.js";

const NOUNS = { scam: "a scam", spam: "spam", sarcasm: "sarcasm" };

const noun = (detector) => (Object.hasOwn(NOUNS, detector) ? NOUNS[detector] : plain(detector));
const plain = (detector) => detector.replaceAll("_", " ");
const capital = (text) => text[0].toUpperCase() + text.slice(1);

export function question(detector, entity) {
  if (!entity) return `Is this ${noun(detector)}?`;
  const whose = entity.startsWith("sender:") ? "from this sender" : "with this contact";
  return `Is every post ${whose} ${noun(detector)}?`;
}

/** "Scam", or "Not a scam". */
export const wording = (detector, value) =>
  value ? capital(plain(detector)) : `Not ${noun(detector)}`;

export function labelBadges(labels) {
  const entries = Object.entries(labels);
  return entries.map(([detector, value]) =>
    badge(wording(detector, value), value ? "bad" : "good"),
  );
}

/** An answer to an item as it was shown. The text goes along: a label is about what was seen. */
export function answerTo({ post, entity, last_answer: seen = null }, labels) {
  const { id, text, context, revision } = post;
  const subject = entity ? { entity } : { id, text, context, revision };
  return { ...subject, labels, answer: { id: randomId(), seen } };
}

/** Resolves to those of these answers that the server refused. */
export function give(answers) {
  const { entity, text } = answers[0];
  return send(entity ? "v1/entities/answers" : "v1/labels", answers, entity ?? text);
}

/** Resolves to whether the answer is undone. */
export async function undo({ entity, id = entity, text = entity, answer }) {
  const refused = await send("v1/labels/undo", [{ id, answer: answer.id }], text);
  return !refused.length;
}

// crypto.randomUUID is missing on a page that came over plain HTTP.
function randomId() {
  const bytes = crypto.getRandomValues(new Uint8Array(12));
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}
