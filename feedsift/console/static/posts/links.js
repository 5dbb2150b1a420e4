// Links from a post's id, sender or entity to the pages that say more about them.

import { address } from "../address.js";
import { h } from "../dom.js";
import { postName } from "./text.js";

/** Dragging over a link would move it, and not select its text. */
const link = (href, ...content) => h("a", { href, draggable: "false" }, content);

export const postLink = (id) => link(address.of("lookup", { q: id }), "id ", postName(id));

export const senderLink = (name) => link(address.of("lookup", { q: name }), postName(name));

export const entityLink = (entity) => link(address.of("waves", { entity }), entityName(entity));

export function entityName(entity) {
  const domain = entity.match(/^domain:([^/]+)$/)?.[1];
  return postName(domain ? `domain:${spelledOut(domain)}` : entity);
}

/** A Cyrillic "а" looks like a Latin one, but not in the ASCII form of a domain. */
export function spelledOut(domain) {
  const url = `http://${domain}`;
  if (/^[ -~]*$/.test(domain) || !URL.canParse(url)) return domain;
  return `${domain} (${new URL(url).hostname})`;
}
