// The views of a row before it is stored: the input, the slot and the buffer.

/**
 * What a view draws into its card.
 * @typedef {{about: string, legend?: Record<string, string>, body: Child[]}} Drawing
 */

const BLOCK = 64;
const halfBlocks = matchMedia("(max-width: 620px), (min-width: 860px) and (max-width: 1240px)");

/** @type {Record<string, string | undefined>} */
const SCANNED = { s: "scalar", V: "vector first", v: "vector", M: "masked first", m: "masked" };

/** The names and notes of an input's masks, in their order. */
const MASKS = [
  { name: "separators", note: "Delimiters and line ends. One comparison tests many bytes, and leaves a bit for each." },
  { name: "quotes", note: "Quotes, found in the same way. In the text format, backslashes." },
  { name: "protected", note: "In quotes: an odd number of them up to here, which arithmetic finds for all bits at once. Or escaped." },
  { name: "ends", note: "The separators that are not protected. Each ends a field." },
];

/** @param {number} byte */
function glyph(byte) {
  if (byte >= 32 && byte < 127) return String.fromCharCode(byte);
  return { 9: "→", 10: "↵", 13: "←" }[byte] ?? "·";
}

/**
 * @param {Step} step
 * @returns {Drawing}
 */
function drawInput(step) {
  const input = shared(step.input);
  if (!input) return { about: "nothing is being scanned", body: [] };
  const width = halfBlocks.matches ? BLOCK / 2 : BLOCK;
  const grid = el("div", "input");
  grid.style.setProperty("--columns", String(width));

  for (let start = 0; start < input.how.length; start += width) {
    const offsets = Array.from({ length: Math.min(width, input.how.length - start) }, (_, i) => start + i);
    grid.append(el("span", "label", String(input.at + start)), el("span", "cells", ...offsets.map((i) => {
      const now = input.at + i >= input.from && input.at + i < input.to;
      return el("span", `${SCANNED[input.how[i]] ?? "unread"}${now ? " now" : ""}`, glyph(parseInt(input.hex.slice(2 * i, 2 * i + 2), 16)));
    })));
    // A block need not start where a line of the picture does.
    const bit = input.at + start - input.from;
    if (bit <= -width || bit >= input.to - input.from) continue;
    for (const [n, bits] of input.masks.entries()) {
      const mask = MASKS[n];
      const label = el("span", "label", mask.name);
      label.title = mask.note;
      grid.append(label, el("span", "cells mask", ...offsets.map((i) => {
        const value = bits[bit + i - start] ?? "";
        return el("span", value === "1" ? "set" : "", value === "0" ? "·" : value);
      })));
    }
  }
  return {
    about: `bytes ${number(input.from)} to ${number(input.to - 1)}`,
    legend: { scalar: "a byte a turn", vector: "a vector a turn", masked: "64 bytes a turn" },
    body: [grid, input.masks.length > 0 && el("dl", "notes", ...MASKS.flatMap((m) => [el("dt", "", m.name), el("dd", "", m.note)]))],
  };
}

/** @param {Holding} holding */
function drawSlot(holding) {
  const tuple = holding.tuple > 0 && drawBytes("The row as a tuple", [holding.tuple]).node;
  const values = holding.values.length > 0 && el("div", "part", el("span", "label", "values"), el("div", "values",
    ...holding.values.map(([name, value]) => el("span", "value", el("small", "", name), el("code", "", value))),
    holding.more > 0 && el("span", "muted", `and ${number(holding.more)} more`)));
  return holding.virtual ? [values, tuple] : [tuple, values];
}

const MOST_CELLS = 40;

/**
 * @param {RowBuffer} buffer
 * @param {number} limit in rows, of this buffer or of all together
 */
function drawBuffer(buffer, limit) {
  const cells = Math.min(limit, MOST_CELLS);
  // A cell stands for one row, so a buffer with more room than cells shows no empty ones.
  const shown = limit > cells ? buffer.rows : cells;
  const fill = buffer.rows > cells
    ? gauge(Math.max(buffer.rows / (buffer.maxRows || limit), buffer.bytes / (buffer.maxBytes || Infinity)))
    : el("span", "rows", ...Array.from({ length: shown }, (_, i) => el("i", i < buffer.rows ? "full" : "")));
  const rows = buffer.maxRows ? `${number(buffer.rows)} of ${count(buffer.maxRows, "row")}` : count(buffer.rows, "row");
  const bytes = buffer.maxBytes ? `, ${number(buffer.bytes)} of ${count(buffer.maxBytes, "byte")}` : "";
  return el("div", buffer.cause ? "buffer flushing" : "buffer",
    el("span", "label", buffer.table), fill,
    el("span", "muted", buffer.cause ? `flushed: ${buffer.cause}` : rows + bytes));
}

/**
 * @param {Step} step
 * @returns {Drawing}
 */
function drawHolding(step) {
  const holding = shared(step.holding);
  if (!holding) return { about: "no row is in hand", body: [] };
  const limit = Math.max(0, ...holding.buffers.map((b) => b.maxRows)) || MOST_CELLS;
  const kind = holding.buffers[0]?.kind;
  return {
    about: [holding.row > 0 && `row ${number(holding.row)} arrived as ${holding.virtual ? "values" : "a tuple"}`, kind ? `${kind} buffer` : "no buffer"].filter(Boolean).join("; "),
    body: [...holding.buffers.map((b) => drawBuffer(b, limit)), ...drawSlot(holding)],
  };
}
