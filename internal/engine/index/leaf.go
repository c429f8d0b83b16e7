package index

import (
	"cmp"
	"slices"

	"github.com/tamsim/tamsim/internal/btree"
	"github.com/tamsim/tamsim/slot"
)

// leafWriter is the shortcut of tamsim.index_insert = leaf. It gathers entries over
// many flushes, since one batch of random keys puts only one on each leaf.
type leafWriter struct {
	Options
	trees    []*btree.Tree
	ordinals []int64 // of the gathered rows
	bytes    int
	held     int // the most bytes so far, since a flush keeps the memory for the next rows
}

const ordinalSize = 8

func (w *leafWriter) gather(ordinal int64, row *slot.Slot) error {
	w.ordinals = append(w.ordinals, ordinal)
	w.bytes += ordinalSize
	for _, tree := range w.trees {
		bytes, err := tree.Gather(row)
		if err != nil { // an earlier row, or an earlier index, may have a fault too
			return cmp.Or[error](w.flush(), &RowError{ordinal, err})
		}
		w.bytes += bytes
	}
	// The window doubles, so a statement that meets a duplicate has taken at most twice
	// the rows that PostgreSQL would have, and used up at most twice the numbers.
	if rows := int(ordinal) + 1; rows >= w.Window && w.UsesSequence() {
		w.Window = 2 * rows
		return w.flush()
	}
	if w.bytes >= w.WorkMem || len(w.ordinals) == enoughInOrder && w.inOrder() {
		return w.flush()
	}
	return nil
}

// Keys that arrive in order share their leaves already, and gain nothing from
// waiting. So they go in after this many rows, while they are in the CPU's cache.
const enoughInOrder = 4096

func (w *leafWriter) inOrder() bool {
	return !slices.ContainsFunc(w.trees, func(t *btree.Tree) bool { return !t.GatheredInOrder() })
}

// Pending returns the oldest row that Add has taken, and that may yet fail.
func (w *leafWriter) Pending() (ordinal int64, ok bool) {
	if len(w.ordinals) == 0 {
		return 0, false
	}
	return w.ordinals[0], true
}

// Gathered returns the memory that is held for entries that wait.
func (w *leafWriter) Gathered() int { return max(w.held, w.bytes) }

// Flush inserts the entries that are waiting, and frees their memory. After an
// error, none is waiting.
func (w *leafWriter) Flush() error {
	err := w.flush()
	w.ordinals, w.held = nil, 0
	for _, tree := range w.trees {
		tree.ReleaseGathered()
	}
	return err
}

func (w *leafWriter) flush() error {
	ordinals := w.ordinals
	w.held = max(w.held, w.bytes)
	w.ordinals, w.bytes = w.ordinals[:0], 0
	if len(ordinals) == 0 {
		return nil
	}
	done, err := btree.MultiInsert(w.trees)
	if done || err != nil {
		return err
	}

	// A key is contested. Row by row, we wait or fail just where `row` would have.
	entries := make([][]btree.Tuple, len(w.trees))
	for i, tree := range w.trees {
		entries[i] = tree.Gathered()
	}
	for row, ordinal := range ordinals {
		for i, tree := range w.trees {
			if row == len(entries[i]) { // the last row, which this index refused
				return nil
			}
			if err := tree.InsertEntry(entries[i][row]); err != nil {
				return &RowError{ordinal, err}
			}
		}
	}
	return nil
}
