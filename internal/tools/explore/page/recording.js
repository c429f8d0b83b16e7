"use strict";

// The recording, as recording.go writes it.

/** @typedef {{lessons: Lesson[], shared: unknown[]}} Recording */

/**
 * What many steps have in common is kept once, and named by its place. 0 means none.
 * @template T
 * @typedef {number & {to?: T}} Ref
 */

/**
 * @typedef {object} Lesson
 * @property {string} name
 * @property {string} title
 * @property {string} question
 * @property {string} opening
 * @property {string} answer
 * @property {string} aside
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
/** @typedef {{design: string, label: string, about: string, knobs: Knob[], totals: number[], failed: boolean, outcome: Finding[]}} Run */
/** @typedef {{steps: (Step | null)[], row: number, folded?: number, inner?: Frame[]}} Frame */

/**
 * @typedef {object} Step
 * @property {string} says
 * @property {string} go
 * @property {string} postgres
 * @property {View} view
 * @property {string} [also]
 * @property {Ref<string>} statement
 * @property {string} [message]
 * @property {boolean} [failed]
 * @property {number[]} counts
 * @property {Ref<Input>} input
 * @property {Ref<Holding>} holding
 * @property {Ref<Page>} page
 * @property {number[][]} changed
 * @property {Ref<Copies>[]} copies
 * @property {Log} log
 * @property {Ref<Tree>} tree
 * @property {boolean} [down]
 */

/** @typedef {{name: string, role: string, note: string}} Meaning */
/** @typedef {{meaning: Ref<Meaning>, size: number, value: string}} Field */
/** @typedef {{name: string, at: number, hex: string, fields: Ref<Field>[]}} Part */

/** @typedef {{at: number, hex: string, how: string, from: number, to: number, masks: string[]}} Input */

/** @typedef {{table: string, kind: string, rows: number, maxRows: number, bytes: number, maxBytes: number, cause: string}} RowBuffer */
/** @typedef {{row: number, virtual: boolean, values: string[][], more: number, tuple: Ref<Part>, buffers: RowBuffer[]}} Holding */

/** @typedef {{name: string, state: string, parts: Ref<Part>[], dead: number[], lanes: string[], checksum: string}} Page */
/** @typedef {{holds: string, used: number, lsn: string}} Version */
/** @typedef {{name: string, dirty: boolean, memory: Version | null, disk: Version | null}} Copies */

/** @typedef {{name: string, lsn: string, size: number, roles: Record<string, number | undefined>, parts: Ref<Part>[]}} WALRecord */
/** @typedef {{records: Ref<WALRecord>[], states: string, earlier: number, current: number, flushed: string}} Log */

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

/**
 * @template T
 * @param {Ref<T>} ref
 */
function shared(ref) {
  return /** @type {T} */ (recording.shared[ref]);
}
