// What is known of a campaign's other posts.

import { h } from "../dom.js";
import { ago, number, percent, plural } from "../format.js";
import { postLink, senderLink, spelledOut } from "./links.js";
import { postName, postText } from "./text.js";

const MOST_NAMES = 6;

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

export function campaignFacts(item) {
  const size = [h("strong", plural(item.count, "post")), item.count > 1 && since(item.first_at)];
  return [
    section("This answer settles", h("p", size, item.entity && ", and a yes flags later ones")),
    item.counts && section("Behaviour", behaviour(item.counts)),
    item.domains.length > 0 && section("Link domains", names(item.domains.map(spelledOut))),
    item.senders.length > 0 && section("Senders", names(item.senders)),
  ];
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
  const lines = item.variants.map((text) => h("li", postText(text)));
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
