package heap

import (
	"cmp"

	"github.com/tamsim/tamsim/heap/internal/fsm"
	"github.com/tamsim/tamsim/heap/internal/heapwal"
	"github.com/tamsim/tamsim/heap/page"
	"github.com/tamsim/tamsim/slot"
	"github.com/tamsim/tamsim/tam"
	"github.com/tamsim/tamsim/tam/bufmgr"
)

// table is a relation as one statement has it open.
type table struct {
	Options  tam.InsertOptions // a wrapper may change them: see [Table]
	followed tam.InsertOptions // as they were at the last choice of a page

	am   *am
	st   *tam.Statement
	rel  tam.Relation
	pool *bufmgr.Client
	heap *bufmgr.Fork

	levelFlags uint8 // what wal_level adds to those of each insert's record

	// The choice of a page.
	fsm        fsm.Map
	mapPage    *bufmgr.Buffer // of the visibility map, or nil; kept pinned, as it covers 255 MB of heap
	reserve    int            // bytes of each page that the fillfactor keeps free
	target     uint32         // the block that took the last tuple, or fsm.NoBlock
	bulk       bulkState      // used while followed.Bulk
	ring       *bufmgr.Ring   // or nil
	reason     tam.PageReason // for an observer, as is the next
	extendedBy uint32

	// Memory that is used over and over.
	arena      slot.Arena   // tuples on their way to a page
	main, data []byte       // of a record; data is a scratch page, during a multi-insert
	shrunk     []slot.Tuple // a batch, if any of it needed TOAST
	fetched    slot.Tuple   // a copy of the last row fetched, so that no pin is kept
	fetchedRow *slot.Slot

	toaster *toaster    // made for the first long row
	chunks  *toastTable // the TOAST relation, once it is needed
}

func (h *am) open(st *tam.Statement, rel tam.Relation, opts tam.InsertOptions) (*table, error) {
	heap, err := h.pool.Open(rel.File, bufmgr.Main)
	if err != nil {
		return nil, err
	}
	t := &table{Options: opts, am: h, st: st, rel: rel, pool: st.Use(h.pool, rel), heap: heap, target: fsm.NoBlock}
	t.reserve = page.Size * (100 - cmp.Or(rel.Fillfactor, 100)) / 100
	t.fsm = fsm.New(t.pool, rel.File, heap)
	if h.pool.Logical() {
		t.levelFlags = heapwal.ContainsNewTuple
	}
	t.followOptions()
	return t, nil
}

// pageOf returns a buffer's page. The conversion lets a copy of the heap bring its
// own package page.
func pageOf(b *bufmgr.Buffer) *page.Page { return (*page.Page)(b.Page[:]) }

func (t *table) Close() error {
	t.close()
	return nil
}

func (t *table) close() {
	if t.target != fsm.NoBlock && t.st.TargetBlocks != nil {
		t.st.TargetBlocks[t.rel.File] = t.target
	}
	t.Pause()
	if t.chunks != nil {
		t.chunks.close()
	}
}
