package heap

import (
	"github.com/tamsim/tamsim/slot"
	"github.com/tamsim/tamsim/tam/bufmgr"
)

// bulkState is what a statement that brings many rows keeps between them.
type bulkState struct {
	current   *bufmgr.Buffer // stays pinned, which saves a lookup for each row
	next, end uint32         // pages that it has extended by and not yet tried
	extended  uint32         // how many in all
}

// unpin gives up a pin that was kept between rows, if there is one.
func unpin(kept **bufmgr.Buffer) {
	if *kept != nil {
		(*kept).Unpin()
		*kept = nil
	}
}

// followOptions starts or ends the bulk state and the ring. A wrapper may ask for
// that at any row.
func (t *table) followOptions() {
	t.followed, t.pool.WritesBehind = t.Options, t.Options.WriteBehind
	if !t.Options.Bulk && !t.Options.WriteBehind {
		t.ring = nil
	} else if t.ring == nil {
		t.ring = t.pool.NewLoadRing(t.Options.RingSize)
	}
	if !t.Options.Bulk {
		unpin(&t.bulk.current)
		t.bulk = bulkState{}
	}
}

// pin is ReadBufferBI. A bulk state keeps its page's pin until it moves to the next.
func (t *table) pin(block uint32) (_ *bufmgr.Buffer, err error) {
	if !t.followed.Bulk {
		return t.pool.Pin(t.heap, block, t.ring)
	}
	s := &t.bulk
	if s.current == nil || s.current.Block() != block {
		unpin(&s.current)
		s.current, err = t.pool.Pin(t.heap, block, t.ring)
	}
	return s.current, err
}

// release unlocks a page, and gives up the pin that pin took.
func (t *table) release(b *bufmgr.Buffer) {
	t.pool.Unlock()
	if !t.followed.Bulk {
		b.Unpin()
	}
}

// A statement may have thousands of partitions open, and works on one at a time.

// Pause lets go of the pins that the table keeps between rows, and of the memory
// that long rows needed. It changes no choice of page.
func (t *table) Pause() {
	unpin(&t.bulk.current)
	unpin(&t.mapPage)
	if t.toaster != nil {
		t.toaster, t.arena = nil, slot.Arena{}
	}
}

// BulkExtension returns how many pages the bulk state has extended by.
func (t *table) BulkExtension() uint32 { return t.bulk.extended }

// ResumeBulk goes on with the bulk state of another partition, as the server does
// when COPY inserts singly. ReleaseBulkInsertStatePin forgets the pages that were
// made ahead, but not how many.
func (t *table) ResumeBulk(extension uint32) {
	if s := &t.bulk; t.followed.Bulk {
		s.next, s.end, s.extended = 0, 0, extension
	}
}
