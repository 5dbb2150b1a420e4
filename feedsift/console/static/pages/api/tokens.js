// An admin creates, lists and revokes tokens.

import { act, actionButton } from "../../actions.js";
import { get } from "../../api.js";
import { fill, h } from "../../dom.js";
import { badge } from "../../layout.js";
import { Loader } from "../../loader.js";
import { say, warn } from "../../notices.js";
import { Rows } from "../../rows.js";
import { commandBlock } from "./commands.js";

const ROLES = {
  ingest: "classify and send posts",
  moderator: "classify, review and label",
  metrics: "read the operator's figures",
};

/** Calls `onCreated` with the role of each new token. */
export function tokenForm(onCreated) {
  const name = h("input", { required: true, maxlength: 64, autocomplete: "off" });
  const options = Object.entries(ROLES).map(([value, may]) =>
    h("option", { value }, `${value}: ${may}`),
  );
  const role = h("select", options);
  const result = h("div.stack", { role: "status" });

  async function onsubmit(event) {
    event.preventDefault();
    const body = { name: name.value.trim(), role: role.value };
    const { done, reply } = await act({ what: `Create ${body.name}`, path: "v1/tokens", body });
    if (!done) return;
    name.value = "";
    reply.warnings.forEach((warning) => warn(warning));
    const words = `Run this to use ${body.name}. The token is shown only this once.`;
    fill(result, h("p", words), commandBlock(`TOKEN=${reply.token}`));
    onCreated(body.role);
  }

  const fields = [h("label.row", "Name", name), h("label.row", "Role", role)];
  const admins = h("code", "TOKEN=$(feedsift tokens create NAME --role admin)");
  return [
    h("form.row", { onsubmit }, fields, h("button.primary", "Create a token")),
    h("p.muted", "For the role admin, run ", admins, " where the console runs."),
    result,
  ];
}

export function tokenList(signal) {
  const rows = new Rows({
    label: "Tokens",
    tools: h("h2", "Tokens"),
    key: (token) => `${token.name} ${token.created_at}`,
    draw: tokenRow,
    empty: () => h("p.muted", "There is no token but the admin's."),
  });
  const read = async () => (await get("v1/tokens")).filter((token) => !token.revoked_at);
  return new Loader({ signal, read, draw: (tokens) => rows.show(tokens, true) }).element;
}

function tokenRow({ name, role }) {
  async function revoke() {
    const detail = "Programs and people that use it lose access at once. Its labels stay.";
    const { done, reply } = await act({
      what: `Revoke ${name}`,
      method: "DELETE",
      path: `v1/tokens/${encodeURIComponent(name)}`,
      ask: { question: `Revoke ${name}?`, detail, action: "Revoke" },
    });
    if (!done) return;
    say(`Revoked ${name}.`);
    reply.warnings.forEach((warning) => warn(warning));
  }
  const button = actionButton("button.small", "Revoke", revoke, { "aria-label": `Revoke ${name}` });
  return h("li.entry", h("div.body", h("strong", name), badge(role)), button);
}
