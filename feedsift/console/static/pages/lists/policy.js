// The policy in force, to read.

import { h } from "../../dom.js";
import { number } from "../../format.js";
import { badge, card, table } from "../../layout.js";
import { postName } from "../../posts/text.js";

const MOST_NAMES = 20;
const ACTIONS = { flag: ["Flag", "bad"], review: ["Review", "warn"], allow: ["Allow", "good"] };

export const ruleBadge = (action) => badge(...ACTIONS[action]);

export function policyCard({ version, policy }) {
  const origin = version
    ? ["Version ", h("code", version), "."]
    : "None is applied, so each worker has that of its settings. This is the console's.";
  return card(
    "Policy in force",
    h("p.muted", origin, " Change it with ", h("code", "feedsift policy apply"), "."),
    thresholds("Thresholds", policy.thresholds),
    section("Rules", (policy.rules ?? []).map(rule)),
    names("Blocked domains", policy.block_domains),
    names("Allowed domains", policy.allow_domains),
    Object.entries(policy.sources).map(source),
  );
}

function section(title, content) {
  const parts = content.filter(Boolean);
  return parts.length > 0 && h("div.fact", h("h3", title), parts);
}

function thresholds(name, byDetector) {
  const level = (score) => (score == null ? "never" : String(score));
  const line = ([detector, { review, flag }]) => [detector, level(review), level(flag)];
  const lines = Object.entries(byDetector).map(line);
  return lines.length > 0 && table(name, ["Detector", "Review from", "Flag from"], lines, [1, 2]);
}

function rule({ name, when, action, shadow }) {
  const title = h("div.row", postName(name), ruleBadge(action), shadow && badge("Shadow mode"));
  return h("div.rule", title, h("code", when));
}

/** A long run of names is folded, and drawn only once it is opened. */
function names(title, all) {
  const chips = (some) =>
    h(
      "ul.chips",
      some.map((name) => h("li.chip", postName(name))),
    );
  const rest = all.slice(MOST_NAMES);
  const ontoggle = ({ target }) =>
    target.children.length > 1 || target.append(h("p.text", rest.join("\n")));
  const more =
    rest.length > 0 && h("details", { ontoggle }, h("summary", `${number(rest.length)} more`));
  return section(title, [all.length > 0 && chips(all.slice(0, MOST_NAMES)), more]);
}

function source([name, own]) {
  return section(
    ["Source ", postName(name)],
    [
      own.shadow && h("p", badge("Shadow mode"), " Its posts pass, whatever their scores."),
      thresholds(`Thresholds for ${name}`, own.thresholds),
      names("Blocked senders", own.block_authors),
      names("Allowed senders", own.allow_authors),
    ],
  );
}
