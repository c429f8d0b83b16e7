package heap

import (
	"sync"

	"github.com/tamsim/tamsim/heap/page"
	"github.com/tamsim/tamsim/slot"
	"github.com/tamsim/tamsim/tam"
)

func (t *table) BeginMultiInsert(opts tam.MultiOptions) (tam.MultiInsert, error) {
	return tam.NewTupleBatcher(t.st, opts, t.multiInsert), nil
}

// scratchPages hold the data of records. The server has one on its stack.
var scratchPages = sync.Pool{New: func() any { return new([page.Size]byte) }}

// multiInsert is heap_multi_insert: it spreads the rows of one flush over pages.
func (t *table) multiInsert(tuples []slot.Tuple, tids []slot.TID) error {
	// This may insert into the TOAST relation, so it comes before any page is locked.
	tuples, err := t.toastAll(tuples)
	if err != nil {
		return err
	}
	scratch := scratchPages.Get().(*[page.Size]byte)
	defer scratchPages.Put(scratch)
	t.data = scratch[:0]
	for need := (demand{tuples: tuples}); len(tuples) > 0; {
		placed, err := t.insertOnPage(tuples, need)
		if err != nil {
			return err
		}
		for i := range tids[:placed.count] {
			tids[i] = slot.TID{Block: placed.first.Block, Offset: placed.first.Offset + uint16(i)}
		}
		tuples, tids = tuples[placed.count:], tids[placed.count:]
		need.filled++
		if placed.first.Offset > 1 {
			need = demand{tuples: tuples}
		}
	}
	return nil
}

// insertOnPage follows the recipe of package bufmgr once, for as many of the tuples
// as fit on one page.
func (t *table) insertOnPage(tuples []slot.Tuple, need demand) (placement, error) {
	b, err := t.choosePage(len(tuples[0]), need) // 1. Pin and lock.
	if err != nil {
		return placement{}, err
	}
	defer t.release(b) // 5. Unlock and unpin.
	t.register(b)      // 2. Register.
	if t.fuses() {
		return t.fillAndLog(b, tuples) // a shortcut through the rest
	}
	placed := t.addTuples(b, tuples) // 3. Change.
	t.copyToRecord(b, placed)
	return placed, t.logMultiInsert(b, placed, placed.count == len(tuples)) // 4. Log.
}

// demand tells how far the table should grow, which is by as many pages as the batch
// still needs. That is counted once, and again only after a page turns out to have
// been partly full. The zero value needs one page.
type demand struct {
	tuples []slot.Tuple // that were waiting at the count
	filled uint32       // pages, since then
}

// pages returns how many more empty pages are needed, or any number past what the
// table can grow by at once. Reserve is what the fillfactor keeps free on each.
func (d demand) pages(reserve int) uint32 {
	perPage := page.Size - page.HeaderSize - reserve
	pages, room := uint32(1), perPage
	for _, tuple := range d.tuples {
		size := page.ItemSize + page.Align(len(tuple))
		if size > room {
			pages, room = pages+1, perPage
		}
		room -= size
		// PostgreSQL's count ends at a tuple that is longer than the fillfactor allows.
		if room < 0 || pages > d.filled+maxExtension {
			break
		}
	}
	return max(pages, d.filled+1) - d.filled
}
