// Shell commands. The token is in TOKEN: FEEDSIFT_TOKEN would set the admin's token of a console.

import { h } from "../../dom.js";

const quoted = (text) => `'${text.replaceAll("'", "'\\''")}'`;

/** The example of an OpenAPI operation, as a curl command. */
export function command({ method, path, parameters = [], requestBody, tags }) {
  const given = parameters.filter(({ example }) => example !== undefined);
  const filled = path.replace(/{(\w+)}/g, (_, key) => given.find((p) => p.name === key)?.example);
  const url = new URL(`.${filled}`, location.href);
  for (const one of given) if (one.in === "query") url.searchParams.set(one.name, one.example);
  const body = requestBody?.content["application/json"]?.example;
  const lines = [
    `curl ${method === "GET" ? "" : `-X ${method} `}${quoted(url.href)}`,
    tags && '-H "Authorization: Bearer $TOKEN"',
    body && `-H 'Content-Type: application/json' -d ${quoted(JSON.stringify(body))}`,
  ];
  return lines.filter(Boolean).join(" \\\n  ");
}

export const commandBlock = (text) => h("pre", { tabindex: 0 }, text);
