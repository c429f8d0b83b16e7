package index

import (
	"github.com/tamsim/tamsim/internal/btree"
	"github.com/tamsim/tamsim/slot"
	"github.com/tamsim/tamsim/tam"
)

// Options say how a statement inserts into indexes.
type Options struct {
	Leaf         bool // tamsim.index_insert is leaf
	WorkMem      int  // bytes that leaf may gather, over all the indexes
	Window       int  // rows that it may gather at first, if the statement uses a sequence
	UsesSequence func() bool
	// Wait blocks until a transaction has ended, or fails.
	Wait func(tam.XID) error
}

// RowError is the fault of one row, such as a duplicate key.
type RowError struct {
	Ordinal int64
	Err     error
}

func (e *RowError) Error() string { return e.Err.Error() }
func (e *RowError) Unwrap() error { return e.Err }

// Writer adds one statement's rows to the indexes of a table. It belongs to one
// goroutine, and must be closed before the table is.
type Writer struct {
	indexes    []inserter // in the order of their creation
	leafWriter            // has no trees unless that shortcut is taken
}

// inserter is one index, of either kind.
type inserter interface {
	Insert(row *slot.Slot) error
	// Report adds the work so far to the statement's counters.
	Report()
}

// Begin is ExecOpenIndices. The table is the one that the statement inserts into.
func (m *Manager) Begin(st *tam.Statement, table tam.Table, defs []Def, opts Options) (*Writer, error) {
	w := new(Writer)
	var trees []*btree.Tree
	for _, def := range defs {
		if def.InStore {
			w.indexes = append(w.indexes, m.openStored(st, def, opts.Wait))
			continue
		}
		tree, err := m.openTree(st, def, table)
		if err != nil {
			return nil, err
		}
		tree.Wait = opts.Wait
		w.indexes, trees = append(w.indexes, tree), append(trees, tree)
	}
	if opts.Leaf && len(trees) == len(defs) {
		w.leafWriter = leafWriter{trees: trees, Options: opts}
	}
	return w, nil
}

// Add is ExecInsertIndexTuples, and a [tam.FlushFunc]. Ordinals must ascend.
func (w *Writer) Add(ordinal int64, row *slot.Slot) error {
	if len(w.trees) > 0 {
		return w.gather(ordinal, row)
	}
	for _, index := range w.indexes {
		if err := index.Insert(row); err != nil {
			return &RowError{ordinal, err}
		}
	}
	return nil
}

// Empty reports whether the table has no index.
func (w *Writer) Empty() bool { return len(w.indexes) == 0 }

// Close ends the writer, and drops the entries that are waiting. Those that it has
// inserted need no undoing after an error: they die with their transaction.
func (w *Writer) Close() {
	for _, index := range w.indexes {
		index.Report()
	}
	*w = Writer{}
}
