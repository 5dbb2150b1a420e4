// Lists: search their entries, add and remove some, and read the policy beside them.

import { act, actionButton } from "../actions.js";
import { address } from "../address.js";
import { get } from "../api.js";
import { fill, h } from "../dom.js";
import { ago, number } from "../format.js";
import { badge, card, empty, heading, table } from "../layout.js";
import { Loader } from "../loader.js";
import { say } from "../notices.js";
import { entityLink } from "../posts/links.js";
import { Rows } from "../rows.js";
import { AddForm, changeOf } from "./lists/adding.js";
import { policyCard, ruleBadge } from "./lists/policy.js";
import { searchForm } from "./lookup/search.js";

const REFRESH_MS = 10_000; // a search reads every list
const MOST = 50;

export default function lists(root, { signal, me }) {
  const [q, list, mayChange] = [address.get("q"), address.get("list"), me.role === "admin"];
  const load = (read, draw) => new Loader({ signal, every: REFRESH_MS, read, draw });
  const found = h("span.muted");
  const rows = new Rows({
    label: "Entries",
    key: (match) => `${match.list} ${match.entity}`,
    draw: (match) => entry(match, mayChange),
    empty: () => empty(q ? "No entry matches" : "No entries", list && `This is the list ${list}.`),
    tools: found,
  });
  const entries = load(
    () => get("v1/list-entries", { q, list, limit: MOST + 1 }),
    (matches, isAsked) => {
      const which = matches.length > MOST ? `The first ${MOST}` : `All ${matches.length}`;
      fill(found, `${which}${q && " that match"}, in ${list || "any list"}`);
      return rows.show(matches.slice(0, MOST), isAsked);
    },
  );
  const adding = mayChange ? new AddForm(list, () => entries.reload()) : null;
  const overview = load(
    () => get("v1/lists"),
    (all) => {
      adding?.offer(all);
      return overviewCard(all, q, list);
    },
  );
  const form = searchForm({
    name: "q",
    label: "Search the entries",
    placeholder: "An entry in any spelling, or a part of one",
    action: "Search",
    others: { list },
    onSame: () => entries.reload(),
  });
  const policy = load(() => get("v1/policy"), policyCard);
  const who = mayChange ? "A change counts for later posts." : "Only an admin can change them.";
  fill(
    root,
    heading("Lists", `Senders and contacts that are flagged, reviewed or allowed. ${who}`),
    h(
      "div.lists",
      h("div.stack", form, entries.element),
      h("div.stack", adding?.element, overview.element, policy.element),
    ),
  );
}

function overviewCard(all, q, chosen) {
  if (!all.length) return card("All lists", h("p.muted", "There is none yet."));
  const line = ({ name, action, entries, at, expires }) => [
    h(
      "a",
      { href: address.of("lists", { list: name, q }), "aria-current": name === chosen && "true" },
      name,
    ),
    ruleBadge(action),
    expires && expires < Date.now() ? "expired" : number(entries),
    ago(at),
  ];
  return card(
    "All lists",
    table("The lists", ["Name", "Action", "Entries", "Changed"], all.map(line), [2]),
    chosen ? h("p", h("a", { href: address.of("lists", { q }) }, "Search every list")) : null,
  );
}

function entry({ list, action, entity, expires, covers }, mayChange) {
  const facts = [`on ${list}`, expires && `until ${new Date(expires).toLocaleString()}`];
  const body = h(
    "div.body",
    h("div.text", entityLink(entity)),
    ruleBadge(action),
    covers && badge("Covers what you typed", "accent"),
    h(
      "span.facts",
      facts.filter(Boolean).map((fact) => h("span", fact)),
    ),
  );
  const name = { "aria-label": `Remove ${entity} from ${list}` };
  const button =
    mayChange && actionButton("button.small", "Remove", () => remove(list, entity), name);
  return h("li.entry", body, button);
}

async function remove(list, entity) {
  const what = `Remove ${entity} from ${list}`;
  const detail = "Posts that it has decided keep their verdicts.";
  const ask = { question: `${what}?`, detail, action: "Remove" };
  const { done, reply } = await act({ what, ask, ...changeOf(list, { remove: [entity] }) });
  if (done) say(reply.removed ? `Removed from ${list}.` : `It was no longer on ${list}.`);
}
