// The recording, as recording.go writes it. What many steps share is kept once,
// in a table, and named by its index there. Index 0 means none.

/**
 * @typedef {object} Recording
 * @property {Lesson[]} lessons
 * @property {string[]} texts
 * @property {Meaning[]} meanings
 * @property {Field[]} fields
 * @property {Part[]} parts
 * @property {Input[]} inputs
 * @property {Holding[]} holdings
 * @property {Page[]} pages
 * @property {Copies[]} copies
 * @property {WALRecord[]} records
 * @property {Tree[]} trees
 */

/**
 * @typedef {object} Lesson
 * @property {string} name
 * @property {string} title
 * @property {string} question
 * @property {string} opening
 * @property {string} answer
 * @property {string} script
 * @property {string[]} settings
 * @property {string} stopped
 * @property {View[]} views
 * @property {string[]} counters
 * @property {Run[]} runs
 * @property {Frame[]} frames
 */

/** @typedef {"" | "input" | "slot" | "page" | "wal" | "index" | "crash"} View */
/** @typedef {{name: string, value: string, hint: string}} Knob */
/** @typedef {{says: string, text: string, alarm: boolean}} Finding */
/** @typedef {{design: string, given: string, about: string, knobs: Knob[], totals: number[], failed: boolean, outcome: Finding[]}} Run */
/** @typedef {{steps: (Step | null)[], row: number, folded?: number, inner?: Frame[]}} Frame */

/**
 * @typedef {object} Step
 * @property {string} says
 * @property {string} go
 * @property {string} postgres
 * @property {View} view
 * @property {string} [also]
 * @property {number} statement
 * @property {string} [message]
 * @property {boolean} [failed]
 * @property {number[]} counts
 * @property {number} input
 * @property {number} holding
 * @property {number} page
 * @property {number[][]} changed
 * @property {number[]} copies
 * @property {Log} log
 * @property {number} tree
 * @property {boolean} [down]
 */

/** @typedef {{name: string, role: string, note: string}} Meaning */
/** @typedef {{meaning: number, size: number, value: string}} Field */
/** @typedef {{name: string, at: number, hex: string, fields: number[]}} Part */

/** @typedef {{name: string, note: string, bits: string}} Mask */
/** @typedef {{at: number, hex: string, how: string, from: number, to: number, masks: Mask[]}} Input */

/** @typedef {{name: string, value: string}} Value */
/** @typedef {{table: string, kind: string, rows: number, maxRows: number, bytes: number, maxBytes: number, cause: string}} RowBuffer */
/** @typedef {{row: number, arrived: string, values: Value[], more: number, tuple: number, buffers: RowBuffer[]}} Holding */

/** @typedef {{name: string, state: string, parts: number[], dead: number[], lanes: string[], checksum: string}} Page */
/** @typedef {{holds: string, used: number, lsn: string}} Version */
/** @typedef {{name: string, dirty: boolean, memory: Version | null, disk: Version | null}} Copies */

/** @typedef {{name: string, lsn: string, size: number, payload: number, image: number, parts: number[]}} WALRecord */
/** @typedef {{records: number[], states: string, earlier: number, current: number, flushed: string}} Log */

/** @typedef {{block: number, parent: number, items: number, used: number, first: string, last: string, state: string}} TreeNode */
/** @typedef {{name: string, levels: TreeNode[][], hidden: number}} Tree */

/**
 * What the page carries as JSON.
 * @param {string} id
 * @returns {unknown}
 */
function embedded(id) {
  return JSON.parse(document.getElementById(id)?.textContent ?? "");
}

const original = /** @type {Recording} */ (embedded("recording"));

/** The recording on view: the page's own, or one that the reader has made. */
let recording = original;
