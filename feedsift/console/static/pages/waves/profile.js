// Where a sender or a contact stands.

import { badge } from "../../layout.js";

/** "blocked", "cleared", "wave" or "none". */
export function stateOf({ labels, wave }) {
  const said = Object.values(labels);
  if (said.length) return said.includes(true) ? "blocked" : "cleared";
  return wave ? "wave" : "none";
}

const BADGES = {
  blocked: ["Blocked", "bad"],
  cleared: ["Cleared", "good"],
  wave: ["Open wave", "warn"],
  none: ["No answer"],
};

export const stateBadge = (profile) => badge(...BADGES[stateOf(profile)]);
