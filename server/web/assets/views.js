// Each view reads what it shows, and returns its content.

import { get, getAll } from "./api.js";
import { graph } from "./graph.js";
import { badge, code, html, linkTo, notice, stacked, table, toneOf, when, withCode } from "./parts.js";

/** @typedef {import("./api.js").Reply} Reply */
/** @typedef {{caller: Reply, fleet: string, cursor: string}} Place */
/** @typedef {(place: Place) => Promise<Node[]>} View */

const MOST_ROWS = 200;

/**
 * A token that is scoped to pools sees them and their sandboxes alone.
 * @param {Reply} caller
 */
export const seesFleets = (caller) => caller.pools.length === 0;

/** @param {string} text */
const heading = (text) => html("h2", {}, text);

/** @param {Reply[]} all @param {string} command */
const cutShort = (all, command) =>
  all.length > MOST_ROWS ? [html("p", {}, `These are ${MOST_ROWS} of ${all.length}. `, code(command), " has all.")] : [];

/** @param {string} cursor @returns {Record<string, string>} */
const pageAt = (cursor) => (cursor ? { cursor } : {});

/** @param {Reply} page @param {string} fleet @param {string} view */
const nextPage = (page, fleet, view) =>
  page.next === null ? [] : [html("p", {}, html("a", { href: linkTo(fleet, view, page.next) }, "Next page"))];

/** @param {number} value @param {number} most */
const level = (value, most) =>
  html("span", {}, html("meter", { value, max: Math.max(most, 1) }), `${value} of ${most}`);

/** @param {Reply[]} pools @param {boolean} withFleet */
const poolTable = (pools, withFleet) =>
  table(pools, "There is no pool.", {
    ...(withFleet ? { Fleet: (pool) => html("a", { href: linkTo(pool.fleet) }, pool.fleet) } : {}),
    Pool: (pool) => stacked(code(pool.pool), pool.template),
    Ready: (pool) => (pool.ready === null ? badge("unknown") : level(pool.ready, pool.target)),
    Claimed: (pool) => level(pool.claimed, pool.max),
    Warm: ({ warm }) => (warm.min === warm.max ? `${warm.min}` : `${warm.min} to ${warm.max}, by demand`),
    Node: (pool) => pool.node,
  });

/** @param {Reply} revision */
const commitOf = (revision) =>
  revision.commit ? code(revision.commit.slice(0, 7) + (revision.dirty ? ", changed" : "")) : "none";

/** @type {View} */
export async function home({ caller }) {
  const [fleets, pools] = await Promise.all([seesFleets(caller) ? getAll(["fleets"]) : null, get(["pools"])]);
  const fleetTable = fleets && table(fleets, "No fleet has been applied.", {
    Fleet: (fleet) => html("a", { href: linkTo(fleet.name) }, fleet.name),
    Resources: (fleet) => `${fleet.resources}`,
    Revision: (fleet) => `${fleet.revision}`,
    Outcome: (fleet) => badge(fleet.outcome),
    Commit: commitOf,
    Applied: (fleet) => stacked(when(fleet.started_at), fleet.author),
  });
  return [...(fleetTable ? [heading("Fleets"), fleetTable] : []), heading("Pools"), poolTable(pools.items, true)];
}

/** @type {View} */
async function overview({ caller, fleet }) {
  const [state, pools] = await Promise.all([seesFleets(caller) ? get(["fleets", fleet]) : null, get(["pools"], { fleet })]);
  const levels = [heading("Pools"), poolTable(pools.items, false)];
  if (!state) return levels;
  const lock = state.locked_by ? [notice(`${state.locked_by.user}@${state.locked_by.host} is applying it now.`)] : [];
  const drawing = state.resources.length > 0 ? graph(state.resources) : notice("It has no resources.");
  return [...lock, ...levels, heading(`Graph at revision ${state.revision}`), drawing];
}

