// What is known of a sender or a contact: counts, examples, linked entities and answers.

import { actionButton } from "../../actions.js";
import { address } from "../../address.js";
import { undo } from "../../answers.js";
import { h } from "../../dom.js";
import { ago, duration, number, percent, plural } from "../../format.js";
import { card, tile } from "../../layout.js";
import { say } from "../../notices.js";
import { givenLine } from "../../posts/given.js";
import { entityLink, postLink, senderLink } from "../../posts/links.js";
import { postName, postText } from "../../posts/text.js";
import { actionBadge } from "../../posts/verdict.js";
import { ruleBadge } from "../lists/policy.js";

const MOST_ANSWERS = 10;
const EFFECTS =
  "Block flags its recent and later posts. Clear passes its unsure posts and ends a block or a " +
  "wave; it lifts no flag of the model's.";

/** `listed` is the card that says which lists it is on. */
export function evidence(profile, activity, listed) {
  const { senders, contacts, posts_read } = activity;
  const among = `Counted in its latest ${plural(posts_read, "post")}.`;
  const main = [
    card("Stored posts over time", chart(activity.timeline)),
    card("Examples", examples(profile.entity, activity.examples)),
  ];
  const aside = [
    card("Answers", answers(profile)),
    listed,
    senders.length > 0 && card("Linked senders", linked(senders), h("small.muted", among)),
    contacts.length > 0 && card("Linked contacts", linked(contacts), h("small.muted", among)),
  ];
  const caution = "Many use it, or it has a clean past, so a scam may only name or forge it.";
  return [
    h("p.muted", EFFECTS),
    profile.established && h("p.banner.warn", caution, " A block must be confirmed."),
    profile.counts ? tiles(profile.counts) : h("p.muted", "The trainer has no counts of it."),
    h("div.split", h("div.stack", main), h("div.stack", aside)),
  ];
}

function tiles({ posts_10m, posts_24h, senders, recipients, mean_score, clean_posts, first_at }) {
  const [others, count] = senders ? ["Senders", senders] : ["Recipients", recipients];
  return h(
    "div.tiles",
    tile("Posts in ten minutes", number(posts_10m), "estimated"),
    tile("Posts in a day", number(posts_24h), "estimated"),
    count ? tile(others, number(count), "in its latest hour") : null,
    tile("Mean scam score", percent(mean_score), "of its latest posts"),
    tile("Clean past", number(clean_posts), ["posts; first seen ", ago(first_at)]),
  );
}

function chart({ since, step_ms, posts, complete }) {
  const [total, peak] = [posts.reduce((sum, count) => sum + count), Math.max(...posts)];
  const [step, span] = [step_ms, step_ms * posts.length].map((ms) => duration(ms / 1000));
  const bar = (count, index) => {
    const title = `${new Date(since + index * step_ms).toLocaleString()}: ${plural(count, "post")}`;
    return h("span", {
      title,
      class: count ? "filled" : null,
      style: { height: percent(count / (peak || 1), 1) },
    });
  };
  const words = `${plural(total, "post")} in ${span}, at most ${number(peak)} in ${step}`;
  return [
    h(
      "div",
      h("div.histogram", { role: "img", "aria-label": words }, posts.map(bar)),
      h("div.row.muted", h("small.grow", `${span} ago`), h("small", "now")),
    ),
    h(
      "small.muted",
      `${words}. `,
      complete ? null : "Older ones are not all counted. ",
      "Most posts that passed are stored only once it is a wave or blocked.",
    ),
  ];
}

function examples(entity, shown) {
  if (!shown.length) return h("p.muted", "None of its posts is stored.");
  const line = ({ id, action, at, post }) => {
    // Look-up does not show a post that passed, so there is nothing to link to.
    const links =
      action === "pass" ? [] : [postLink(id), post.author != null && senderLink(post.author)];
    const facts = [...links, ago(at)].filter(Boolean).map((fact) => h("span", fact));
    const text = postText(post.text);
    return h("li", text, h("div.row", actionBadge(action), h("span.facts", facts)));
  };
  const all = h(
    "a",
    { href: address.of("lookup", { q: entity }) },
    "Look up its flagged and reviewed posts",
  );
  return [h("ul.examples", shown.map(line)), h("p", all)];
}

function linked(entities) {
  const line = ({ entity, posts }) => h("li", entityLink(entity), h("span.numeric", number(posts)));
  return h("ul.linked", entities.map(line));
}

function answers({ entity, answers: all, expires_at }) {
  if (!all.length) return h("p.muted", "None so far.");
  const line = (answer) => {
    const takeBack = async () => (await undo({ entity, answer })) && say("Undone.");
    if (answer.undone_at) return givenLine(answer);
    if (!expires_at) return givenLine(answer, "expired");
    const name = { "aria-label": `Undo the answer by ${answer.by}` };
    return givenLine(answer, null, actionButton("button.small", "Undo", takeBack, name));
  };
  const until = expires_at && `It stands until ${new Date(expires_at).toLocaleString()}.`;
  const latestFirst = all.slice(-MOST_ANSWERS).toReversed();
  return [h("ul.given", latestFirst.map(line)), until ? h("small.muted", until) : null];
}

/** From the matches of a search of the lists. */
export function listsCard(matches) {
  const line = ({ list, action, entity }) => {
    const link = h("a", { href: address.of("lists", { list, q: entity }) }, list);
    return h("li.row", ruleBadge(action), link, h("small.muted", postName(entity)));
  };
  const lines = matches.filter(({ covers }) => covers).map(line);
  if (!lines.length) return card("Lists", h("p.muted", "It is on none."));
  return card(
    "Lists",
    h("ul.given", lines),
    h("small.muted", "A flag or allow list outranks any answer here."),
  );
}
