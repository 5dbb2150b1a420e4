// Dead letters: records that could not be served, why, and serving them again.

import { act, actionButton } from "../actions.js";
import { address } from "../address.js";
import { get } from "../api.js";
import { fill, h } from "../dom.js";
import { ago, number, plural } from "../format.js";
import { badge, card, empty, heading, table } from "../layout.js";
import { Loader } from "../loader.js";
import { say, warn } from "../notices.js";
import { postName, postText } from "../posts/text.js";
import { redraw } from "../redraw.js";
import { Rows } from "../rows.js";

const REFRESH_MS = 5000;
const REPLAY_MS = 10 * 60_000;
const MOST_NAMES = 1000; // in one request
const MOST_REASONS = 5;
const REPEATS = ["replayed before", "a second letter for one record"]; // reasons that are no fault

export default function dead(root, { signal, me }) {
  const [words, withReplayed] = [address.get("q"), Boolean(address.get("all"))];
  const isAdmin = me.role === "admin";
  const outcome = h("div.stack", { role: "status" });
  const counts = h("span");
  const label = words ? "Replay those listed" : "Replay all";
  const replayButton = actionButton("button", label, replayMany);
  const rows = new Rows({
    label: "Dead letters",
    key: ({ name }) => name,
    draw: (letter) => entry(letter, isAdmin),
    empty: () => nothing(loader.data.at(-1), words),
    tools: h("span.muted", "The newest first"),
  });

  async function replayMany() {
    const listed = rows.shown.filter(({ item }) => !item.replayed).map(({ item }) => item.name);
    fill(outcome, h("p.banner", "Replaying…"));
    const { done, reply } = await replay(label, words ? listed.slice(0, MOST_NAMES) : null);
    fill(outcome, done && report(reply));
    loader.reload();
  }

  function draw(pages, isAsked) {
    const letters = pages.flatMap((page) => page.letters);
    const { total, left, before } = pages.at(-1);
    const oldest = before == null ? -1 : letters.at(-1)?.at;
    const pushedOut = rows.shown.map(({ item }) => item).filter(({ at }) => at <= oldest);
    redraw(counts, h("b", `${number(left)} left`), `, and ${number(total - left)} replayed.`);
    const canReplay = isAdmin && (words ? letters.some((one) => !one.replayed) : left > 0);
    return [
      total > 0 && h("div.row.counts", h("span.grow", counts), canReplay && replayButton),
      letters.length > 0 && reasons(letters),
      rows.show(letters, isAsked, pushedOut),
    ];
  }

  const loader = new Loader({
    signal,
    every: REFRESH_MS,
    read: (before) => get("v1/dead/search", { q: words, left: !withReplayed, before }),
    next: (page) => page.before,
    moreLabel: "Show older",
    draw,
  });
  const summary = "Records that could not be served. Fix the cause, then replay them.";
  fill(root, heading("Dead letters", summary, filter(words, withReplayed)), outcome, loader.element);
}

const replay = (what, names) =>
  act({ what, path: "v1/dead/replay", body: { names }, timeout: REPLAY_MS });

function filter(words, withReplayed) {
  const name = "Reason or origin";
  const q = h("input", { type: "search", value: words, placeholder: name, "aria-label": name });
  const all = h("input", { type: "checkbox", checked: withReplayed, onchange: apply });
  function apply(event) {
    event.preventDefault();
    location.hash = address.of("dead", { q: q.value.trim(), all: all.checked ? 1 : null });
  }
  const choice = h("label.row", all, "Include replayed");
  return h("form.row.letters", { role: "search", onsubmit: apply }, q, h("button", "Filter"), choice);
}

function nothing({ total, before }, words) {
  if (!total) return empty("No dead letters", "The dead topic is empty.");
  if (before != null) return empty("None found so far", "Older letters have not been searched yet.");
  if (words) return empty("No letter matches", "The filter reads a letter's reason and origin.");
  return empty("None is left", "Every dead letter has been replayed.");
}

function report({ replayed, left }) {
  const faults = Object.entries(left).filter(([reason]) => !REPEATS.includes(reason));
  const stayed = faults.map(([reason, count]) => h("p", `${number(count)} left: `, postName(reason)));
  const said = h("p", h("b", `Replayed ${plural(replayed, "letter")}.`));
  return h("div.banner", { class: stayed.length ? "warn" : "good" }, said, stayed);
}

/** Reasons that differ only in a position or a size are one reason. */
function reasons(letters) {
  const kinds = Map.groupBy(letters, ({ reason }) => reason.replace(/\d[\d,]*/g, " "));
  const link = (q, reason) =>
    h("a", { href: address.of("dead", { q, all: address.get("all") }) }, postName(reason));
  const rows = [...kinds]
    .sort(([, one], [, other]) => other.length - one.length)
    .slice(0, MOST_REASONS)
    .map(([words, kind]) => [link(words.trim(), kind[0].reason), kind.length, ago(kind[0].at)]);
  const title = `Most common reasons among the ${number(letters.length)} below`;
  return card(title, table("Reasons", ["Reason", "Letters", "Latest"], rows, [1, 2]));
}

function entry({ name, at, origin, reason, start, truncated, replayed }, isAdmin) {
  async function replayOne() {
    const { done, reply } = await replay(`Replay ${name}`, [name]);
    if (!done) return;
    const [fault] = Object.keys(reply.left);
    if (fault) warn(`Letter ${name} was not replayed: ${fault}.`);
    else say(`Replayed letter ${name}.`);
  }
  const facts = h("span.facts", h("span", name), h("span", postName(origin)), h("span", ago(at)));
  const marks = [truncated && badge("cut short"), replayed && badge("replayed", "good")];
  return h(
    "li.entry.letter",
    h("div.body", h("b", postName(reason)), marks, start && postText(start), facts),
    isAdmin && !replayed && actionButton("button.small", "Replay", replayOne),
  );
}
