// The pages, in the order of the bar. An admin sees them all; `roles` are the others who do.
// A module's default export is `(root, {signal, me, query})`; the signal aborts when it is left.

export const PAGES = [
  { path: "review", title: "Review", roles: ["moderator"], module: "./pages/review.js" },
  { path: "flagged", title: "Flagged", roles: ["moderator"], module: "./pages/flagged.js" },
  { path: "lookup", title: "Look-up", roles: ["moderator"], module: "./pages/lookup.js" },
  { path: "waves", title: "Waves", roles: ["moderator"], module: "./pages/waves.js" },
  { path: "lists", title: "Lists", roles: ["moderator"], module: "./pages/lists.js" },
  { path: "try", title: "Try a text", roles: ["moderator", "ingest"], module: "./pages/try.js" },
  { path: "history", title: "History", roles: ["moderator"], module: "./pages/history.js" },
  { path: "status", title: "Status", roles: ["metrics"], module: "./operations/status.js" },
  { path: "models", title: "Models", roles: ["metrics"], module: "./operations/models.js" },
  { path: "dead", title: "Dead letters", roles: ["metrics"], module: "./operations/dead.js" },
  {
    path: "api",
    title: "API",
    roles: ["moderator", "ingest", "metrics"],
    module: "./pages/api.js",
  },
];
