// Models: the versions, how well the live one does, and choosing another.

import { address } from "../address.js";
import { get } from "../api.js";
import { fill } from "../dom.js";
import { heading } from "../layout.js";
import { Loader } from "../loader.js";
import { addedLabels } from "./added.js";
import { rollBackToTime } from "./changes.js";
import { comparison } from "./comparison.js";
import { accuracyTiles, driftCard } from "./quality.js";
import { versionList } from "./versions.js";

const REFRESH_MS = 5000;
const SLOW_REFRESH_MS = 30_000;

export default function models(root, { signal, me }) {
  if (address.get("labels")) return addedLabels(root, signal);
  if (address.get("first")) return comparison(root, signal);
  const isAdmin = me.role === "admin";
  const loaded = (path, every, draw) =>
    new Loader({ signal, every, draw, read: () => get(path) }).element;
  const summary = "What serves, what came before it, and how well it does.";
  fill(
    root,
    heading("Models", summary, isAdmin && rollBackToTime()),
    loaded("v1/models/accuracy", SLOW_REFRESH_MS, accuracyTiles),
    versionList(signal, REFRESH_MS, isAdmin),
    loaded("v1/models/drift", REFRESH_MS, driftCard),
  );
}
