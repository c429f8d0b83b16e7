// The views of pages: one page's bytes, and an index's tree.

const PAGE_SIZE = 8192;
const MAP_WIDTH = 256; // bytes to a line of the map
const MAP_LINES = PAGE_SIZE / MAP_WIDTH;
const MAP_HEIGHT = 256;

/**
 * Where each line of the map begins, and the last ends. A few tuples would be
 * specks, so lines that are all free give way to the others.
 * @param {Placed | undefined} free
 */
function lineTops(free) {
  const first = free ? Math.ceil(free.at / MAP_WIDTH) : 0;
  const end = free ? Math.max(Math.floor((free.at + free.field.size) / MAP_WIDTH), first) : 0;
  const used = MAP_LINES - (end - first);
  const tall = Math.max(MAP_HEIGHT / MAP_LINES, Math.min(30, 170 / used));
  const thin = (MAP_HEIGHT - used * tall) / (end - first);
  const tops = [0];
  for (let line = 0; line < MAP_LINES; line++) tops.push(tops[line] + (line >= first && line < end ? thin : tall));
  return tops;
}

/**
 * The outline of a range of offsets on the map.
 * @param {number[]} tops
 * @param {number[]} range
 * @param {number} share of each line's height, from its foot
 */
function outline(tops, [from, to], share) {
  let path = "";
  for (let at = from, end = 0; at < to; at = end) {
    const line = Math.floor(at / MAP_WIDTH);
    end = Math.min(to, (line + 1) * MAP_WIDTH);
    path += `M${at % MAP_WIDTH} ${tops[line + 1]}h${end - at}v${(tops[line] - tops[line + 1]) * share}h${at - end}z`;
  }
  return path;
}

/**
 * @param {Page} page
 * @param {number[][]} changed
 * @param {(offset: number, event: PointerEvent) => void} point is told where the reader points
 */
function drawMap(page, changed, point) {
  const fields = page.parts.flatMap((id) => fieldsOf(shared(id)));
  const free = fields.find((f) => f.meaning.role === "free");
  const tops = lineTops(free);
  /** @type {Map<string, string>} */
  const paths = new Map();
  for (const { part, at, field, meaning } of fields) {
    const role = page.dead.includes(part.at) ? "dead" : meaning.role;
    paths.set(role, (paths.get(role) ?? "") + outline(tops, [at, at + field.size], 1));
  }
  const picture = svg("svg", { viewBox: `0 0 ${MAP_WIDTH} ${MAP_HEIGHT}`, preserveAspectRatio: "none", role: "img", "aria-label": `A map of ${page.name}` },
    ...[...paths].map(([role, d]) => svg("path", { class: role, d })),
    svg("path", { class: "changed", d: changed.map((range) => outline(tops, range, 0.3)).join("") }));
  const map = el("div", "map", picture);
  if (free && free.field.size > PAGE_SIZE / 4) {
    const label = el("span", "label", `${number(free.field.size)} bytes free`);
    const middle = Math.round((free.at + free.field.size / 2) / MAP_WIDTH);
    label.style.top = `${(100 * tops[middle]) / MAP_HEIGHT}%`;
    map.append(label);
  }
  /** @param {PointerEvent} event */
  const follow = (event) => {
    const box = map.getBoundingClientRect();
    const y = ((event.clientY - box.top) / box.height) * MAP_HEIGHT;
    point(tops.findLastIndex((top) => top <= y) * MAP_WIDTH + Math.floor(((event.clientX - box.left) / box.width) * MAP_WIDTH), event);
  };
  map.addEventListener("pointermove", follow);
  map.addEventListener("pointerdown", follow);
  map.addEventListener("pointerleave", pointerLeaves);
  return map;
}

let lanesOpen = false; // the reader's choice, which outlasts a step

