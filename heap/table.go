package heap

import (
	"errors"

	"github.com/tamsim/tamsim/internal/storage/buffer"
	"github.com/tamsim/tamsim/internal/storage/fsm"
	"github.com/tamsim/tamsim/slot"
	"github.com/tamsim/tamsim/tam"
)

// table is a relation as one statement has it open.
type table struct {
	am   *am
	st   *tam.Statement
	rel  tam.Relation
	opts tam.InsertOptions
	pool buffer.Client
	heap *buffer.Fork

	fsm     fsm.Map
	vm      visibilityMap
	reserve int        // bytes of a page that inserts leave free
	target  uint32     // the block that took the last tuple, or fsm.NoBlock
	bulk    *bulkState // or nil
	report  report

	infomask uint16     // of new tuples
	arena    slot.Arena // tuples on their way to a page
	record   record
	fetched  fetched
	toaster  *toaster    // made for the first long row
	chunks   *toastTable // the TOAST relation, once it is needed
}

func (h *am) open(st *tam.Statement, rel tam.Relation, opts tam.InsertOptions) (*table, error) {
	heap, err := h.pool.Open(mainFork(rel.File))
	if err != nil {
		return nil, err
	}
	t := &table{am: h, st: st, rel: rel, opts: opts, pool: h.client(st), heap: heap, target: fsm.NoBlock, infomask: slot.XmaxInvalid}
	t.pool.WritesBehind = opts.WriteBehind
	t.report.observer = st.Events()
	t.reserve = reserveFor(rel.Fillfactor)
	t.fsm = fsm.New(t.pool, heap)
	t.vm = visibilityMap{pool: t.pool, file: rel.File}
	if opts.Frozen {
		t.infomask |= slot.XminFrozen
	}
	if opts.Bulk {
		t.bulk = &bulkState{ring: t.pool.NewLoadRing()}
	}
	return t, nil
}

func (t *table) Close() (err error) {
	if t.target != fsm.NoBlock && t.st.TargetBlocks != nil {
		t.st.TargetBlocks[t.rel.File] = t.target
	}
	if t.bulk != nil {
		t.bulk.hold(nil)
	}
	t.vm.unpin()
	if t.chunks != nil {
		err = errors.Join(err, t.chunks.Close())
	}
	return err
}
