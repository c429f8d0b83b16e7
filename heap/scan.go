package heap

import (
	"iter"
	"slices"

	"github.com/tamsim/tamsim/heap/page"
	"github.com/tamsim/tamsim/slot"
	"github.com/tamsim/tamsim/tam"
	"github.com/tamsim/tamsim/tam/bufmgr"
)

// Scan yields slots that point into the pool's pages, and copies nothing.
func (t *table) Scan() iter.Seq2[*slot.Slot, error] {
	return func(yield func(*slot.Slot, error) bool) {
		row := t.newSlot()
		err := t.scanPages(func(b *bufmgr.Buffer, visible []visibleItem) bool {
			p, block := pageOf(b), b.Block()
			for _, s := range visible {
				row.StoreHeap(s.tuple(p))
				row.SetTID(slot.TID{Block: block, Offset: s.item})
				if !yield(row, nil) {
					return false
				}
			}
			return true
		})
		if err != nil {
			yield(nil, err)
		}
	}
}

func (t *table) newSlot() *slot.Slot {
	row := slot.New(t.rel.Desc, t.st.Counters)
	row.SetDetoaster(t)
	return row
}

// visibleItem is a visible tuple's place on its page.
type visibleItem struct{ item, start, end uint16 }

func (s visibleItem) tuple(p *page.Page) slot.Tuple { return p[s.start:s.end:s.end] }

// scanPages calls visit for each page, pinned but not locked, until it returns
// false. Pages added meanwhile hold nothing that the snapshot sees.
func (t *table) scanPages(visit func(*bufmgr.Buffer, []visibleItem) bool) error {
	end := t.heap.Blocks()
	s := scanner{table: t, reader: t.pool.NewReader(t.heap, end)}
	defer s.reader.Wait()
	for block := range end {
		if more, err := s.scanPage(block, visit); !more {
			return err
		}
	}
	return nil
}

type scanner struct {
	*table
	reader  *bufmgr.Reader
	visible []visibleItem

	// Neighbours mostly come from one command, so the last verdict is kept.
	xmin, cid uint32
	verdict   bool
}

func (s *scanner) scanPage(block uint32, visit func(*bufmgr.Buffer, []visibleItem) bool) (more bool, err error) {
	b, err := s.pin(block)
	if err != nil {
		return false, err
	}
	defer b.Unpin()
	if err := s.collect(b); err != nil {
		return false, err
	}
	return visit(b, s.visible), nil
}

func (s *scanner) pin(block uint32) (*bufmgr.Buffer, error) {
	if err := s.st.Context.Err(); err != nil {
		return nil, err
	}
	return s.reader.Pin(block)
}

// collect is heap_prepare_pagescan: it judges all of a page's tuples under one
// lock, so that the caller can take its time over them with none.
func (s *scanner) collect(b *bufmgr.Buffer) error {
	s.pool.RLock(b)
	defer b.RUnlock()
	p := pageOf(b)
	visible, count := slices.Grow(s.visible[:0], p.Items())[:p.Items()], 0
	for i := range visible {
		item := p.Item(i + 1)
		if !item.HasTuple() {
			return s.errLinePointer(b, i+1)
		}
		start := item.Offset()
		header := slot.Tuple(p[start : start+slot.TupleHeaderSize])
		if !s.sawLike(header) && !s.sees(header) {
			continue
		}
		visible[count] = visibleItem{uint16(i + 1), uint16(start), uint16(start + item.Length())}
		count++
	}
	s.visible = visible[:count]
	return nil
}

func (s *scanner) errLinePointer(b *bufmgr.Buffer, n int) error {
	return tam.Errorf(dataCorrupted, "corrupted line pointer %d in block %d of relation %q", n, b.Block(), s.heap.Place(b.Block()))
}

// sawLike reports whether the tuple comes from the command last found visible.
func (s *scanner) sawLike(tuple slot.Tuple) bool {
	return tuple.Xmin() == s.xmin && tuple.CID() == s.cid && s.verdict
}

// sees reports whether the snapshot sees a tuple.
func (s *scanner) sees(tuple slot.Tuple) bool {
	if isFrozen(tuple) {
		return true
	}
	if tuple.Xmin() != s.xmin || tuple.CID() != s.cid {
		s.xmin, s.cid = tuple.Xmin(), tuple.CID()
		s.verdict = s.st.Snapshot.Visible(tam.XID(s.xmin), s.cid)
	}
	return s.verdict
}

func isFrozen(tuple slot.Tuple) bool { return tuple.Infomask()&slot.XminFrozen == slot.XminFrozen }
