// A search box whose query is in the page's address, so that it survives a reload and Back.

import { address } from "../../address.js";
import { h } from "../../dom.js";

/** `name` is the query's parameter, and `others` go in the address beside it. */
export function searchForm({ name, label, placeholder, action, others = {}, onSame }) {
  const value = address.get(name);
  const box = { type: "search", value, placeholder, maxlength: 1000, spellcheck: "false" };
  const input = h("input.grow", { ...box, "aria-label": label, autocapitalize: "off" });
  function onsubmit(event) {
    event.preventDefault();
    const query = input.value.trim();
    if (query === value) onSame?.();
    else location.hash = address.of(address.path(), { ...others, [name]: query });
  }
  return h("form.row", { role: "search", onsubmit }, input, h("button", action));
}
