// Actions that wait, in order, until the server has them. They are kept in the browser's storage,
// which all tabs share: any tab may send one, so each must be safe to repeat.

import { post, RETRY_MS, session } from "./api.js";
import { h } from "./dom.js";
import { plural, sentence } from "./format.js";
import { postText } from "./posts/text.js";
import { redraw } from "./redraw.js";
import { pause } from "./timing.js";

const TIMEOUT_MS = 10_000;
const MOST_LISTED = 5;

// Each moderator has their own, so that nothing goes out under the name of whoever signs in next.
let prefix = null;
let secret = null;
let trouble = null;
let isSending = false;
let counter = 0;
const overflow = new Map(); // entries for which the storage had no room
const callers = new Map(); // for each entry that this tab made, who waits for its outcome

const sessionTag = () => secret.slice(-8);
const itemsOf = (entry) => [entry.items].flat(); // a body that is no array is one item
const isWaiting = (entry) => !entry.refusal && entry.session === sessionTag();
/** What an earlier session left is sent only when the moderator says so. */
const isLeftOver = (entry) => !entry.refusal && entry.session !== sessionTag();

export function openOutbox(name) {
  [prefix, secret] = [`feedsift.unsaved/${name}/`, session.get()];
  sendAll();
}

export function closeOutbox() {
  [prefix, trouble] = [null, null];
  draw();
}

/** Use `act` with `keep`. */
export function enqueue({ what, path, body, about }) {
  const key = `${prefix}${Date.now()}-${String(counter++).padStart(6, "0")}-${Math.random()}`;
  const entry = { format: 1, key, session: sessionTag(), what, path, items: body, about };
  store(entry);
  const outcome = new Promise((resolve) => callers.set(key, { items: itemsOf(entry), resolve }));
  sendAll();
  return outcome;
}

function entries() {
  if (!prefix) return [];
  const keys = [...Object.keys(localStorage), ...overflow.keys()];
  const own = [...new Set(keys)].filter((key) => key.startsWith(prefix));
  return own.sort().map(read).filter(Boolean);
}

const read = (key) => overflow.get(key) ?? JSON.parse(localStorage.getItem(key));

function store(entry) {
  try {
    localStorage.setItem(entry.key, JSON.stringify(entry));
    overflow.delete(entry.key);
  } catch {
    overflow.set(entry.key, entry);
  }
}

function remove({ key }) {
  overflow.delete(key);
  localStorage.removeItem(key);
}

async function sendAll() {
  update();
  if (isSending) return;
  isSending = true;
  for (let entry; (entry = entries().find(isWaiting));) {
    await attempt(entry);
    update();
    if (trouble) await pause(RETRY_MS);
  }
  [isSending, trouble] = [false, null];
}

async function attempt(entry) {
  let results;
  try {
    const reply = await post(entry.path, entry.items, { secret, timeout: TIMEOUT_MS });
    results = Array.isArray(entry.items) ? reply : [];
  } catch (error) {
    trouble = error.message;
    if (error.isPassing) return;
    results = itemsOf(entry).map(() => ({ error: error.message }));
  }
  trouble = null;
  if (!read(entry.key)) return; // another tab was faster
  keepRefusals(entry, results);
  remove(entry);
  if (!callers.has(entry.key)) dispatchEvent(new Event("acted")); // else `update` does
}

/** One entry for each reason, since a conflict is not tried again and its neighbours may be. */
function keepRefusals(entry, results) {
  const refusals = results.map((result, position) => ({ ...result, position }));
  const failed = refusals.filter((one) => one.error);
  for (const alike of Map.groupBy(failed, (one) => one.error).values()) {
    const [{ error: refusal, conflict, confirm, position }] = alike;
    const positions = alike.map((one) => one.position);
    const own = positions.map((at) => itemsOf(entry)[at]);
    const items = Array.isArray(entry.items) ? own : entry.items;
    const facts = { refusal, conflict, confirm, items, about: own[0].text ?? entry.about };
    store({ ...entry, ...facts, key: `${entry.key}-${position}`, from: entry.key, positions });
    own.forEach(dropUndo);
  }
}

