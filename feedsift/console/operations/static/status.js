// Status: whether the workers keep up.

import { address } from "../address.js";
import { get, Refusal } from "../api.js";
import { fill, h } from "../dom.js";
import { ago, duration, number, percent, plural, sentence } from "../format.js";
import { badge, card, heading, table, tile } from "../layout.js";
import { Loader } from "../loader.js";
import { postName } from "../posts/text.js";
import { redraw } from "../redraw.js";
import { timeline } from "./charts.js";

const REFRESH_MS = 2000;
const STALE_S = 8;
const LATE_S = 60;
const UNKNOWN = "–";

export default function status(root, { signal }) {
  const verdict = h("div.stack.verdict", { role: "status" });
  const figures = h("div.stack");

  function draw(found) {
    const said = [...problems(found), ...cautions(found)];
    if (said.map((one) => one.textContent).join("") !== verdict.textContent) fill(verdict, said);
    redraw(figures, tiles(found), charts(found), processes(found), details(found));
    return [verdict, figures];
  }

  const loader = new Loader({ signal, every: REFRESH_MS, read, draw });
  const summary = "Lag is read from the broker, so it stays true when workers are dead.";
  fill(root, heading("Status", summary), loader.element);
}

/** While a server hangs, the console still answers, with the figures that it had before. */
async function read() {
  const found = await get("v1/status");
  if (found.age_seconds > STALE_S && !found.down.length) {
    throw new Refusal("the console is waiting for Kafka, Redis or the review store", 503);
  }
  return found;
}

function problems({ problems, catch_up_seconds: catchUp }) {
  if (problems.length) return problems.map((problem) => h("p.banner.bad", sentence(problem)));
  if (catchUp === 0) return [h("p.banner.good", "The workers are keeping up.")];
  return [h("p.banner.warn", `The workers are ${catchUp ? "catching up" : "falling behind"}.`)];
}

function cautions({ parts, workers, held, model }) {
  const lacksTrainer = workers != null && !parts.some(({ part }) => part === "trainer");
  const hold = ["A rollback holds ", h("code", model), ", so new labels do not change the model. "];
  return [
    held && h("p.banner.warn", hold, h("a", { href: address.of("models") }, "See the versions")),
    lacksTrainer && h("p.banner.warn", "No trainer runs, so the pool does not fill."),
  ].filter(Boolean);
}

const shown = (value, format) => (value == null ? UNKNOWN : format(value));
const whole = (value) => number(Math.round(value));
const share = (value) => percent(value, 2);
const size = (bytes) => (bytes < 1e9 ? `${number(bytes / 1e6)} MB` : `${number(bytes / 1e9)} GB`);
const brief = (seconds) => (seconds < 1 ? `${Math.round(seconds * 1000)} ms` : duration(seconds));

function catchUp({ lag, workers, catch_up_seconds: seconds }) {
  if (lag == null) return tile("Time to catch up", UNKNOWN);
  if (workers === 0) return tile("Time to catch up", UNKNOWN, "needs a worker", "bad");
  if (seconds == null) return tile("Time to catch up", "Never", "lag is not shrinking", "bad");
  if (seconds === 0) return tile("Time to catch up", "Caught up", null, "good");
  return tile("Time to catch up", duration(seconds), "at the present pace", "warn");
}

function storeTiles(pool) {
  if (!pool) return [tile("Store lag", UNKNOWN), tile("Store size", UNKNOWN)];
  const { lag, lag_seconds: seconds, store_bytes: bytes, store_full: isFull } = pool;
  const behind = lag ? `records; ${brief(seconds)} behind` : "records";
  return [
    tile("Store lag", number(lag), behind, seconds > LATE_S && "bad"),
    tile("Store size", size(bytes), isFull ? "full, and paused" : "not full", isFull && "bad"),
  ];
}

function spreading({ pool, waves: state }) {
  const count = pool && pool.waves + pool.bursts;
  const note = !state || state === "on" ? "unanswered" : `unanswered; waves are ${state}`;
  return tile("Waves and bursts", shown(count, number), note, count > 0 && "warn");
}

