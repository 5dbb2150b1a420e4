// Waves and entities: the senders and contacts that wait for an answer or have one.

import { address } from "../address.js";
import { get } from "../api.js";
import { fill, h } from "../dom.js";
import { ago, number, percent, plural } from "../format.js";
import { empty, heading } from "../layout.js";
import { Loader } from "../loader.js";
import { entityLink } from "../posts/links.js";
import { Rows } from "../rows.js";
import { searchForm } from "./lookup/search.js";
import { entityPage } from "./waves/entity.js";
import { stateBadge } from "./waves/profile.js";

const REFRESH_MS = 3000;
const PAGE = 50;

export default function waves(root, { signal }) {
  const form = searchForm({
    name: "entity",
    label: "Sender or contact",
    placeholder: "A domain, number, handle or sender:SOURCE:NAME",
    action: "Open",
  });
  const entity = address.get("entity");
  const summary = entity
    ? h("a", { href: address.of("waves") }, "All waves and entities")
    : "Senders and contacts that behave like a scam, then those that are blocked or cleared.";
  const content = entity ? entityPage(entity, signal) : listing(signal);
  fill(root, heading("Waves and entities", summary), form, content);
}

function listing(signal) {
  const rows = new Rows({
    label: "Waves and entities",
    key: (profile) => profile.entity,
    draw: entry,
    empty: () => empty("No wave is open", "No sender or contact is blocked or cleared either."),
    tools: h("span.muted", "Open waves first"),
  });
  async function read(offset) {
    const found = await get("v1/waves", { limit: PAGE + 1, offset });
    const next = found.length > PAGE ? (offset ?? 0) + PAGE : null;
    return { profiles: found.slice(0, PAGE), next };
  }
  function draw(pages, isAsked) {
    const profiles = pages.flatMap((page) => page.profiles);
    const mayBeOnLaterPages = pages.at(-1).next ? rows.shown.map(({ item }) => item) : [];
    return rows.show(profiles, isAsked, mayBeOnLaterPages);
  }
  return new Loader({ signal, every: REFRESH_MS, read, draw, next: (page) => page.next }).element;
}

function entry(profile) {
  const { entity, counts, answers, last_answer } = profile;
  const answer = answers.find(({ id }) => id === last_answer);
  const facts = [
    counts && `${plural(counts.posts_10m, "post")} in ten minutes`,
    counts && `${number(counts.posts_24h)} in a day`,
    counts?.senders && `about ${plural(counts.senders, "sender")}`,
    counts?.recipients && `about ${plural(counts.recipients, "recipient")}`,
    counts && `mean score ${percent(counts.mean_score)}`,
    answer && ["answered ", ago(answer.at)],
  ];
  const spans = facts.filter(Boolean).map((fact) => h("span", fact));
  const body = h("div.body", h("div.text", entityLink(entity)), h("span.facts", spans));
  return h("li.entry", body, stateBadge(profile));
}
