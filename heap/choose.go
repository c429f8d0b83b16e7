package heap

import (
	"cmp"

	"github.com/tamsim/tamsim/heap/page"
	"github.com/tamsim/tamsim/internal/base/event"
	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/storage/buffer"
	"github.com/tamsim/tamsim/internal/storage/fsm"
)

// maxExtension is the most pages that a table grows by at once.
const maxExtension = 64

// nearlyEmpty is the most free space that a fillfactor may ask of a page. Without
// that bound, no page would ever do for a long row.
const nearlyEmpty = 8016

// reserveFor returns the bytes of each page that a fillfactor keeps free.
func reserveFor(fillfactor int) int { return page.Size * (100 - cmp.Or(fillfactor, 100)) / 100 }

// bulkState is what a statement that brings many rows keeps between them.
type bulkState struct {
	ring      *buffer.Ring
	current   *buffer.Buffer // stays pinned, which saves a lookup for each row
	next, end uint32         // pages that it has extended by and not yet tried
	extended  uint32         // how many in all
}

// hold keeps the pin on b, which may be nil, in place of the last.
func (s *bulkState) hold(b *buffer.Buffer) {
	if s.current != nil {
		s.current.Unpin()
	}
	s.current = b
}

// choosePage is RelationGetBufferForTuple. It returns a page, pinned and locked,
// with room for a tuple of the given length. Only the batch, which is nil for a
// single insert, can tell how many more pages will be needed.
func (t *table) choosePage(length int, batch *batch) (*buffer.Buffer, error) {
	need := page.Align(length)
	if need > page.MaxTupleSize {
		return nil, pgerr.New(pgerr.ProgramLimitExceeded, "row is too big: size %d, maximum size %d", need, page.MaxTupleSize)
	}
	need = max(need, min(need+t.reserve, nearlyEmpty))
	block, err := t.firstCandidate(need)
	if err != nil {
		return nil, err
	}
	for {
		if block == fsm.NoBlock {
			block, err = t.extend(batch.pagesNeeded())
			if err != nil {
				return nil, err
			}
		}
		b, err := t.lockPage(block)
		if err != nil {
			return nil, err
		}
		// Even a page that we just added may have been filled by another session.
		free := b.Page.FreeSpace()
		if need <= free {
			t.target = block
			return b, nil
		}
		t.release(b)
		t.pool.WriteBehind(t.heap, block)
		block, err = t.nextCandidate(block, free, need)
		if err != nil {
			return nil, err
		}
	}
}

// firstCandidate returns the page to try first, or NoBlock in an empty table.
func (t *table) firstCandidate(need int) (uint32, error) {
	t.report.reason = event.LastUsed
	if t.target != fsm.NoBlock {
		return t.target, nil
	}
	if block, ok := t.st.TargetBlocks[t.rel.File]; ok && block < t.heap.Blocks() {
		return block, nil
	}
	if !t.opts.SkipFSM {
		t.report.reason = event.FromFSM
		if block, err := t.fsm.Search(need); err != nil || block != fsm.NoBlock {
			return block, err
		}
	}
	t.report.reason = event.LastBlock
	if blocks := t.heap.Blocks(); blocks > 0 {
		return blocks - 1, nil
	}
	return fsm.NoBlock, nil
}

// nextCandidate notes that a page has too little room, and returns another to
// try, or NoBlock. What is left on the full one may yet suit a shorter row.
func (t *table) nextCandidate(full uint32, free, need int) (block uint32, err error) {
	switch s := t.bulk; {
	case s != nil && s.next < s.end:
		if !t.opts.SkipFSM {
			err = t.fsm.Record(full, free)
		}
		t.report.reason = event.PreExtended
		s.next++
		return s.next - 1, err
	case t.opts.SkipFSM:
		return fsm.NoBlock, nil
	}
	t.report.reason = event.FromFSM
	return t.fsm.RecordAndSearch(full, free, need)
}

// extend is RelationAddBlocks: it adds the pages that the caller needs, perhaps
// more, and returns the first. A bulk load doubles its stride as it goes.
func (t *table) extend(needed uint32) (uint32, error) {
	count, ours := needed, uint32(1) // ours are not offered to others
	if t.bulk != nil {
		count, ours = max(needed, t.bulk.extended), needed
	} else if t.opts.SkipFSM {
		count = 1 // nothing would remember the rest
	}
	count = min(count, maxExtension)
	first, err := t.heap.Extend(count)
	if err != nil {
		return 0, err
	}
	t.st.Counters.PagesExtended += int64(count)
	t.report.reason, t.report.extended = event.Extended, int(count)
	if s := t.bulk; s != nil {
		s.next, s.end, s.extended = first+1, first+count, s.extended+count
	}
	if t.opts.SkipFSM || ours >= count {
		return first, nil
	}
	return first, t.offer(first+ours, first+count)
}

// offer enters the empty pages from first up to end in the free space map.
func (t *table) offer(first, end uint32) error {
	for block := first; block < end; block++ {
		if err := t.fsm.Record(block, page.Size-page.HeaderSize); err != nil {
			return err
		}
	}
	return t.fsm.Publish(first, end)
}

// lockPage is step 1 of the recipe. Only a locked page can tell whether its
// place in the visibility map is needed too; if so it lets go, to pin that.
func (t *table) lockPage(block uint32) (*buffer.Buffer, error) {
	b, err := t.pin(block)
	if err != nil {
		return nil, err
	}
	t.pool.Lock(b)
	if (b.Page.AllVisible() || t.startsFrozenPage(b.Page)) && !t.vm.covers(block) {
		b.Unlock()
		if err := t.vm.pin(block); err != nil {
			t.unpin(b)
			return nil, err
		}
		t.pool.Lock(b)
	}
	return b, nil
}

func (t *table) pin(block uint32) (*buffer.Buffer, error) {
	s := t.bulk
	if s == nil {
		return t.pool.Pin(t.heap, block, nil)
	}
	if s.current == nil || s.current.Block() != block {
		s.hold(nil)
		b, err := t.pool.Pin(t.heap, block, s.ring)
		if err != nil {
			return nil, err
		}
		s.hold(b)
	}
	return s.current, nil
}

func (t *table) unpin(b *buffer.Buffer) {
	if t.bulk == nil {
		b.Unpin()
	}
}

// release is step 6 of the recipe.
func (t *table) release(b *buffer.Buffer) {
	b.Unlock()
	t.unpin(b)
}
