// The labels that one version learnt and an earlier one did not.

import { address } from "../address.js";
import { labelBadges } from "../answers.js";
import { get } from "../api.js";
import { fill, h } from "../dom.js";
import { ago } from "../format.js";
import { empty, heading } from "../layout.js";
import { Loader } from "../loader.js";
import { postLink } from "../posts/links.js";
import { postName, postText } from "../posts/text.js";

const REFRESH_MS = 10_000;

export function addedLabels(root, signal) {
  const [version, since, moderator] = ["labels", "since", "by"].map(address.get);
  const loader = new Loader({
    signal,
    every: REFRESH_MS,
    read: (before) => get("v1/models/labels", { version, since, moderator, before }),
    next: (page) => page.before,
    moreLabel: "Show older",
    draw,
  });
  const everyone = address.of("models", { labels: version, since });
  const summary = moderator
    ? ["By ", postName(moderator), ". ", h("a", { href: everyone }, "Show everyone's")]
    : "By every moderator.";
  const back = h("a", { href: address.of("models") }, "All versions");
  fill(root, heading("Labels that a version added", summary, back), loader.element);
}

function draw(pages) {
  const [{ version, since }] = pages;
  const labels = pages.flatMap((page) => page.labels);
  const scope = h(
    "p",
    ["Learnt by ", h("code", version), since && [" and not by ", h("code", since)]],
    ". A label that has since been changed, undone or erased is not listed.",
  );
  if (!labels.length) return [scope, empty("No labels", "None of them still stands as it was.")];
  return [scope, h("div.card.list", h("ul.entries", { "aria-label": "Labels" }, labels.map(entry)))];
}

function entry({ id, post, labels, answers }) {
  const { by, at } = answers.findLast((answer) => !answer.undone_at);
  const who = h("a", { href: address.of("history", { by }) }, postName(by));
  const facts = [who, ago(at), postLink(id)].map((fact) => h("span", fact));
  const text = postText(post.text, { most: 400 });
  return h("li.entry", h("div.body", text, labelBadges(labels), h("span.facts", facts)));
}
