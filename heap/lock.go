package heap

import (
	"errors"

	"github.com/tamsim/tamsim/heap/internal/heapwal"
	"github.com/tamsim/tamsim/heap/page"
	"github.com/tamsim/tamsim/slot"
	"github.com/tamsim/tamsim/tam/bufmgr"
)

// LockKeyShare is heap_lock_tuple. The lock is the locker's id in xmax, so even a
// row that is only referred to dirties its page, and costs a record.
//
// Where a second transaction locks the row while the first is open, PostgreSQL
// puts both in a multixact. Here the second takes the first's place, since there
// is no UPDATE or DELETE to wait for either.
func (t *table) LockKeyShare(tid slot.TID) error {
	b, err := t.lockPage(tid.Block)
	if err != nil {
		return err
	}
	defer t.release(b)
	tuple := tupleAt(pageOf(b), int(tid.Offset))
	if tuple.Xmax() == uint32(t.st.XID) {
		return nil
	}
	t.pool.Register(0, b, 0)
	t.pool.Save(tuple[:slot.TupleHeaderSize])
	tuple.LockKeyShare(uint32(t.st.XID))
	t.main = heapwal.AppendLock(t.main[:0], t.st.XID, int(tid.Offset), t.clearAllFrozen(b))
	return t.log(heapwal.Lock)
}

// clearAllFrozen notes that a page now names a transaction, though everyone still
// sees all its rows. It returns the record's flags, whose block 1 the map may become.
func (t *table) clearAllFrozen(b *bufmgr.Buffer) (flags uint8) {
	if !pageOf(b).AllVisible() {
		return 0
	}
	t.pool.Lock(t.mapPage)
	if bitsOf(pageOf(t.mapPage), b.Block()) != allVisibleAndFrozen {
		return 0
	}
	t.changeBits(1, b.Block(), allVisible)
	return heapwal.AllFrozenCleared
}

func redoLock(p *page.Page, c *heapwal.Change) error {
	tuple := tupleAt(p, c.Items[0])
	if tuple == nil {
		return errors.New("the page lacks the row")
	}
	tuple.LockKeyShare(uint32(c.Locker))
	return nil
}
