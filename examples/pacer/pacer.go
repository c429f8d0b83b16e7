package main

import (
	"io"

	"github.com/tamsim/tamsim/heap"
	"github.com/tamsim/tamsim/slot"
	"github.com/tamsim/tamsim/tam"
)

// Pacer is the change to the API: a [tam.Buffer] that decides where batches
// end, in place of batch_rows and batch_bytes. It is optional on both sides.
// An AM that does not ask, or a buffer that does not answer, works as before.
type Pacer interface {
	// EndsBefore reports whether to flush before this row is added.
	EndsBefore(row *slot.Slot) bool
}

// heapAM is all that the heap implements. A wrapper that embedded only tam.AM
// would hide the rest, and lose recovery.
type heapAM interface {
	tam.AM
	tam.Redoer
	tam.Durable
	tam.Sizer
	tam.Locator
	tam.Checker
	tam.Exporter
	io.Closer
}

// Open starts the heap, taught to ask a Pacer.
func Open(env tam.Env) (tam.AM, error) {
	am, err := heap.Open(env)
	if err != nil {
		return nil, err
	}
	return pacedAM{am.(heapAM)}, nil
}

type pacedAM struct{ heapAM }

func (a pacedAM) Open(st *tam.Statement, rel tam.Relation, opts tam.InsertOptions) (tam.Table, error) {
	t, err := a.heapAM.Open(st, rel, opts)
	if err != nil {
		return nil, err
	}
	return pacedTable{t}, nil
}

type pacedTable struct{ tam.Table }

func (t pacedTable) BeginMultiInsert(opts tam.MultiOptions) (tam.MultiInsert, error) {
	pacer, ok := opts.Buffer.(Pacer)
	if !ok {
		return tam.BeginMultiInsert(t.Table, opts)
	}
	opts.MaxRows, opts.MaxBytes = 0, 0
	m, err := tam.BeginMultiInsert(t.Table, opts)
	if err != nil {
		return nil, err
	}
	return pacedInsert{m, pacer}, nil
}

type pacedInsert struct {
	tam.MultiInsert
	pacer Pacer
}

func (m pacedInsert) Insert(row *slot.Slot, size int) error {
	if m.pacer.EndsBefore(row) {
		if err := m.Flush(); err != nil {
			return err
		}
	}
	return m.MultiInsert.Insert(row, size)
}
