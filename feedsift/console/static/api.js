// Calls the API with the session, which is kept in this origin's storage and in no cookie.

const STORED = "feedsift.session";
const TIMEOUT_MS = 30_000;
export const RETRY_MS = 2000; // during an outage

export const session = {
  get: () => localStorage.getItem(STORED),
  set: (secret) => localStorage.setItem(STORED, secret),
  clear: () => localStorage.removeItem(STORED),
  /** Calls back when another tab signs in or out. */
  onChange: (react) => addEventListener("storage", (event) => event.key === STORED && react()),
};

export class Refusal extends Error {
  /** `status` is 0 when no answer came. */
  constructor(message, status) {
    super(message);
    this.status = status;
  }

  get isPassing() {
    return [0, 401, 429, 502, 503, 504].includes(this.status);
  }
}

export function get(path, query = {}, options = {}) {
  const given = Object.entries(query).filter(([, value]) => value != null && value !== "");
  return request("GET", given.length ? `${path}?${new URLSearchParams(given)}` : path, options);
}

export function post(path, body, options = {}) {
  return request("POST", path, { ...options, body });
}

/** Paths are relative, such as "v1/review", so that a proxy may serve the console in a folder. */
export async function request(method, path, { body, secret, timeout = TIMEOUT_MS, ...options }) {
  secret ??= session.get();
  const headers = { Authorization: `Bearer ${secret}` };
  if (body !== undefined) headers["Content-Type"] = "application/json";
  const signal = AbortSignal.timeout(timeout);
  let response, text;
  try {
    response = await fetch(path, {
      method,
      headers,
      body: JSON.stringify(body),
      signal,
      ...options,
    });
    text = await response.text();
  } catch {
    throw new Refusal("the console cannot be reached", 0);
  }
  if (response.ok) return parsed(text);
  if (response.status === 401 && secret === session.get()) dispatchEvent(new Event("signedout"));
  const fallback = `the console, or a proxy before it, answered with error ${response.status}`;
  throw new Refusal(detailOf(text) ?? fallback, response.status);
}

function parsed(text) {
  try {
    return text ? JSON.parse(text) : null;
  } catch {
    throw new Refusal("something other than the console answered, such as a proxy", 0);
  }
}

function detailOf(text) {
  try {
    return JSON.parse(text).detail;
  } catch {
    return null; // a proxy's own error page
  }
}