function deadLetters({ dead_letters: total, dead_letters_left: left }) {
  const replayed = left != null && left < total && `${number(total - left)} more were replayed. `;
  const link = h("a", { href: address.of("dead") }, "See why");
  return tile("Dead letters", shown(left, number), [replayed, link]);
}

function tiles(found) {
  const { lag, lag_seconds, latency_seconds: latency, pool, workers } = found;
  const waited = lag ? `posts; the oldest ${brief(lag_seconds)}` : "posts";
  const idle = workers == null ? null : "no recent posts";
  const p99 = latency.p99 == null ? idle : `median; p99 ${brief(latency.p99)}`;
  const oldest = pool?.oldest_seconds ? `; the oldest ${duration(pool.oldest_seconds)}` : "";
  return h(
    "div.tiles.four",
    tile("Lag", shown(lag, number), waited, lag_seconds > LATE_S && "bad"),
    catchUp(found),
    tile("Throughput", shown(found.posts_per_second, whole), "posts a second"),
    tile("Latency", shown(latency.p50, brief), p99),
    tile("Workers", shown(workers, number), "serving", workers === 0 && "bad"),
    tile("Flagged", shown(found.flag_rate, share), "of the last minute"),
    tile("Sent to review", shown(found.review_rate, share), "of the last minute"),
    tile("Pool", shown(pool?.posts, number), `posts${oldest}`),
    spreading(found),
    storeTiles(pool),
    deadLetters(found),
  );
}

function charts({ history }) {
  const chart = (title, column) => {
    const points = history.map((point) => [point[0], point[column]]);
    return card(title, timeline(title, points));
  };
  return h("div.columns", chart("Lag, in posts", 1), chart("Posts a second", 2));
}

function state({ ready, stalled_s, details }) {
  if (!ready) return stalled_s >= 10 ? badge("stuck", "bad") : badge("not ready", "warn");
  if (details.connected === false) return badge("disconnected", "bad");
  if (details.leading === false) return badge("standing by");
  return badge("serving", "good");
}

function processes({ parts, model, down }) {
  const rows = parts.map((part) => [
    part.part,
    state(part),
    part.model && [h("code", part.model), " ", part.model !== model && badge("not live", "warn")],
    part.details.device,
    `${part.pid} on ${part.host}`,
    ago(part.started_at * 1000),
    part.posts_per_second == null ? "" : whole(part.posts_per_second),
  ]);
  const columns = ["Part", "State", "Model", "Device", "Process", "Started", "Posts/s"];
  const none = unknownWithout("Redis", down) || "None has reported.";
  return card("Processes", listing("Processes", columns, rows, [6], none));
}

function details({ partitions, sources, down }) {
  const lags = partitions
    .toSorted((one, other) => other.seconds - one.seconds)
    .map((one) => [one.topic, one.partition, number(one.posts), number(one.seconds)]);
  const rates = sources.map((one) => [
    postName(one.source),
    number(one.posts),
    [share(one.flag / one.posts), one.shadow > 0 && ` + ${plural(one.shadow, "shadow flag")}`],
    share(one.review / one.posts),
  ]);
  const lagColumns = ["Topic", "Partition", "Posts", "Seconds"];
  const rateColumns = ["Source", "Posts", "Flagged", "Review"];
  const noLags = unknownWithout("Kafka", down) || "No input is known.";
  const noRates = unknownWithout("Redis", down) || "No posts.";
  return h(
    "div.columns",
    card("Lag by partition", listing("Lag", lagColumns, lags, [1, 2, 3], noLags)),
    card("Sources, last minute", listing("Sources", rateColumns, rates, [1, 2, 3], noRates)),
  );
}

const unknownWithout = (server, down) =>
  down.includes(server.toLowerCase()) && `Not known while ${server} does not answer.`;

function listing(name, columns, rows, numeric, otherwise) {
  return rows.length ? table(name, columns, rows, numeric) : h("p.muted", otherwise);
}
