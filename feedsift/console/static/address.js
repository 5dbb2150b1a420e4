// A page's state, kept in its entry of the tab's history so that it survives a reload and Back.

function parts() {
  const [, path, query] = location.hash.match(/^#?\/?([^?]*)\??(.*)$/s);
  return { path, query: new URLSearchParams(query) };
}

export const address = {
  path: () => parts().path,
  query: () => parts().query,
  get: (name) => parts().query.get(name) ?? "",

  /** The link to a page, such as `address.of("history", {by: "ana"})`. */
  of(path, values = {}) {
    const given = Object.entries(values).filter(([, value]) => value != null && value !== "");
    return given.length ? `#/${path}?${new URLSearchParams(given)}` : `#/${path}`;
  },

  /** Changes these values without reopening the page. With `push`, Back returns to the old ones. */
  set(values, { push = false } = {}) {
    const { path, query } = parts();
    const link = address.of(path, { ...Object.fromEntries(query), ...values });
    if (link === location.hash) return;
    history[push ? "pushState" : "replaceState"](history.state, "", link);
  },

  /** For what is too long or too private for a link, such as a pasted message. */
  remember: (values) => history.replaceState({ ...history.state, ...values }, ""),
  recall: (name) => history.state?.[name],
};
