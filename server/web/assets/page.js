// Signs in, shows the view that the address names, as #/FLEET/VIEW/CURSOR, and keeps it current.

import { Refusal, forgetToken, get, hasToken, keepToken } from "./api.js";
import { code, html, linkTo } from "./parts.js";
import { TABS, home, seesFleets } from "./views.js";

/** @typedef {import("./api.js").Reply} Reply */

const USUAL_SECONDS = 5;
let timer = 0;
// Only the latest showing may draw, since a slow reply can come after the user has moved on.
let latest = 0;

/** @param {string} complaint */
function signIn(complaint) {
  forgetToken();
  const token = html("input", { id: "token", type: "password", autocomplete: "off", required: "", pattern: "\\s*[!-~]+\\s*" });
  const form = html("form", { class: "card" },
    html("h1", {}, "space"), html("label", { for: "token" }, "Token"), token, html("button", {}, "Sign in"),
    html("small", {}, code("space token create --role read"), " prints one. It is kept until this tab is closed."),
    html("div", { role: "alert" }, complaint));
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    keepToken(token.value.trim());
    show();
  });
  document.body.replaceChildren(html("main", {}, form));
  token.focus();
}

/** @param {Reply | null} caller */
function banner(caller) {
  const leave = html("button", {}, "Sign out");
  leave.addEventListener("click", () => {
    forgetToken();
    show();
  });
  const logo = html("img", { src: "assets/icon.svg", alt: "", width: 18 });
  const who = caller ? `${caller.name || caller.token_id} (${caller.role})` : "";
  return html("header", {}, html("a", { href: linkTo() }, logo, "space"), html("span", {}, who), leave);
}

/** @param {Reply | null} caller @param {string} fleet @param {string} current */
function tabs(caller, fleet, current) {
  const links = TABS.filter((tab) => tab.forPools || !caller || seesFleets(caller)).map(({ name, title }) =>
    html("a", { href: linkTo(fleet, name), ...(name === current ? { "aria-current": "page" } : {}) }, title));
  return [html("h1", {}, fleet), html("nav", {}, ...links)];
}

function placeInAddress() {
  try {
    return location.hash.split("/").slice(1).map(decodeURIComponent);
  } catch {
    return [];
  }
}

/** @param {boolean} unasked */
async function show(unasked = false) {
  const turn = ++latest;
  clearTimeout(timer);
  if (!hasToken()) return signIn("");
  const [fleet = "", name = "", cursor = ""] = placeInAddress();
  const tab = TABS.find((each) => each.name === name) ?? TABS[0];
  const renewIn = (/** @type {number} */ seconds) => (timer = setTimeout(() => show(true), seconds * 1000));
  // Drawing again would drop what the user is copying.
  if (unasked && (document.hidden || getSelection()?.isCollapsed === false)) return renewIn(1);

  let caller = null;
  let content;
  let seconds = USUAL_SECONDS;
  try {
    caller = await get(["caller"]);
    content = await (fleet ? tab.view : home)({ caller, fleet, cursor });
    if (fleet) seconds = tab.seconds;
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    if (error.status === 401) return turn === latest && signIn(error.message);
    content = [html("p", { class: "card", role: "alert" }, error.message)];
  }
  if (turn !== latest) return;
  document.title = fleet ? `${fleet}: ${tab.title} – space` : "space";
  redraw(banner(caller), html("main", {}, ...(fleet ? tabs(caller, fleet, tab.name) : []), ...content));
  renewIn(seconds);
}

/**
 * Keeps the keyboard's place, and each table's.
 * @param {Node[]} content
 */
function redraw(...content) {
  const focusable = () => [...document.querySelectorAll("a, button")];
  const focused = focusable().findIndex((each) => each === document.activeElement);
  const scrolled = [...document.querySelectorAll(".card")].map((card) => card.scrollLeft);
  document.body.replaceChildren(...content);
  document.querySelectorAll(".card").forEach((card, index) => (card.scrollLeft = scrolled[index] ?? 0));
  /** @type {HTMLElement | undefined} */ (focusable()[focused])?.focus({ preventScroll: true });
}

addEventListener("hashchange", () => show());
show();
