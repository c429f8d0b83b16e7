// All text reaches the page through these functions, as text nodes and
// attribute values. Nothing is ever parsed as HTML.

/** @typedef {Node | string | false} Child */

/**
 * @param {string} tag
 * @param {string} className
 * @param {...Child} children false stands for nothing
 */
function el(tag, className, ...children) {
  const node = document.createElement(tag);
  node.className = className;
  node.append(...children.filter((child) => child !== false));
  return node;
}

/**
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 * @param {...(Node | string)} children
 */
function svg(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, String(value));
  node.append(...children);
  return node;
}

/** @param {string} id */
function byID(id) {
  const node = document.getElementById(id);
  if (!node) throw new Error(`the page has no #${id}`);
  return node;
}

/** @param {number} n */
function number(n) {
  return n.toLocaleString("en-US");
}

/**
 * @param {number} n
 * @param {string} noun
 */
function count(n, noun) {
  return `${number(n)} ${noun}${n === 1 ? "" : "s"}`;
}

/**
 * A bar that is filled to a share of its length.
 * @param {number} share
 */
function gauge(share) {
  const fill = el("span", "");
  fill.style.width = `${100 * Math.min(share, 1)}%`;
  return el("span", "gauge", fill);
}

/** @param {Record<string, string>} labels by the class that gives their colour */
function legend(labels) {
  return el("span", "legend", ...Object.entries(labels).map(([role, label]) => el("span", "", el("i", role), label)));
}

/**
 * @param {string} text
 * @param {string} href
 */
function link(text, href) {
  const node = el("a", "", text);
  node.setAttribute("href", href);
  return node;
}

/**
 * @param {string} text
 * @param {() => void} press
 */
function button(text, press) {
  const node = el("button", "", text);
  node.setAttribute("type", "button");
  node.addEventListener("click", press);
  return node;
}

/**
 * Scrolls a box, and nothing around it, until a node in it can be seen.
 * @param {Element | null} node
 * @param {Element} box
 */
function bringIntoView(node, box) {
  if (!node) return;
  const [inner, outer] = [node.getBoundingClientRect(), box.getBoundingClientRect()];
  if (inner.top < outer.top || inner.bottom > outer.bottom) box.scrollTop += inner.top - outer.top - Math.max(outer.height - inner.height, 0) / 3;
  if (inner.left < outer.left || inner.right > outer.right) box.scrollLeft += inner.left - outer.left - Math.max(outer.width - inner.width, 0) / 2;
}

/**
 * Names a node, so that the focus can find its like in the next step.
 * @template {HTMLElement} T
 * @param {string} key
 * @param {T} node
 */
function keyed(key, node) {
  node.dataset.key = key;
  return node;
}

/**
 * Draws anew, and puts the focus where it was, or on the nearest thing around that.
 * @param {() => void} redraw
 */
function keepingFocus(redraw) {
  const focused = document.activeElement;
  const keys = [];
  for (let node = focused; node; node = node.parentElement) {
    if (node instanceof HTMLElement && node.dataset.key) keys.unshift(node.dataset.key);
  }
  redraw();
  if (!(focused instanceof HTMLElement) || focused.isConnected) return;
  let heir = byID("main");
  for (const key of keys) {
    const inner = heir.querySelector(`[data-key="${CSS.escape(key)}"]`);
    if (!(inner instanceof HTMLElement)) break;
    heir = inner;
  }
  if (heir.tabIndex < 0) heir.tabIndex = -1;
  if (focused.dataset.field) heir.dataset.field = focused.dataset.field;
  heir.focus({ preventScroll: true });
}
