// One campaign, laid out for a quick decision.

import { h } from "../../dom.js";
import { badge } from "../../layout.js";
import { campaignFacts, lastAnswer, origin, variants } from "../../posts/campaign.js";
import { entityLink } from "../../posts/links.js";
import { conversation, reasons, scores } from "../../posts/verdict.js";
import { redraw } from "../../redraw.js";

const WHY = {
  unsure: ["The model is unsure", "warn"],
  learning: ["To teach the model", "accent"],
  sample: ["Random sample"],
  wave: ["Wave", "bad"],
  burst: ["Spreading fast", "bad"],
  recheck: ["Second opinion", "warn"],
  report: ["Reported by a user", "accent"],
};

/** `update()` draws the item's figures again, if they have changed. */
export function itemView(item, otherAnswers) {
  const why = badge(...(WHY[item.why] ?? [item.why]));
  const post = h(
    "article.card",
    { "aria-label": "Post" },
    h("div.row", why, lastAnswer(item), origin(item)),
    item.entity && h("h2.entity", entityLink(item.entity)),
    conversation(item),
    reasons(item),
    variants(item),
  );
  const figures = h("div.stack");
  let drawn;
  function update() {
    const state = JSON.stringify([item.count, item.reach, item.counts]);
    if (state !== drawn) redraw(figures, campaignFacts(item));
    drawn = state;
  }
  update();
  const facts = [otherAnswers, figures, h("div.fact", h("h3", "Scores"), scores(item))];
  const element = h("div.split", post, h("aside.card", { "aria-label": "Campaign" }, facts));
  return { element, update };
}
