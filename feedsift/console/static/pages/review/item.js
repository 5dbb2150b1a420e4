// One campaign, laid out for a quick decision.

import { labelBadges } from "../../answers.js";
import { h } from "../../dom.js";
import { badge } from "../../layout.js";
import { campaignFacts, origin, variants } from "../../posts/campaign.js";
import { entityLink } from "../../posts/links.js";
import { conversation, reasons, scores } from "../../posts/verdict.js";

const WHY = {
  unsure: ["The model is unsure", "warn"],
  learning: ["To teach the model", "accent"],
  sample: ["Random sample"],
  wave: ["Wave", "bad"],
  burst: ["Spreading fast", "bad"],
  recheck: ["Second opinion", "warn"],
  report: ["Reported by a user", "accent"],
};

export function itemView(item, otherAnswers) {
  const why = badge(...(WHY[item.why] ?? [item.why]));
  const post = h(
    "article.card",
    { "aria-label": "Post" },
    h("div.row", why, labelBadges(item.labels), origin(item)),
    item.entity && h("h2.entity", entityLink(item.entity)),
    conversation(item),
    reasons(item),
    variants(item),
  );
  const facts = [h("div.fact", h("h3", "Scores"), scores(item)), campaignFacts(item), otherAnswers];
  return h("div.split", post, h("aside.card", { "aria-label": "Campaign" }, facts));
}
