package main

import (
	"github.com/tamsim/tamsim/heap"
	"github.com/tamsim/tamsim/slot"
	"github.com/tamsim/tamsim/tam"
)

// Singly is how many of a statement's rows are inserted singly.
var Singly = tam.Setting{Name: "adaptive.singly", Default: "4", Max: 1 << 30}

// Open starts a heap that batches a statement only once it has turned out to be large.
func Open(env tam.Env) (tam.AM, error) {
	return heap.Wrap(env, func(t heap.Table) (tam.Table, error) { return table{t}, nil })
}

type table struct{ heap.Table }

var _ tam.MultiInserter = table{}

func (t table) BeginMultiInsert(opts tam.MultiOptions) (tam.MultiInsert, error) {
	singly := int64(t.Statement.Settings.Int(Singly.Name))
	return &adaptive{MultiInsert: tam.RowByRow(t.Table, opts.OnFlush), table: t.Table, opts: opts, singly: singly}, nil
}

// adaptive embeds single inserts at first, and then the heap's own multi-insert.
type adaptive struct {
	tam.MultiInsert
	table        heap.Table
	opts         tam.MultiOptions
	singly, rows int64
}

func (a *adaptive) Insert(row *slot.Slot, size int) error {
	if a.rows == a.singly {
		if err := a.beginBatches(); err != nil {
			return err
		}
	}
	a.rows++
	return a.MultiInsert.Insert(row, size)
}

func (a *adaptive) beginBatches() error {
	a.table.Options.Bulk = true
	opts := a.opts
	opts.OnFlushBatch = nil // it must see all rows or none
	if opts.OnFlush != nil {
		// The heap counts from its own first row, and the executor from the statement's.
		opts.OnFlush = func(ordinal int64, row *slot.Slot) error { return a.opts.OnFlush(a.singly+ordinal, row) }
	}
	batches, err := a.table.BeginMultiInsert(opts)
	if err == nil {
		a.MultiInsert = batches
	}
	return err
}
