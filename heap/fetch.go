package heap

import (
	"github.com/tamsim/tamsim/heap/page"
	"github.com/tamsim/tamsim/slot"
	"github.com/tamsim/tamsim/tam"
)

func (*am) Indexable() bool { return true }

// Fetch is heap_fetch, without the test of visibility.
func (t *table) Fetch(tid slot.TID) (*slot.Slot, tam.XID, error) {
	tuple, err := t.fetchTuple(tid)
	if tuple == nil {
		return nil, 0, err
	}
	if t.fetched.row == nil {
		t.fetched.row = t.newSlot()
	}
	t.fetched.row.StoreHeap(tuple)
	t.fetched.row.SetTID(tid)
	return t.fetched.row, tam.XID(tuple.Xmin()), nil
}

// fetched is a copy of the row that was last fetched, so that no pin is kept.
type fetched struct {
	tuple slot.Tuple
	row   *slot.Slot
}

// fetchTuple returns a copy of a tuple, valid until the next call, or nil.
func (t *table) fetchTuple(tid slot.TID) (slot.Tuple, error) {
	if tid.Block >= t.heap.Blocks() {
		return nil, nil
	}
	b, err := t.pool.Pin(t.heap, tid.Block, nil)
	if err != nil {
		return nil, err
	}
	defer b.Unpin()
	t.pool.RLock(b)
	defer b.RUnlock()
	tuple := tupleAt(pageOf(b), int(tid.Offset))
	if tuple == nil {
		return nil, nil
	}
	t.fetched.tuple = append(t.fetched.tuple[:0], tuple...)
	return t.fetched.tuple, nil
}

func tupleAt(p *page.Page, item int) slot.Tuple {
	if item < 1 || item > p.Items() {
		return nil
	}
	return p.Tuple(item)
}
