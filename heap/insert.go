package heap

import (
	"github.com/tamsim/tamsim/heap/internal/heapwal"
	"github.com/tamsim/tamsim/heap/page"
	"github.com/tamsim/tamsim/slot"
	"github.com/tamsim/tamsim/tam/bufmgr"
)

// Insert stores a copy of the row, shortened if need be. The server makes that
// copy too, in ExecFetchSlotHeapTuple, so as to stamp it.
func (t *table) Insert(row *slot.Slot) error {
	t.arena.Reset()
	tuple, err := row.CopyHeap(&t.arena)
	if err == nil && needsToast(tuple) {
		tuple, err = t.toast(tuple)
	}
	if err != nil {
		return err
	}
	tid, err := t.insertTuple(tuple)
	row.SetTID(tid)
	return err
}

// insertTuple is heap_insert: the whole recipe of package bufmgr, for one row.
func (t *table) insertTuple(tuple slot.Tuple) (slot.TID, error) {
	b, err := t.choosePage(len(tuple), demand{}) // 1. Pin and lock.
	if err != nil {
		return slot.TID{}, err
	}
	defer t.release(b) // 5. Unlock and unpin.
	t.register(b)      // 2. Register.

	p := pageOf(b) // 3. Change.
	stored := slot.Tuple(p.Add(len(tuple)))
	tid := slot.TID{Block: b.Block(), Offset: uint16(p.Items())}
	copyUnstamped(stored, tuple)
	stored.Stamp(uint32(t.st.XID), t.st.CID, tid, t.infomask())

	return tid, t.logInsert(b, tid, stored) // 4. Log.
}

// placement is the tuples that one visit put on a page.
type placement struct {
	first slot.TID
	count int
}

// addTuples copies tuples to a locked page while they fit, and at least the first.
// It stamps the copies, so a tuple that comes straight from another table's page is
// copied only once.
func (t *table) addTuples(b *bufmgr.Buffer, tuples []slot.Tuple) placement {
	p := pageOf(b)
	first := slot.TID{Block: b.Block(), Offset: uint16(p.Items() + 1)}
	tid, xid, cid, infomask := first, uint32(t.st.XID), t.st.CID, t.infomask()
	// Only bytes are counted: no tuple is so short that a page could run out of line pointers.
	room, reserve := p.FreeSpace()+page.ItemSize, t.reserve
	for _, tuple := range tuples {
		room -= page.ItemSize + page.Align(len(tuple))
		if room < reserve && tid.Offset != first.Offset { // choosePage has judged the first
			break
		}
		stored := slot.Tuple(p.Add(len(tuple)))
		copyUnstamped(stored, tuple)
		stored.Stamp(xid, cid, tid, infomask)
		tid.Offset++
	}
	return placement{first, int(tid.Offset - first.Offset)}
}

// infomask returns the flags of a new tuple.
func (t *table) infomask() uint16 {
	if t.Options.Frozen {
		return slot.XmaxInvalid | slot.XminFrozen
	}
	return slot.XmaxInvalid
}

// copyUnstamped copies at least what [slot.Tuple.Stamp] will not overwrite. For a very
// short tuple that is within its last 16 bytes: one instruction, where copy is a call.
func copyUnstamped(dst, tuple slot.Tuple) {
	if last := len(tuple) - 16; last <= heapwal.BodyAt {
		*(*[16]byte)(dst[last:]) = [16]byte(tuple[last:])
	} else {
		copy(dst, tuple)
	}
}
