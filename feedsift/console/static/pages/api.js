// API: how to get a token, and the OpenAPI description with an example for each request.

import { get } from "../api.js";
import { fill, h } from "../dom.js";
import { badge, card, heading, table } from "../layout.js";
import { Loader } from "../loader.js";
import { command, commandBlock } from "./api/commands.js";
import { tokenForm, tokenList } from "./api/tokens.js";

export default function api(root, { signal, me }) {
  const first = h("div.stack");
  let role = me.role;

  function showFirstExample() {
    const found = operationsOf(loader.data).find(({ tags }) => tags?.includes(role));
    fill(first, h("p", "Then, in the same shell:"), commandBlock(command(found)));
  }

  function draw(description) {
    showFirstExample();
    const note = h("p.muted", "Ids, names and versions in the examples stand for your own.");
    return [
      card("Requests", note, h("div", operationsOf(description).map(operation))),
      card("Records", h("div", Object.entries(description.components.schemas).map(record))),
    ];
  }

  const loader = new Loader({ signal, read: () => get("openapi.json"), draw });
  const isAdmin = me.role === "admin";
  const onCreated = (created) => {
    role = created;
    if (loader.data) showFirstExample();
  };
  const summary = "Send `Authorization: Bearer <token>`. This page shows `GET /openapi.json`.";
  fill(
    root,
    heading("API", prose(summary)),
    card("First request", isAdmin ? tokenForm(onCreated) : ownToken(), first),
    isAdmin && tokenList(signal),
    loader.element,
  );
}

function ownToken() {
  const words = "Run this, and paste the token that you signed in with. An admin can make another.";
  return [h("p", words), commandBlock("read -r TOKEN")];
}

function operationsOf({ paths }) {
  return Object.entries(paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([verb, about]) => ({ ...about, path, method: verb.toUpperCase() })),
  );
}

function operation(about) {
  const { method, path } = about;
  const body = about.requestBody?.content["application/json"];
  const answer = about.responses[200]?.content?.["application/json"]?.schema;
  const parameters = (about.parameters ?? []).map(({ name, schema, required }) =>
    field(name, schema, required),
  );
  const roles = h("span.facts", about.tags?.join(", ") ?? "no token");
  return folded(
    [badge(method, method === "GET" ? "good" : "accent"), h("code", path), roles],
    paragraphs(about.description),
    parameters.length > 0 && table(`Parameters of ${method} ${path}`, ["Name", "Type", "Default"], parameters),
    body && h("p", "Takes ", h("code", typeOf(body.schema))),
    answer && h("p", "Gives ", h("code", typeOf(answer))),
    commandBlock(command(about)),
  );
}

function record([name, { description, properties = {}, required = [] }]) {
  const fields = Object.entries(properties).map(([key, one]) =>
    field(key, one, required.includes(key)),
  );
  return folded(
    h("code", name),
    paragraphs(description),
    table(name, ["Field", "Type", "Default"], fields),
  );
}

function folded(summary, ...content) {
  return h("details.folded", h("summary.row", summary), h("div.stack", content));
}

function field(name, schema, isRequired) {
  const fallback = isRequired ? "required" : JSON.stringify(schema.default);
  return [h("code", name), h("code", typeOf(schema)), fallback];
}

function typeOf(schema) {
  if (schema.$ref) return schema.$ref.split("/").at(-1);
  if (schema.anyOf) return schema.anyOf.map(typeOf).join(" | ");
  if (schema.enum) return schema.enum.map((value) => JSON.stringify(value)).join(" | ");
  if (schema.items) return `[${typeOf(schema.items)}]`;
  if (schema.additionalProperties?.type) return `{name: ${typeOf(schema.additionalProperties)}}`;
  return schema.title && schema.properties ? schema.title : (schema.type ?? "any");
}

const paragraphs = (text = "") => text.split("\n\n").map((one) => h("p", prose(one)));

/** Backticks mark code. */
const prose = (text) => text.split("`").map((part, index) => (index % 2 ? h("code", part) : part));