/** An answer that was refused leaves nothing for a waiting undo to take back. */
function dropUndo({ answer }) {
  const undo = answer?.id && entries().find((entry) => itemsOf(entry)[0].answer === answer.id);
  if (undo) remove(undo);
}

/** Tells the callers whose entries are gone, whichever tab sent them. */
function update() {
  for (const [key, { items, resolve }] of callers) {
    if (read(key)) continue;
    const refusals = entries().filter((entry) => entry.from === key);
    const refused = refusals.flatMap((entry) => entry.positions).map((at) => items[at]);
    callers.delete(key);
    dispatchEvent(new Event("acted"));
    resolve({ done: !refused.length, refused });
  }
  draw();
}

function draw() {
  const all = entries();
  const [waiting, leftOver] = [all.filter(isWaiting), all.filter(isLeftOver)];
  const banners = [
    trouble && waiting.length > 0 && delayBanner(waiting),
    leftOver.length > 0 && leftOverBanner(leftOver),
    ...all.filter((entry) => entry.refusal).map(refusalBanner),
  ].filter(Boolean);
  const place = document.getElementById("unsaved");
  const state = JSON.stringify([banners.length && trouble, banners.length && all.map(summary)]);
  if (state !== place.dataset.state) redraw(place, banners);
  place.dataset.state = state;
}

const summary = (entry) => [entry.key, entry.refusal, entry.session];

function delayBanner(waiting) {
  return h(
    "p.banner.warn",
    h("strong", `${plural(waiting.length, "action")} not saved yet. `),
    `${sentence(trouble)} This browser keeps trying.`,
  );
}

function leftOverBanner(leftOver) {
  const line = ({ what = "Answer", about }) => h("li", h("b", what), glimpse(about));
  const words = [
    h("strong", `${plural(leftOver.length, "action")} not saved before your last session ended.`),
    h("ul.variants", leftOver.slice(0, MOST_LISTED).map(line)),
    leftOver.length > MOST_LISTED && `And ${plural(leftOver.length - MOST_LISTED, "other")}.`,
  ];
  return choiceBanner("warn", words, leftOver, "Send now");
}

function refusalBanner(entry) {
  const others = itemsOf(entry).length - 1;
  const words = [
    h("strong", "Not saved: "),
    entry.refusal.replace(/^conflict: /, ""),
    glimpse(entry.about),
    others > 0 && `And ${plural(others, "other")}.`,
  ];
  const again = entry.confirm ? "Block anyway" : "Try again";
  return choiceBanner("bad", words, [entry], !entry.conflict && again);
}

const glimpse = (text) => text != null && postText(text, { most: 120 });

function choiceBanner(tone, words, chosen, sendLabel) {
  const each = (change) => () => {
    chosen.filter(({ key }) => read(key)).forEach(change);
    sendAll();
  };
  return h(
    "div.banner.row",
    { class: tone },
    h("div.grow", words),
    sendLabel && h("button.small", { onclick: each(sendAgain) }, sendLabel),
    h("button.small", { onclick: each(discard) }, "Discard"),
  );
}

function sendAgain(entry) {
  const items = entry.confirm ? entry.items.map((one) => ({ ...one, confirm: true })) : entry.items;
  store({ ...entry, items, refusal: null, from: null, session: sessionTag() });
}

function discard(entry) {
  const caller = callers.get(entry.key);
  callers.delete(entry.key);
  caller?.resolve({ done: false, refused: caller.items });
  remove(entry);
}

addEventListener("storage", ({ key }) => prefix && key?.startsWith(prefix) && sendAll());
addEventListener("beforeunload", (event) => {
  const isAtRisk = (entry) => isWaiting(entry) && (trouble || overflow.has(entry.key));
  if (entries().some(isAtRisk)) event.preventDefault();
});
