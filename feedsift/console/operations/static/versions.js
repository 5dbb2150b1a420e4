// The list of versions: what each one added, and what the gate found.

import { address } from "../address.js";
import { get } from "../api.js";
import { h } from "../dom.js";
import { ago, number, plural, sentence } from "../format.js";
import { badge, empty } from "../layout.js";
import { Loader } from "../loader.js";
import { postName } from "../posts/text.js";
import { redraw } from "../redraw.js";
import { Rows } from "../rows.js";
import { promoteButton, resumeButton, rollBackButton } from "./changes.js";

const PAGE = 10;
const TONES = { live: "good", held: "warn", refused: "bad", next: "accent", waiting: "accent" };

const link = (values, ...words) => h("a", { href: address.of("models", values) }, words);

export function versionList(signal, every, isAdmin) {
  const inForce = h("span");
  const rows = new Rows({
    label: "Versions",
    key: ({ version }) => version,
    draw: (version) => entry(version, isAdmin),
    empty: () => empty("No versions yet", "The configured model serves until a trainer has started."),
    tools: inForce,
  });

  function draw(pages, isAsked) {
    const { live, held, newest } = pages.at(-1);
    const listed = pages.flatMap((page) => page.versions);
    const versions = listed.map((one) => ({ ...one, live, isHeld: held }));
    const oldest = pages.at(-1).offset == null ? -1 : listed.at(-1).at;
    const pushedOut = rows.shown
      .filter(({ item }) => item.at < oldest)
      .map(({ item }) => ({ ...item, live, isHeld: held, status: laterStatus(item, live, held) }));
    redraw(inForce, live && [h("code", live), " is live"]);
    return [held && holdNote(live, newest, isAdmin), rows.show(versions, isAsked, pushedOut)];
  }

  const read = (offset) => get("v1/models", { limit: PAGE, offset });
  const next = (page) => page.offset;
  return new Loader({ signal, every, read, draw, next, moreLabel: "Show older versions" }).element;
}

/** For a row that is still on screen, though newer versions have pushed it off the loaded pages. */
function laterStatus({ version, status }, live, isHeld) {
  if (version === live) return isHeld ? "held" : "live";
  return ["live", "held", "next"].includes(status) ? "retired" : status;
}

function holdNote(live, newest, isAdmin) {
  const unlearnt = link({ labels: newest, since: live }, "See the labels that it lacks");
  const words = ["A rollback holds ", h("code", live), ". New labels do not change what serves. "];
  return h(
    "div.banner.warn.row",
    h("span.grow", words, isAdmin && newest !== live && unlearnt),
    isAdmin && resumeButton(newest),
  );
}

function entry(item, isAdmin) {
  const { version, status, base, at, labels, findings, live } = item;
  const origin = base === version ? "a base" : `${plural(labels, "label")} on ${base}`;
  const facts = h("span.facts", h("span", origin), h("span", ago(at)));
  const name = [h("code", version), badge(status, TONES[status]), facts];
  const body = h("div.body", name, additions(item, isAdmin), gate(findings));
  const controls = [
    version !== live && link({ first: live, second: version }, "Compare with live"),
    status === "retired" && rollBackButton(version),
    item.promotable && promoteButton(item, item.isHeld),
  ];
  return h("li.entry.version", body, isAdmin && h("div.row", controls));
}

/** Only an admin may read the labelled posts. */
function additions({ version, added }, isAdmin) {
  const shares = Object.entries(added).map(([by, count]) => {
    const words = [`${number(count)} by `, postName(by)];
    return h("span", isAdmin ? link({ labels: version, by }, words) : words);
  });
  return shares.length > 0 && h("p.added", "Labels added: ", h("span.facts", shares));
}

function gate(findings) {
  const found = findings.map(({ passed, detail }) =>
    h("li", badge(passed ? "passed" : "failed", passed ? "good" : "bad"), " ", sentence(detail)),
  );
  const faults = findings.filter(({ passed }) => !passed).map(({ detail }) => sentence(detail));
  return [
    faults.length > 0 && h("p.added.error", faults.join(" ")),
    found.length > 0 && h("details", h("summary", "What the gate found"), h("ul.findings", found)),
  ];
}
