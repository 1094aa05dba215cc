// Reads the server's API. The token stays in this tab, and goes with it.

const TOKEN = "space-token";

/** @typedef {Record<string, any>} Reply An object that /v1/openapi.json describes. */

export class Refusal extends Error {
  /** @param {number} status @param {string} message */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

export const hasToken = () => sessionStorage.getItem(TOKEN) !== null;
export const forgetToken = () => sessionStorage.removeItem(TOKEN);
/** @param {string} token */
export const keepToken = (token) => sessionStorage.setItem(TOKEN, token);

/** @param {string[]} path @param {Record<string, string>} query @returns {Promise<Reply>} */
export async function get(path, query = {}) {
  const url = `v1/${path.map(encodeURIComponent).join("/")}?${new URLSearchParams(query)}`;
  const headers = { Authorization: `Bearer ${sessionStorage.getItem(TOKEN)}` };
  const silence = () => Promise.reject(new Refusal(0, "The server does not answer."));
  const reply = await fetch(url, { headers }).catch(silence);
  if (reply.ok) return reply.json().catch(silence);
  const body = await reply.json().catch(() => null);
  const cause = body?.error?.cause ?? `the server answered ${reply.status}`;
  throw new Refusal(reply.status, `${cause.charAt(0).toUpperCase()}${cause.slice(1)}.`);
}

/**
 * Every page of a list.
 * @param {string[]} path @returns {Promise<Reply[]>}
 */
export async function getAll(path) {
  let page = await get(path, { limit: "1000" });
  const items = page.items;
  while (page.next !== null) {
    page = await get(path, { limit: "1000", cursor: page.next });
    items.push(...page.items);
  }
  return items;
}
