// What is known of a campaign's other posts.

import { labelBadges, wording } from "../answers.js";
import { h } from "../dom.js";
import { ago, number, percent, plural } from "../format.js";
import { postLink, senderLink, spelledOut } from "./links.js";
import { postName, postText } from "./text.js";

const MOST_NAMES = 6;
const VARIANT_LENGTH = 400;

export function origin({ post, last_at }) {
  const parts = [
    post.source && postName(post.source),
    post.author != null && senderLink(post.author),
    postLink(post.id),
  ];
  return h(
    "span.facts",
    parts.filter(Boolean).map((part) => h("span", part)),
    h("span", ago(last_at)),
  );
}

/** The answers that stand, and who gave the latest. */
export function lastAnswer({ labels, answered_by: by, answered_at: at }) {
  return by
    ? [labelBadges(labels), h("span.facts", h("span", "by ", postName(by), " ", ago(at)))]
    : null;
}

export function campaignFacts(item) {
  return [
    section("This answer settles", consequences(item)),
    item.counts && section("Behaviour", behaviour(item.counts)),
    item.domains.length > 0 && section("Link domains", names(item.domains.map(spelledOut))),
    item.senders.length > 0 && section("Senders", names(item.senders)),
  ];
}

function consequences({ asks, count, entity, first_at, reach }) {
  const total = reach?.posts ?? count;
  const [yes, no] = [true, false].map((value) => `“${wording(asks, value)}”`);
  const lifts = reach?.flagged > 0 && `${no} lifts ${plural(reach.flagged, "flag")}`;
  const lines = [
    [h("strong", plural(total, "post")), " so far", total > 1 && since(first_at)],
    reach?.waiting > 0 && reach.waiting < total && `${number(reach.waiting)} waiting for review`,
    lifts && [h("strong", lifts), ", unless a rule set them on other posts"],
    entity && `${yes} flags them, and later ones. ${no} clears the unsure ones, and lifts no flag.`,
  ];
  return lines.filter(Boolean).map((line) => h("p", line));
}

function behaviour({ posts_10m, senders, recipients, clean_posts, mean_score, first_at }) {
  const lines = [
    `${plural(posts_10m, "post")} in the last ten minutes`,
    senders && `About ${plural(senders, "sender")}`,
    recipients && `About ${plural(recipients, "recipient")}`,
    `Mean scam score ${percent(mean_score)}`,
    ["First seen ", ago(first_at), `, with ${plural(clean_posts, "clean post")}`],
  ];
  return lines.filter(Boolean).map((line) => h("p", line));
}

export function variants(item) {
  const lines = item.variants.map((text) => h("li", postText(text, { most: VARIANT_LENGTH })));
  return lines.length > 0 && section("Variants", h("ul.variants", lines));
}

const since = (at) => h("span.muted", ", first seen ", ago(at));

const section = (title, content) => h("div.fact", h("h3", title), content);

function names(all) {
  const more = all.length > MOST_NAMES && h("li.muted", `${number(all.length - MOST_NAMES)}+ more`);
  return h(
    "ul.chips",
    all.slice(0, MOST_NAMES).map((name) => h("li.chip", postName(name))),
    more,
  );
}