/** @type {View} */
async function sandboxes({ caller, fleet, cursor }) {
  const [claimed, listed] = await Promise.all([
    get(["sandboxes"], { fleet, ...pageAt(cursor) }),
    seesFleets(caller) && !cursor ? get(["fleets", fleet, "sandboxes"]) : null,
  ]);
  const claims = [heading("Claimed"), table(claimed.items, "No sandbox is claimed.", {
    Id: (sandbox) => code(sandbox.id),
    Pool: (sandbox) => code(sandbox.pool),
    State: (sandbox) => badge(sandbox.state),
    Labels: (sandbox) => code(Object.entries(sandbox.labels).map(([key, value]) => `${key}=${value}`).join(" ")),
    Created: (sandbox) => when(sandbox.created_at),
    Ends: (sandbox) => when(sandbox.expires_at),
  }), ...nextPage(claimed, fleet, "sandboxes")];
  if (!listed) return claims;
  const declared = listed.items.filter((/** @type {Reply} */ sandbox) => !sandbox.claimed);
  return [...claims, heading("Declared"), table(declared.slice(0, MOST_ROWS), "The manifest declares no sandbox.", {
    Address: (sandbox) => code(sandbox.address),
    Id: (sandbox) => code(sandbox.id),
    State: (sandbox) => badge(sandbox.state),
    Node: (sandbox) => sandbox.node,
  }), ...cutShort(declared, "space ls")];
}

/** @param {Reply} finding */
function findingCard(finding) {
  const differs = finding.expected ? `${finding.subject}: ${finding.observed}, where it should be ${finding.expected}` : finding.observed;
  return html("article", { class: `card ${toneOf(finding.severity)}` },
    badge(finding.severity), " ", code(finding.address || finding.subject), html("p", {}, differs),
    ...(finding.detail ? [html("pre", {}, finding.detail)] : []),
    html("p", {}, ...withCode(finding.fix)));
}

/** @type {View} */
async function drift({ fleet }) {
  const { status, revision, findings } = await get(["fleets", fleet, "drift"]);
  return [
    html("p", {}, badge(status), ` What runs, against revision ${revision}. `, code("space drift"), " compares the manifest too."),
    ...findings.slice(0, MOST_ROWS).map(findingCard),
    ...cutShort(findings, "space drift"),
  ];
}

/** @param {Reply | null} summary */
const changesIn = (summary) =>
  Object.entries({ create: "created", update: "updated", replace: "replaced", delete: "deleted" })
    .filter(([action]) => summary?.[action] > 0).map(([action, word]) => `${summary?.[action]} ${word}`).join(", ");

/** @type {View} */
async function history({ fleet, cursor }) {
  const page = await get(["fleets", fleet, "revisions"], pageAt(cursor));
  return [table(page.items, "It has no revision.", {
    Revision: (revision) => `${revision.revision}`,
    Outcome: (revision) => badge(revision.outcome),
    Planned: (revision) => changesIn(revision.summary),
    Commit: (revision) => stacked(commitOf(revision), revision.commit_subject ?? ""),
    Applied: (revision) => stacked(when(revision.started_at), revision.author),
  }), ...nextPage(page, fleet, "history")];
}

/** @type {View} */
async function refusals({ fleet }) {
  const { items } = await get(["fleets", fleet, "refusals"], { limit: `${MOST_ROWS}` });
  return [table(items, "The gateway has refused nothing.", {
    Time: (refusal) => when(refusal.time),
    Sandbox: (refusal) => stacked(code(refusal.address), refusal.sandbox_id),
    Request: ({ protocol, method, host, port, path }) =>
      stacked(code(`${method} ${host}${port ? `:${port}` : ""}${path}`.trim()), protocol),
    Reason: (refusal) => stacked(refusal.reason || refusal.outcome, `${refusal.policy} ${refusal.rule}`),
    Times: (refusal) => `${refusal.count}`,
  }), html("p", {}, `These are the latest ${MOST_ROWS} at most. `, code("space audit"), " has all.")];
}

/**
 * Those that make a node look at each VM are renewed less often.
 * @type {{name: string, title: string, view: View, seconds: number, forPools?: boolean}[]}
 */
export const TABS = [
  { name: "overview", title: "Overview", view: overview, seconds: 5, forPools: true },
  { name: "sandboxes", title: "Sandboxes", view: sandboxes, seconds: 15, forPools: true },
  { name: "drift", title: "Drift", view: drift, seconds: 60 },
  { name: "history", title: "History", view: history, seconds: 15 },
  { name: "refusals", title: "Refusals", view: refusals, seconds: 15 },
];
