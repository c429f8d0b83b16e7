// What the page explains in place: the readout, which stands beside the pointer or
// the focus, and the words of the glossary.

const readout = byID("readout");

/** @type {(() => DOMRect) | undefined} */
let readoutAnchor;

/** Puts the readout under what it explains, or over it if there is no room. */
function placeReadout() {
  if (!readoutAnchor) return;
  const margin = 8;
  const anchor = readoutAnchor();
  const { offsetWidth: width, offsetHeight: height } = readout;
  const top = anchor.bottom + height + 2 * margin <= innerHeight ? anchor.bottom + margin : anchor.top - height - margin;
  readout.style.top = `${Math.max(margin, Math.min(top, innerHeight - height - margin))}px`;
  readout.style.left = `${Math.max(margin, Math.min(anchor.left, document.documentElement.clientWidth - width - margin))}px`;
}

/**
 * @param {() => DOMRect} anchor where on the screen the thing is
 * @param {...Child} lines
 */
function explain(anchor, ...lines) {
  readout.replaceChildren(...lines.filter((line) => line !== false));
  readout.hidden = false;
  readoutAnchor = anchor;
  placeReadout();
}

function hideReadout() {
  readout.hidden = true;
  readoutAnchor = undefined;
}

/** @param {PointerEvent} event */
function atPointer(event) {
  const reach = event.pointerType === "touch" ? 20 : 10;
  return () => new DOMRect(event.clientX - reach, event.clientY - reach, 2 * reach, 2 * reach);
}

/**
 * A finger leaves as soon as it has tapped, so only a mouse takes the readout away.
 * @param {PointerEvent} event
 */
function pointerLeaves(event) {
  if (event.pointerType !== "touch") hideReadout();
}

addEventListener("scroll", placeReadout, true);
addEventListener("pointerdown", hideReadout, true);

/** @typedef {{words: string, meaning: string}} Entry */

/**
 * The glossary's table, by each of the words in its first column.
 * @type {Map<string, Entry>}
 */
const glossary = new Map();
for (const line of String(embedded("glossary")).replaceAll("`", "").split("\n").filter((l) => l.startsWith("| ")).slice(1)) {
  const [, words, meaning] = line.split("|").map((cell) => cell.trim());
  const entry = { words, meaning: `${meaning}.` };
  for (const word of words.split(", ")) glossary.set(word.toLowerCase(), entry);
}

// The longest word wins, so that "heap buffer" is not taken for "heap". A recording is no WAL record.
const GLOSSARY_WORD = new RegExp(`(?!recording)(${[...glossary.keys()].toSorted((a, b) => b.length - a.length)
  .map((word) => (word.startsWith("+") ? `\\${word}` : `\\b${word}`)).join("|")})(?:s|es|ed|ned|ing)?\\b`, "gi");

/**
 * The first use in a text of each entry of the glossary.
 * @param {string} text
 */
function usesOfWords(text) {
  /** @type {Map<Entry, {from: number, to: number}>} */
  const uses = new Map();
  for (const match of text.matchAll(GLOSSARY_WORD)) {
    const entry = glossary.get(match[1].toLowerCase());
    if (entry && !uses.has(entry)) uses.set(entry, { from: match.index, to: match.index + match[0].length });
  }
  return uses;
}

/**
 * A text in which each word of the glossary gives its meaning when asked.
 * @param {string} text
 * @returns {Child[]}
 */
function withWords(text) {
  /** @type {Child[]} */
  const pieces = [];
  let done = 0;
  for (const [entry, { from, to }] of usesOfWords(text)) {
    const node = keyed(entry.words, el("dfn", "", text.slice(from, to)));
    const define = () => explain(() => node.getBoundingClientRect(), el("b", "", entry.words), el("p", "", entry.meaning));
    node.tabIndex = 0;
    for (const type of ["pointerenter", "focus", "click"]) node.addEventListener(type, define);
    node.addEventListener("pointerleave", pointerLeaves);
    node.addEventListener("blur", hideReadout);
    pieces.push(text.slice(done, from), node);
    done = to;
  }
  return [...pieces, text.slice(done)];
}

/** @param {Entry[]} entries */
function drawWords(entries) {
  return entries.length > 0 && el("dl", "words", ...entries.map(({ words, meaning }) => el("div", "", el("dt", "", words), el("dd", "", meaning))));
}
