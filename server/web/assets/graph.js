// Draws a fleet's resources and what each uses. The instances of one block share a box.

import { html, svg, toneOf } from "./parts.js";

/** @typedef {import("./api.js").Reply} Reply */
/** @typedef {{title: string, column: number, row: number, members: Reply[]}} Box */

const COLUMNS = [
  { title: "Templates", kinds: ["template"] },
  { title: "Pools and sandboxes", kinds: ["pool", "sandbox"] },
  { title: "Egress, stores and keys", kinds: ["egress", "store", "key"] },
  { title: "Credentials", kinds: ["credential"] },
];
const MOST_ROWS = 30;
const LONGEST_TITLE = 27;
const [WIDTH, HEIGHT, ACROSS, DOWN, LEFT, TOP] = [234, 46, 300, 58, 24, 44];

/** @param {Reply[]} resources @returns {Map<string, Box>} By address. */
function boxesOf(resources) {
  /** @type {Map<string, Box>[]} */
  const columns = COLUMNS.map(() => new Map());
  const byAddress = new Map();
  for (const resource of resources) {
    const column = Math.max(0, COLUMNS.findIndex(({ kinds }) => kinds.includes(resource.kind)));
    const boxes = columns[column];
    const block = resource.address.split("[")[0];
    const title = boxes.has(block) || boxes.size < MOST_ROWS ? block : "all the others";
    const box = boxes.get(title) ?? { title, column, row: boxes.size, members: /** @type {Reply[]} */ ([]) };
    box.members.push(resource);
    boxes.set(title, box);
    byAddress.set(resource.address, box);
  }
  return byAddress;
}

/** @param {Box} box */
const cornerOf = (box) => [LEFT + box.column * ACROSS, TOP + box.row * DOWN];

/** @param {Box} from @param {Box} to */
function curve(from, to) {
  const [left, right] = from.column <= to.column ? [from, to] : [to, from];
  const [[x1, y1], [x2, y2]] = [cornerOf(left), cornerOf(right)];
  const start = `M${x1 + WIDTH} ${y1 + HEIGHT / 2}`;
  if (x1 === x2) return `${start} c24 0 24 ${y2 - y1} 0 ${y2 - y1}`;
  const middle = (x1 + WIDTH + x2) / 2;
  return `${start} C${middle} ${y1 + HEIGHT / 2} ${middle} ${y2 + HEIGHT / 2} ${x2} ${y2 + HEIGHT / 2}`;
}

/** @param {Reply[]} resources @param {Map<string, Box>} boxes */
function drawEdges(resources, boxes) {
  const styles = new Map();
  for (const resource of resources) {
    for (const address of [...resource.depends_on, ...resource.uses]) {
      const [from, to] = [boxes.get(resource.address), boxes.get(address)];
      if (from && to && from !== to) styles.set(curve(from, to), resource.uses.includes(address) ? "" : " orders");
    }
  }
  return [...styles].map(([d, style]) => svg("path", { class: `arrow${style}`, d }));
}

/** @param {Box} box */
function drawBox(box) {
  const [x, y] = cornerOf(box);
  const unsettled = box.members.find(({ status }) => status === "failed") ??
                    box.members.find(({ status }) => status !== "done");
  const status = unsettled?.status ?? "applied";
  const title = box.title.length > LONGEST_TITLE ? `…${box.title.slice(1 - LONGEST_TITLE)}` : box.title;
  const alike = box.members.filter((member) => !unsettled || member.status === status).length;
  return svg("g", { class: `box ${toneOf(status)}` },
    svg("title", {}, box.title),
    svg("rect", { x, y, width: WIDTH, height: HEIGHT, rx: 6 }),
    svg("text", { x: x + 10, y: y + 19 }, title),
    svg("text", { x: x + 10, y: y + 37 }, box.members.length > 1 ? `${alike} of ${box.members.length} ${status}` : status));
}

/** @param {Reply[]} resources */
export function graph(resources) {
  const byAddress = boxesOf(resources);
  const boxes = [...new Set(byAddress.values())];
  const columns = COLUMNS.slice(0, 1 + Math.max(0, ...boxes.map(({ column }) => column)));
  const height = TOP + (1 + Math.max(0, ...boxes.map(({ row }) => row))) * DOWN + 10;
  const width = 2 * LEFT + (columns.length - 1) * ACROSS + WIDTH;
  return html("div", { class: "card" },
    svg("svg", { width, height, role: "img", "aria-label": "The fleet's resources, and what each uses" },
      ...columns.map(({ title }, index) => svg("text", { class: "column", x: LEFT + index * ACROSS, y: 28 }, title)),
      ...drawEdges(resources, byAddress),
      ...boxes.map(drawBox)));
}
