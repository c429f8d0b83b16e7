package heap

import (
	"github.com/tamsim/tamsim/heap/page"
	"github.com/tamsim/tamsim/slot"
	"github.com/tamsim/tamsim/tam"
)

func (t *table) BeginMultiInsert(opts tam.MultiOptions) (tam.MultiInsert, error) {
	b := &batch{table: t}
	return tam.NewBatcher(t.st, opts, b.write), nil
}

// batch is the rows of one flush, on their way to pages.
type batch struct {
	table  *table
	tuples []slot.Tuple

	// The pages that the batch needs are those that its tuples would fill from
	// countFrom on, less those that it has filled since.
	countFrom int
	filled    uint32
}

// write is heap_multi_insert: the recipe once for each page.
func (b *batch) write(rows []*slot.Slot) error {
	t := b.table
	t.arena.Reset()
	// TOAST inserts into another relation, so it comes before any page is locked.
	b.tuples = b.tuples[:0]
	for _, row := range rows {
		tuple, err := t.prepare(row)
		if err != nil {
			return err
		}
		b.tuples = append(b.tuples, tuple)
	}
	b.countFrom, b.filled = 0, 0
	for done := 0; done < len(rows); {
		placed, err := t.put(b.tuples[done:], b)
		if err != nil {
			return err
		}
		tid := placed.first
		for _, row := range rows[done : done+placed.count] {
			row.SetTID(tid)
			tid.Offset++
		}
		done += placed.count
		// A page that was not empty took fewer tuples than the count assumed.
		if b.filled++; placed.first.Offset > 1 {
			b.countFrom, b.filled = done, 0
		}
	}
	return nil
}

// pagesNeeded returns how many empty pages the rest of the batch would fill, or
// any number past what the table can grow by at once. A nil batch needs one.
func (b *batch) pagesNeeded() uint32 {
	if b == nil {
		return 1
	}
	pages, room := uint32(0), 0
	for _, tuple := range b.tuples[b.countFrom:] {
		size := page.ItemSize + page.Align(len(tuple))
		if size > room {
			if pages++; pages > b.filled+maxExtension {
				break
			}
			room = page.Size - page.HeaderSize
		}
		room -= size
	}
	return max(pages, b.filled+1) - b.filled
}
