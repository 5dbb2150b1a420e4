// Look-up: posts by id, sender or contact, each with its verdicts and answers, as for an appeal.

import { address } from "../address.js";
import { get } from "../api.js";
import { fill, h } from "../dom.js";
import { empty, heading } from "../layout.js";
import { Loader } from "../loader.js";
import { entityLink } from "../posts/links.js";
import { Rows } from "../rows.js";
import { CaseRow } from "./lookup/case.js";
import { searchForm } from "./lookup/search.js";
import { stateBadge } from "./waves/profile.js";

const REFRESH_MS = 2000;
const [STEP, MOST] = [10, 320];

export default function lookup(root, { signal }) {
  const query = address.get("q");
  const loader = query ? casesLoader(query, signal) : null;
  const form = searchForm({
    name: "q",
    label: "Id, sender, number or domain",
    placeholder: "A post's id, a sender, a number or a domain",
    action: "Look up",
    onSame: () => loader?.reload(),
  });
  const hint = "Any usual spelling will do, and so will the start of an id.";
  fill(
    root,
    heading("Look-up", "See why a post got its verdict, and overturn it."),
    form,
    loader?.element ?? empty("Paste what the appeal names", hint),
  );
  if (!query) form.querySelector("input").focus();
}

function casesLoader(query, signal) {
  const rows = new Rows({
    label: "Posts",
    key: (one) => one.id,
    draw: (one) => new CaseRow(one),
    empty: () => nothingFound(query),
    tools: h("span.muted", "The latest first"),
  });
  let limit = Math.min(Math.max(Number.parseInt(address.get("limit")) || 0, STEP), MOST);
  async function read() {
    const [found, profile] = await Promise.all([
      get("v1/lookup", { id: query, limit: limit + 1 }),
      profileOf(query),
    ]);
    const cases = found.slice(0, limit);
    // Newer posts may have pushed out one that is on screen, and it must stay current.
    const missing = rows.shown.filter(({ item }) => !cases.some(({ id }) => id === item.id));
    const others = await Promise.all(missing.map(({ item }) => caseOf(item.id)));
    return { cases, profile, others: others.filter(Boolean), hasOlder: found.length > limit };
  }
  function showOlder() {
    address.set({ limit: (limit = Math.min(2 * limit, MOST)) });
    loader.reload();
  }
  const older = h("button", { onclick: showOlder }, "Show older");
  const cut = h("p.muted", `Only the latest ${MOST} are shown.`);
  const draw = ({ cases, profile, others, hasOlder }, isAsked) => [
    profile && !cases.some(({ id }) => id === query) && entityLine(profile),
    rows.show(cases, isAsked, others),
    hasOlder && (limit < MOST ? older : cut),
  ];
  const loader = new Loader({ signal, every: REFRESH_MS, read, draw });
  return loader;
}

const caseOf = async (id) =>
  (await get("v1/lookup", { id, limit: 1 })).find((one) => one.id === id);

/** Null if the query names no sender or contact. */
async function profileOf(entity) {
  try {
    return await get("v1/entities", { entity });
  } catch (refusal) {
    if (refusal.status === 400) return null;
    throw refusal;
  }
}

function entityLine(profile) {
  const lists = h("a", { href: address.of("lists", { q: profile.entity }) }, "Search the lists");
  return h("p.row", entityLink(profile.entity), stateBadge(profile), h("span.grow"), lists);
}

function nothingFound(query) {
  const flagged = h("a", { href: address.of("flagged", { q: query }) }, "search Flagged");
  return empty("No such post is stored", [
    "The store has recent posts that were flagged, reviewed or reported, and labelled ones. ",
    "A post that simply passed is not kept. For words of a text, ",
    flagged,
    ".",
  ]);
}
