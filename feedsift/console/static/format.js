// Numbers and times, as people read them.

import { h } from "./dom.js";

export const number = (value) => value.toLocaleString("en", { maximumFractionDigits: 1 });

export const percent = (share, digits = 0) => `${(share * 100).toFixed(digits)}%`;

export const plural = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;

export const sentence = (text) =>
  `${text.charAt(0).toUpperCase()}${text.slice(1).replace(/\.$/, "")}.`;

export function duration(seconds) {
  if (seconds < 90) return `${Math.round(seconds)} s`;
  if (seconds < 90 * 60) return `${Math.round(seconds / 60)} min`;
  if (seconds < 48 * 3600) return `${Math.round(seconds / 3600)} h`;
  return `${Math.round(seconds / 86400)} days`;
}

export const clock = (at) => new Date(at).toLocaleTimeString();

/** A <time> for epoch milliseconds, such as "5 min ago", with the exact time as its title. */
export function ago(at) {
  const date = new Date(at);
  if (Number.isNaN(date.getTime())) return "at an unknown time";
  const attributes = { datetime: date.toISOString(), title: date.toLocaleString() };
  return h("time.ago", attributes, age(at));
}

function age(at) {
  const seconds = (Date.now() - at) / 1000;
  return seconds < 45 ? "just now" : `${duration(seconds)} ago`;
}

setInterval(() => {
  for (const time of document.querySelectorAll("time.ago")) {
    time.firstChild.data = age(Date.parse(time.dateTime));
  }
}, 15_000);
