// The pieces that views are made of. Text only ever becomes a text node, since users and guests chose much of it.

/** @typedef {Node | string} Content */
/** @typedef {import("./api.js").Reply} Reply */

/** @type {Record<string, string[]>} */
const TONES = {
  good: ["running", "complete", "clean"],
  note: ["starting", "suspending", "waking", "in_progress", "low"],
  warn: ["medium", "interrupted", "unknown", "pending", "deleting"],
  bad: ["dead", "failed", "hung", "killed", "drifted", "critical", "high"],
};

/** @param {string} word */
export const toneOf = (word) => Object.keys(TONES).find((tone) => TONES[tone].includes(word)) ?? "";

/** @template {Element} T @param {T} made @param {Record<string, string | number>} attributes @param {Content[]} content */
function filled(made, attributes, content) {
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, String(value));
  made.append(...content);
  return made;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {Record<string, string | number>} attributes @param {Content[]} content
 */
export const html = (tag, attributes, ...content) => filled(document.createElement(tag), attributes, content);

/** @param {string} tag @param {Record<string, string | number>} attributes @param {Content[]} content */
export const svg = (tag, attributes, ...content) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, content);

/** @param {string} text */
export const code = (text) => html("code", {}, text);
/** @param {string} word */
export const badge = (word) => html("span", { class: `badge ${toneOf(word)}` }, word.replace("_", " "));
/** @param {Content} first @param {string} below */
export const stacked = (first, below) => html("div", {}, first, html("small", {}, below));
/** @param {string} text */
export const notice = (text) => html("p", { class: "card" }, text);
/** @param {string[]} path */
export const linkTo = (...path) => `#/${path.map(encodeURIComponent).join("/")}`;

/**
 * Text in which commands stand between backticks.
 * @param {string} text
 */
export const withCode = (text) => text.split("`").map((part, index) => (index % 2 === 1 ? code(part) : part));

/**
 * Such as "3 minutes ago", with the exact time on hover.
 * @param {string | null} time
 */
export function when(time) {
  if (time === null) return "";
  const seconds = (Date.parse(time) - Date.now()) / 1000;
  /** @type {[Intl.RelativeTimeFormatUnit, number][]} */
  const units = [["day", 86400], ["hour", 3600], ["minute", 60]];
  const [unit, length] = units.find(([, size]) => Math.abs(seconds) >= 2 * size) ?? ["second", 1];
  const words = new Intl.RelativeTimeFormat("en").format(Math.round(seconds / length), unit);
  return html("time", { datetime: time, title: time }, words);
}

/** @param {Reply[]} rows @param {string} ifNone @param {Record<string, (row: Reply) => Content>} columns */
export function table(rows, ifNone, columns) {
  if (rows.length === 0) return notice(ifNone);
  const head = html("tr", {}, ...Object.keys(columns).map((title) => html("th", { scope: "col" }, title)));
  const body = rows.map((row) => html("tr", {}, ...Object.values(columns).map((cell) => html("td", {}, cell(row)))));
  return html("div", { class: "card" }, html("table", {}, html("thead", {}, head), html("tbody", {}, ...body)));
}
