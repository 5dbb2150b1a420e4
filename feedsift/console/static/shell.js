// The frame around every page: who is signed in, the bar, and which page is open.

import { address } from "./address.js";
import { get, request, RETRY_MS, session } from "./api.js";
import { fill, h } from "./dom.js";
import { sentence } from "./format.js";
import { empty, logo } from "./layout.js";
import { say } from "./notices.js";
import { closeOutbox, openOutbox } from "./outbox.js";
import { PAGES } from "./pages.js";
import "./pointer.js";
import { signIn, signInForm, takeLink } from "./signin.js";
import { pause } from "./timing.js";

const bar = document.getElementById("bar");
const main = document.getElementById("page");
let me = null;
let visit = new AbortController();

async function start() {
  const link = takeLink();
  const ways = [link && (() => signIn(link)), session.get() && (() => get("v1/session"))];
  visit.abort();
  const { signal } = (visit = new AbortController());
  let problem = "";
  for (const way of ways.filter(Boolean)) {
    try {
      const identity = await throughOutage(way, signal);
      return signal.aborted || enter(identity);
    } catch (refusal) {
      if (signal.aborted) return;
      const ended = link ? "That link has expired." : "Your session has ended.";
      problem = refusal.status === 401 ? ended : sentence(refusal.message);
    }
  }
  askForToken(problem);
}

/** An outage is no reason to ask for the token again. */
async function throughOutage(ask, signal) {
  while (true) {
    try {
      return await ask();
    } catch (refusal) {
      if (signal.aborted || refusal.status === 401 || !refusal.isPassing) throw refusal;
      fill(main, empty("Waiting for the console", sentence(refusal.message)));
      await pause(RETRY_MS);
    }
  }
}

function enter(identity) {
  me = identity;
  bar.hidden = false;
  openOutbox(me.name);
  open();
}

function askForToken(problem) {
  me = null;
  visit.abort();
  closeOutbox();
  bar.hidden = true;
  document.title = "Sign in · feedsift";
  fill(main, signInForm(problem, enter)).querySelector("input").focus();
}

async function signOut() {
  visit.abort();
  await request("DELETE", "v1/session", {}).catch(() => {}); // this browser forgets it anyway
  session.clear();
  askForToken("");
}

async function open() {
  const allowed = PAGES.filter((page) => me.role === "admin" || page.roles.includes(me.role));
  const page = allowed.find((one) => one.path === address.path()) ?? allowed[0];
  visit.abort();
  const { signal } = (visit = new AbortController());
  const root = h("div.page");
  say("");
  fill(main, root).focus({ preventScroll: true }); // the last page is no longer kept current
  scrollTo(0, 0);
  drawBar(allowed, page);
  document.title = `${page.title} · feedsift`;
  try {
    const module = await import(page.module);
    if (signal.aborted) return;
    await module.default(root, { signal, me, query: address.query() });
  } catch (error) {
    if (!signal.aborted) fill(main, empty("This page did not load", sentence(error.message)));
  }
}

function drawBar(pages, current) {
  const link = (page) =>
    h("a", { href: `#/${page.path}`, "aria-current": page === current && "page" }, page.title);
  fill(
    bar,
    h("span.brand", logo(22), "feedsift"),
    h("nav", { "aria-label": "Pages" }, pages.map(link)),
    h("span.who", { title: `Role: ${me.role}` }, me.name),
    h("button.quiet", { onclick: signOut }, "Sign out"),
  );
  bar.querySelector("[aria-current]").scrollIntoView({ block: "nearest", inline: "center" });
}

addEventListener("hashchange", () =>
  me && !location.hash.startsWith("#link.") ? open() : start(),
);
addEventListener("signedout", () => me && askForToken("Your session has ended."));
session.onChange(start);
start();
