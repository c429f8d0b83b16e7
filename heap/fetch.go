package heap

import (
	"github.com/tamsim/tamsim/heap/page"
	"github.com/tamsim/tamsim/slot"
	"github.com/tamsim/tamsim/tam"
)

func (*am) Indexable() bool { return true }

// Fetch is heap_fetch, without the test of visibility.
func (t *table) Fetch(tid slot.TID) (*slot.Slot, tam.XID, error) {
	t.fetched = t.fetched[:0]
	err := t.withTuple(tid, func(tuple slot.Tuple) { t.fetched = append(t.fetched, tuple...) })
	if len(t.fetched) == 0 {
		return nil, 0, err
	}
	if t.fetchedRow == nil {
		t.fetchedRow = t.newSlot()
	}
	t.fetchedRow.StoreHeap(t.fetched)
	t.fetchedRow.SetTID(tid)
	return t.fetchedRow, tam.XID(t.fetched.Xmin()), nil
}

// withTuple calls read under a page's lock, with the tuple or nil, if there is such a page.
func (t *table) withTuple(tid slot.TID, read func(slot.Tuple)) error {
	if tid.Block >= t.heap.Blocks() {
		return nil
	}
	b, err := t.pool.Pin(t.heap, tid.Block, nil)
	if err != nil {
		return err
	}
	defer b.Unpin()
	t.pool.RLock(b)
	defer b.RUnlock()
	read(tupleAt(pageOf(b), int(tid.Offset)))
	return nil
}

func tupleAt(p *page.Page, item int) slot.Tuple {
	if item < 1 || item > p.Items() {
		return nil
	}
	return p.Tuple(item)
}