/** @param {Page} page */
function drawLanes(page) {
  const summary = keyed("lanes", el("summary", "", "Checksum: 32 lanes fold to ", el("code", "", page.checksum)));
  const details = el("details", "", summary, el("div", "lanes", ...page.lanes.map((sum) => el("code", "", sum))),
    el("p", "muted", "Lane n hashes every 32nd word from word n, so a vector computes several lanes at once. The page gets its checksum only when it is written."));
  details.toggleAttribute("open", lanesOpen);
  summary.addEventListener("click", () => { lanesOpen = !details.hasAttribute("open"); });
  return details;
}

/**
 * @param {Step} step
 * @returns {Drawing}
 */
function drawPage(step) {
  const page = shared(step.page);
  if (!page) return { about: step.down ? "the buffer pool is gone" : "no page is changed yet", body: [] };
  const bytes = drawBytes(`The bytes of ${page.name}`, page.parts, step.changed, page.dead);
  return {
    about: page.name,
    legend: { header: "headers", pointer: "line pointers", data: "data", changed: "changed", ...(page.dead.length > 0 && { dead: "rolled back" }) },
    body: [
      el("div", "page", el("div", "", drawMap(page, step.changed, bytes.revealOffset),
        el("p", "under", el("span", `state ${page.state}`, page.state), `${MAP_WIDTH} bytes a line`)), bytes.node),
      drawLanes(page),
    ],
  };
}

/** @param {string} key */
function short(key) {
  return key.length > 8 ? `${key.slice(0, 7)}…` : key;
}

const NODE = { width: 150, height: 62, gap: 14, drop: 30 };

/**
 * @param {TreeNode} node
 * @param {number} x
 * @param {number} y
 */
function drawNode(node, x, y) {
  const keys = node.first === node.last ? short(node.first) : `${short(node.first)} – ${short(node.last)}`;
  return svg("g", { class: `node ${node.state}`, transform: `translate(${x} ${y})` },
    svg("title", {}, `Block ${node.block}: ${node.first} to ${node.last}`),
    svg("rect", { width: NODE.width, height: NODE.height, rx: 6 }),
    svg("text", { x: 8, y: 17 }, `block ${node.block}`),
    svg("text", { x: NODE.width - 8, y: 17, "text-anchor": "end" }, count(node.items, "item")),
    svg("text", { class: "keys", x: 8, y: 38 }, keys),
    svg("path", { class: "free", d: `M8 48h${NODE.width - 16}v6H8z` }),
    svg("path", { class: "data", d: `M8 48h${((NODE.width - 16) * node.used) / PAGE_SIZE}v6H8z` }));
}

/**
 * @param {Step} step
 * @returns {Drawing}
 */
function drawTree(step) {
  const tree = shared(step.tree);
  if (!tree) return { about: "no key is inserted yet", body: [] };
  const pitch = NODE.width + NODE.gap;
  const width = pitch * Math.max(...tree.levels.map((level) => level.length));
  const height = Math.max(tree.levels.length, 2) * (NODE.height + NODE.drop) - NODE.drop + 4;
  const picture = svg("svg", { class: "tree", viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": `The tree of ${tree.name}` });
  picture.style.setProperty("--width", `${width / 16}rem`);
  /** @type {Map<number, number>} */
  const middles = new Map();
  tree.levels.forEach((level, depth) => level.forEach((node, i) => {
    const x = (width - level.length * pitch + NODE.gap) / 2 + i * pitch;
    const y = 2 + depth * (NODE.height + NODE.drop);
    middles.set(node.block, x + NODE.width / 2);
    const above = middles.get(node.parent);
    if (above !== undefined) picture.prepend(svg("path", { class: `edge ${node.state}`, d: `M${above} ${y - NODE.drop}L${x + NODE.width / 2} ${y}` }));
    picture.append(drawNode(node, x, y));
  }));
  return {
    about: tree.name + (tree.hidden ? `; ${count(tree.hidden, "page")} not drawn` : ""),
    legend: { descent: "descent", split: "split" },
    body: [picture],
  };
}
