// Tells the user, and their screen reader, what happened.

import { fill, h } from "./dom.js";
import { sentence } from "./format.js";

const SHOWN_MS = 4000;
const stale = new Map();
let fading;

/** Something went well. It fades by itself. */
export function say(message) {
  const said = fill(document.getElementById("said"), message ? h("span.notice", message) : null);
  clearTimeout(fading);
  fading = setTimeout(() => fill(said), SHOWN_MS);
}

/** Something failed. It stays until it is dismissed. */
export function warn(message) {
  const warnings = document.getElementById("warnings");
  if ([...warnings.children].some((shown) => shown.firstChild.textContent === message)) return;
  const dismiss = h("button.quiet", { onclick: () => warning.remove() }, "Dismiss");
  const warning = h("div.notice.bad", h("span", message), dismiss);
  warnings.append(warning);
}

/** For a Loader whose data is out of date: `{since, reason}`, or null once it no longer is. */
export function showStale(loader, trouble) {
  if (trouble) stale.set(loader, trouble);
  else stale.delete(loader);
  const byReason = Map.groupBy(stale.values(), ({ reason }) => reason);
  const banners = [...byReason].map(([reason, [{ since }]]) =>
    h("p.banner.bad", h("strong", `Not updated since ${since}. `), sentence(reason)),
  );
  const place = document.getElementById("stale");
  if (banners.map((one) => one.textContent).join("") !== place.textContent) fill(place, banners);
}

/** Resolves to whether the user agreed. */
export function confirm(question, detail, action) {
  const answer = (value) => () => dialog.close(value);
  const dialog = h(
    "dialog",
    { "aria-labelledby": "question" },
    h("h2", { id: "question" }, question),
    h("p.muted", detail),
    h(
      "div.row.end",
      h("button", { onclick: answer("no"), autofocus: true }, "Cancel"),
      h("button.danger", { onclick: answer("yes") }, action),
    ),
  );
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => {
      dialog.remove();
      resolve(dialog.returnValue === "yes");
    });
  });
}
