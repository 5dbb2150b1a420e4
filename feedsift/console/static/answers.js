// Giving and taking back answers, and the words for them.

import { act } from "./actions.js";
import { badge } from "./layout.js";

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

/**
 * An answer to an item as it was shown. Its text, revision and last answer go along, so that the
 * server refuses it if any has changed. `options` may hold a `scope` and a `note`.
 */
export function answerTo({ post, entity, last_answer: seen = null }, labels, options = {}) {
  const answer = { id: randomId(), seen, ...options };
  if (entity) return { entity, labels, answer };
  const { id, text, context, revision } = post;
  return { id, text, context, revision, labels, answer };
}

/** Resolves to those of these answers that the server refused. */
export async function give(answers) {
  const { entity, text, labels } = answers[0];
  const words = Object.entries(labels).map(([detector, value]) => wording(detector, value));
  const path = entity ? "v1/entities/answers" : "v1/labels";
  const what = `Answer “${words.join(", ")}”`;
  return (await act({ what, path, body: answers, about: entity ?? text, keep: true })).refused;
}

/** Resolves to whether the answer is undone. */
export async function undo({ entity, id = entity, text = entity, answer }) {
  const body = [{ id, answer: answer.id }];
  return (await act({ what: "Undo", path: "v1/labels/undo", body, about: text, keep: true })).done;
}

// crypto.randomUUID is missing on a page that came over plain HTTP.
export function randomId() {
  const bytes = crypto.getRandomValues(new Uint8Array(12));
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}
