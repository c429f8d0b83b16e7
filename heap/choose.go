package heap

import (
	"github.com/tamsim/tamsim/heap/internal/fsm"
	"github.com/tamsim/tamsim/heap/page"
	"github.com/tamsim/tamsim/tam"
	"github.com/tamsim/tamsim/tam/bufmgr"
)

// maxExtension is the most pages that a table grows by at once.
const maxExtension = 64

// nearlyEmpty is the most free space that a fillfactor may ask of a page. Without
// that bound, no page would ever do for a long row.
const nearlyEmpty = 8016

// The reasons to choose a page.
const (
	lastUsed    tam.PageReason = "last used"
	fromFSM     tam.PageReason = "FSM"
	lastBlock   tam.PageReason = "last block"
	preExtended tam.PageReason = "pre-extended"
	extended    tam.PageReason = "extended"
)

// choosePage is RelationGetBufferForTuple. It returns a page, pinned and locked,
// with room for a tuple of the given length.
func (t *table) choosePage(length int, rest demand) (_ *bufmgr.Buffer, err error) {
	if t.Options != t.followed {
		t.followOptions()
	}
	need := page.Align(length)
	if need > page.MaxTupleSize {
		return nil, tam.Errorf(programLimitExceeded, "row is too big: size %d, maximum size %d", need, page.MaxTupleSize)
	}
	need = max(need, min(need+t.reserve, nearlyEmpty))
	block := t.target
	t.reason = lastUsed
	if block == fsm.NoBlock {
		if block, err = t.firstCandidate(need); err != nil {
			return nil, err
		}
	}
	for {
		if block == fsm.NoBlock {
			block, err = t.extend(rest.pages(t.reserve))
			if err != nil {
				return nil, err
			}
		}
		b, err := t.lockPage(block)
		if err != nil {
			return nil, err
		}
		// Even a page that we just added may have been filled by another session.
		free := pageOf(b).FreeSpace()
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

// lockPage pins and locks a heap page. If a change to it may change its bits in the
// visibility map, which only the locked page can tell, it unlocks while it pins those too.
func (t *table) lockPage(block uint32) (*bufmgr.Buffer, error) {
	b, err := t.pin(block)
	if err != nil {
		return nil, err
	}
	t.pool.Lock(b)
	p := pageOf(b)
	needsBits := p.AllVisible() || t.Options.Frozen && p.Items() == 0
	if !needsBits || t.mapPage != nil && t.mapPage.Block() == block/blocksPerMapPage {
		return b, nil
	}
	t.pool.Unlock()
	if err := t.pinMapPage(block); err != nil {
		t.release(b)
		return nil, err
	}
	t.pool.Lock(b)
	return b, nil
}

// firstCandidate returns the page to try for a statement's first row, or NoBlock in an empty table.
func (t *table) firstCandidate(need int) (uint32, error) {
	if block, ok := t.st.TargetBlocks[t.rel.File]; ok && block < t.heap.Blocks() {
		return block, nil
	}
	if !t.Options.SkipFSM {
		t.reason = fromFSM
		if block, err := t.fsm.Search(need); err != nil || block != fsm.NoBlock {
			return block, err
		}
	}
	t.reason = lastBlock
	if blocks := t.heap.Blocks(); blocks > 0 {
		return blocks - 1, nil
	}
	return fsm.NoBlock, nil
}

// nextCandidate notes that a page has too little room, and returns another to
// try, or NoBlock. What is left on the full one may yet suit a shorter row.
func (t *table) nextCandidate(full uint32, free, need int) (block uint32, err error) {
	switch s := &t.bulk; {
	case s.next < s.end:
		if !t.Options.SkipFSM {
			err = t.fsm.Record(full, free)
		}
		t.reason = preExtended
		s.next++
		return s.next - 1, err
	case t.Options.SkipFSM:
		return fsm.NoBlock, nil
	}
	t.reason = fromFSM
	return t.fsm.RecordAndSearch(full, free, need)
}

// extend is RelationAddBlocks: it adds the pages that the caller needs, perhaps
// more, and returns the first. A bulk load doubles its stride as it goes.
func (t *table) extend(needed uint32) (uint32, error) {
	count, ours := needed, uint32(1) // ours are not offered to others
	if t.Options.Bulk {
		count, ours = max(needed, t.bulk.extended), needed
	} else if t.Options.SkipFSM {
		count = 1 // nothing would remember the rest
	}
	count = min(count, maxExtension)
	first, err := t.pool.Extend(t.heap, count)
	if err == nil && t.Options.Bulk && !t.Options.WriteBehind {
		err = t.pool.Preload(t.heap, first, count, t.ring)
	}
	if err != nil {
		return 0, err
	}
	t.reason, t.extendedBy = extended, count
	if s := &t.bulk; t.Options.Bulk {
		s.next, s.end, s.extended = first+1, first+count, s.extended+count
	}
	if t.Options.SkipFSM || ours >= count {
		return first, nil
	}
	// The free space map offers the rest.
	for block := first + ours; block < first+count; block++ {
		if err := t.fsm.Record(block, page.Size-page.HeaderSize); err != nil {
			return 0, err
		}
	}
	return first, t.fsm.Publish(first+ours, first+count)
}
