// How well the live model does: its precision and recall, and the drift of its scores.

import { h } from "../dom.js";
import { percent, plural } from "../format.js";
import { badge, card, tile } from "../layout.js";
import { histograms } from "./charts.js";

export function accuracyTiles({ precision, recall, labelled }) {
  const figure = (name, found, lacking) => {
    if (!found) return tile(name, "–", lacking);
    const interval = `95% interval: ${percent(found.low, 1)} to ${percent(found.high, 1)}`;
    return tile(name, percent(found.value, 1), interval);
  };
  const { flag, review, pass } = labelled;
  const kinds = `${flag} flagged, ${review} unsure, ${pass} passed`;
  return h(
    "div.tiles",
    figure("Live precision", precision, "needs answers on sampled flags"),
    figure("Live recall", recall, "needs answers on sampled flags and passes"),
    tile("Labelled sample, 7 days", plural(flag + review + pass, "post"), kinds),
  );
}

function driftBadge(index) {
  if (index == null) return badge("too few to compare");
  const figure = index.toFixed(2);
  if (index < 0.1) return badge(`steady: ${figure}`, "good");
  return index < 0.25 ? badge(`moving: ${figure}`, "warn") : badge(`shifted: ${figure}`, "bad");
}

export function driftCard(detectors) {
  const one = ({ detector, recent, earlier, index }) =>
    h(
      "div.fact",
      h("div.row", h("h3.grow", detector), driftBadge(index)),
      histograms(detector, recent, earlier),
    );
  const legend =
    "The last 15 minutes in colour, and the day before in grey, on a logarithmic scale. " +
    "The figure is the population stability index.";
  const none = "No worker has reported a score in the last 15 minutes.";
  return card(
    "Drift of the scores",
    h("p.muted", detectors.length ? legend : none),
    h("div.thirds", detectors.map(one)),
  );
}
