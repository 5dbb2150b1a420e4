// Status: whether the workers keep up.

import { get } from "../api.js";
import { fill, h } from "../dom.js";
import { ago, duration, number, percent, plural, sentence } from "../format.js";
import { badge, card, heading, table, tile } from "../layout.js";
import { troubleBanner } from "../notices.js";
import { postName } from "../posts/text.js";
import { every } from "../timing.js";
import { timeline } from "./charts.js";
import { redraw } from "./redraw.js";

const REFRESH_MS = 2000;
const LATE_S = 60;
const UNKNOWN = "–";

export default function status(root, { signal }) {
  const trouble = troubleBanner();
  const verdict = h("div.stack", { role: "status" });
  const figures = h("div.stack");
  const summary = "Lag is read from the broker, so it stays true when workers are dead.";
  fill(root, heading("Status", summary), trouble.element, verdict, figures);

  async function refresh() {
    const found = await get("v1/status");
    trouble.show();
    const said = banners(found);
    if (said.map((one) => one.textContent).join("") !== verdict.textContent) fill(verdict, said);
    figures.classList.remove("stale");
    redraw(figures, tiles(found), charts(found), processes(found), details(found));
  }
  function onError(error) {
    fill(verdict);
    figures.classList.add("stale");
    trouble.show(error);
  }
  every(REFRESH_MS, signal, refresh, onError);
}

function banners({ problems, catch_up_seconds: catchUp, parts }) {
  if (problems.length) return problems.map((problem) => h("p.banner.bad", sentence(problem)));
  const workers =
    catchUp === 0
      ? h("p.banner.good", "The workers are keeping up.")
      : h("p.banner.warn", `The workers are ${catchUp ? "catching up" : "falling behind"}.`);
  if (parts.some(({ part }) => part === "trainer")) return [workers];
  return [workers, h("p.banner.warn", "No trainer runs, so the pool does not fill.")];
}

const shown = (value, format) => (value == null ? UNKNOWN : format(value));
const whole = (value) => number(Math.round(value));
const share = (value) => percent(value, 2);
const size = (bytes) => (bytes < 1e9 ? `${number(bytes / 1e6)} MB` : `${number(bytes / 1e9)} GB`);
const brief = (seconds) => (seconds < 1 ? `${Math.round(seconds * 1000)} ms` : duration(seconds));

function catchUp({ lag, catch_up_seconds: seconds }) {
  if (lag == null) return tile("Time to catch up", UNKNOWN);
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

function tiles(found) {
  const { lag, lag_seconds, latency_seconds: latency, pool, workers } = found;
  const waited = lag ? `posts; the oldest ${brief(lag_seconds)}` : "posts";
  const p99 = latency.p99 == null ? "no recent posts" : `median; p99 ${brief(latency.p99)}`;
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
    tile("Dead letters", shown(found.dead_letters, number), h("a", { href: "#/dead" }, "See why")),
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
  if (!ready) return stalled_s >= 10 ? badge("stuck", "bad") : badge("starting", "warn");
  if (details.connected === false) return badge("disconnected", "bad");
  if (details.leading === false) return badge("standing by");
  return badge("serving", "good");
}

function processes({ parts, model }) {
  const rows = parts.map((part) => [
    part.part,
    state(part),
    part.model && [h("code", part.model), " ", part.model !== model && badge("not live", "warn")],
    `${part.pid} on ${part.host}`,
    ago(part.started_at * 1000),
    part.posts_per_second == null ? "" : whole(part.posts_per_second),
  ]);
  const columns = ["Part", "State", "Model", "Process", "Started", "Posts/s"];
  return card("Processes", listing("Processes", columns, rows, [5], "None has reported."));
}

function details({ partitions, sources }) {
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
  return h(
    "div.columns",
    card("Lag by partition", listing("Lag", lagColumns, lags, [1, 2, 3], "No input is known.")),
    card("Sources, last minute", listing("Sources", rateColumns, rates, [1, 2, 3], "No posts.")),
  );
}

function listing(name, columns, rows, numeric, otherwise) {
  return rows.length ? table(name, columns, rows, numeric) : h("p.muted", otherwise);
}
