// The verdicts that would change from one version to another.

import { address } from "../address.js";
import { get } from "../api.js";
import { fill, h } from "../dom.js";
import { number, plural } from "../format.js";
import { badge, card, heading, tile } from "../layout.js";
import { Loader } from "../loader.js";
import { postLink } from "../posts/links.js";
import { postText } from "../posts/text.js";

const MOST_CHOICES = 200;
const TIMEOUT_MS = 10 * 60_000; // a deep model on a CPU is slow
const TONES = { flag: "bad", review: "warn", pass: "good" };

export function comparison(root, signal) {
  const [first, second] = ["first", "second"].map(address.get);
  const choices = new Loader({
    signal,
    read: () => get("v1/models", { limit: MOST_CHOICES }),
    draw: ({ versions }) => chooser(versions, first, second),
  });
  const result = new Loader({
    signal,
    read: () => get("v1/models/compare", { first, second }, { timeout: TIMEOUT_MS }),
    slowMs: TIMEOUT_MS,
    draw,
  });
  const summary = "Both score the same posts under the policy in force, without people's answers.";
  const back = h("a", { href: address.of("models") }, "All versions");
  fill(root, heading("Compare two versions", summary, back), choices.element, result.element);
}

function chooser(versions, first, second) {
  function choice(name, chosen) {
    const names = new Map(versions.map(({ version, status }) => [version, `${version}, ${status}`]));
    if (!names.has(chosen)) names.set(chosen, chosen);
    const option = ([value, text]) => h("option", { value, selected: value === chosen }, text);
    return h("select", { name }, [...names].map(option));
  }
  function onsubmit(event) {
    event.preventDefault();
    location.hash = address.of("models", Object.fromEntries(new FormData(event.target)));
  }
  return h(
    "form.row",
    { onsubmit },
    h("label.row", "From", choice("first", first)),
    h("label.row", "to", choice("second", second)),
    h("button", "Compare"),
  );
}

function draw({ traffic, labels }) {
  const changed = (name, { posts, changes }) => {
    const count = Object.values(changes).reduce((sum, one) => sum + one, 0);
    return tile(name, number(count), `of ${plural(posts, "post")}`);
  };
  const tiles = h(
    "div.tiles.four",
    changed("Recent posts changed", traffic),
    changed("Labelled posts changed", labels),
    tile("Towards their labels", number(labels.better), null, labels.better > 0 && "good"),
    tile("Away from their labels", number(labels.worse), null, labels.worse > 0 && "bad"),
  );
  return [tiles, examples("Recent posts", traffic), examples("Labelled posts", labels)];
}

function examples(title, { posts, changes, examples }) {
  const kinds = Object.entries(changes).map(([kind, count]) => {
    const own = examples.filter(({ before, after }) => `${before} to ${after}` === kind);
    const counted = [badge(kind, TONES[own[0].after]), ` ${plural(count, "post")}`];
    const title = h("h3", counted, own.length < count && `, such as these ${own.length}`);
    return h("div.fact", title, h("ul.variants", own.map(example)));
  });
  const none = posts ? "No verdict would change." : "There are none to compare on.";
  return card(title, kinds.length ? kinds : h("p.muted", none));
}

function example({ id, text, answer }) {
  const label = answer != null && h("span", `labelled ${answer ? "yes" : "no"}`);
  return h("li", postText(text, { most: 400 }), h("span.facts", h("span", postLink(id)), label));
}
