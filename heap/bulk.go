package heap

import "github.com/tamsim/tamsim/tam/bufmgr"

// bulkState is what a statement that brings many rows keeps between them.
type bulkState struct {
	current   *bufmgr.Buffer // stays pinned, which saves a lookup for each row
	next, end uint32         // pages that it has extended by and not yet tried
	extended  uint32         // how many in all
}

// hold keeps the pin on b, which may be nil, in place of the last.
func (s *bulkState) hold(b *bufmgr.Buffer) {
	if s.current != nil {
		s.current.Unpin()
	}
	s.current = b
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
	switch {
	case t.Options.Bulk && t.bulk == nil:
		t.bulk = new(bulkState)
	case !t.Options.Bulk && t.bulk != nil:
		t.bulk.hold(nil)
		t.bulk = nil
	}
}

// pin is ReadBufferBI. A bulk state keeps its page's pin until it moves to the next.
func (t *table) pin(block uint32) (*bufmgr.Buffer, error) {
	s := t.bulk
	if s == nil {
		return t.pool.Pin(t.heap, block, t.ring)
	}
	if s.current == nil || s.current.Block() != block {
		s.hold(nil)
		b, err := t.pool.Pin(t.heap, block, t.ring)
		if err != nil {
			return nil, err
		}
		s.hold(b)
	}
	return s.current, nil
}

// release unlocks a page, and gives up the pin that pin took.
func (t *table) release(b *bufmgr.Buffer) {
	t.pool.Unlock()
	if t.bulk == nil {
		b.Unpin()
	}
}
