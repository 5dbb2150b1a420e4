// Answers on their way to the server, in order. Each is kept in the browser's storage until the
// server has it, is sent again after an outage or a reload, and is shown for as long as it fails.

import { post, session } from "./api.js";
import { fill, h } from "./dom.js";
import { plural } from "./format.js";
import { postText } from "./posts/text.js";
import { pause } from "./timing.js";

const RETRY_MS = 2000;
const TIMEOUT_MS = 10_000;

// The moderator's own, so that no answer goes out under the name of whoever signs in next.
let prefix = null;
let secret = null;
let entries = [];
let trouble = null;
let isSending = false;
let counter = 0;

/** Take up what this moderator's earlier visits left unsaved. */
export function openOutbox(name) {
  const theirs = `feedsift.unsaved/${name}/`;
  secret = session.get();
  if (theirs === prefix) return;
  prefix = theirs;
  const keys = Object.keys(localStorage).filter((key) => key.startsWith(prefix));
  entries = keys.sort().map((key) => JSON.parse(localStorage.getItem(key)));
  sendAll();
}

/** Resolves, once the server has answered, to the items that it refused. */
export function send(path, items, about) {
  const order = `${Date.now()}-${String(counter++).padStart(6, "0")}-${Math.random()}`;
  return new Promise((settle) => {
    const entry = { format: 1, key: prefix + order, path, items, about, refusal: null, settle };
    entries.push(entry);
    store(entry);
    sendAll();
  });
}

async function sendAll() {
  draw();
  if (isSending) return;
  isSending = true;
  for (let entry; (entry = entries.find((one) => !one.refusal));) {
    await attempt(entry);
    draw();
    if (trouble) await pause(RETRY_MS);
  }
  isSending = false;
}

async function attempt(entry) {
  let results;
  try {
    results = await post(entry.path, entry.items, { secret, timeout: TIMEOUT_MS });
  } catch (error) {
    if (error.isPassing ?? true) {
      trouble = error.status === 401 ? "sign in again to save them" : error.message;
      return;
    }
    results = entry.items.map(() => ({ error: error.message }));
  }
  trouble = null;
  const refused = entry.items.filter((_, index) => results[index].error);
  keepRefusals(entry, results);
  remove(entry);
  refused.forEach(dropUndo);
  entry.settle?.(refused);
}

/** One entry for each reason, since a conflict is not tried again and its neighbours may be. */
function keepRefusals({ key, path, items, about }, results) {
  const reasons = new Map(results.filter((one) => one.error).map((one) => [one.error, one]));
  for (const { error, conflict, confirm } of reasons.values()) {
    const own = items.filter((_, index) => results[index].error === error);
    const facts = { items: own, about: own[0].text ?? about, refusal: error, conflict, confirm };
    const entry = { format: 1, key: `${key}-${counter++}`, path, ...facts };
    entries.push(entry);
    store(entry);
  }
}

/** An answer that was refused leaves nothing for a waiting undo to take back. */
function dropUndo({ answer }) {
  const undo = answer?.id && entries.find((entry) => entry.items[0].answer === answer.id);
  if (!undo) return;
  remove(undo);
  undo.settle?.([]);
}

function store(entry) {
  try {
    localStorage.setItem(entry.key, JSON.stringify(entry));
  } catch {
    // The storage is full. The entry is still sent from memory, and leaving the page asks first.
  }
}

function remove(entry) {
  entries = entries.filter((one) => one !== entry);
  localStorage.removeItem(entry.key);
}

function draw() {
  const waiting = entries.filter((entry) => !entry.refusal).length;
  const delay = trouble &&
    waiting > 0 && [
      h("strong", `${plural(waiting, "answer")} not saved yet. `),
      `Kept in this browser, and tried again every few seconds (${trouble}).`,
    ];
  const banners = [
    delay && h("p.banner.warn", delay),
    entries.filter((e) => e.refusal).map(refused),
  ];
  const drawn = h("div.stack", banners);
  const place = document.getElementById("unsaved");
  if (drawn.textContent !== place.textContent) fill(place, drawn.hasChildNodes() && drawn);
}

function refused(entry) {
  function retry() {
    if (entry.confirm) entry.items = entry.items.map((item) => ({ ...item, confirm: true }));
    entry.refusal = null;
    sendAll();
  }
  function discard() {
    remove(entry);
    draw();
  }
  const again = entry.confirm ? "Block anyway" : "Try again";
  const words = [
    h("strong", "Not saved: "),
    entry.refusal.replace(/^conflict: /, ""),
    postText(entry.about, { most: 120 }),
    entry.items.length > 1 && `And ${plural(entry.items.length - 1, "other")}.`,
  ];
  return h(
    "div.banner.bad.row",
    h("div.grow", words),
    !entry.conflict && h("button.small", { onclick: retry }, again),
    h("button.small", { onclick: discard }, "Discard"),
  );
}

addEventListener("beforeunload", (event) => {
  const isAtRisk = (entry) => trouble || !localStorage.getItem(entry.key);
  if (entries.some((entry) => !entry.refusal && isAtRisk(entry))) event.preventDefault();
});
