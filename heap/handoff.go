package heap

import (
	"iter"
	"slices"

	"github.com/tamsim/tamsim/slot"
	"github.com/tamsim/tamsim/tam/bufmgr"
)

// ScanBatches implements [tam.BatchScanner], a shortcut of tamsim.handoff = batch.
// It keeps a whole run of pages pinned, so that most batches can be flushed
// straight from them.
func (t *table) ScanBatches() iter.Seq2[*slot.Batch, error] {
	return func(yield func(*slot.Batch, error) bool) {
		end := t.heap.Blocks()
		s := runScanner{scanner: scanner{table: t, reader: t.pool.NewReader(t.heap, end)}}
		s.rows = slot.Batch{Desc: t.rel.Desc, Shape: slot.AsTuples}
		defer s.reader.Wait()
		defer s.unpin()
		for first, step := uint32(0), s.reader.RunLength(); first < end; first += step {
			err := s.readRun(first, min(first+step, end))
			if !yield(&s.rows, nil) { // those before a damaged page too
				return
			}
			if err != nil {
				yield(nil, err)
				return
			}
		}
	}
}

// runScanner holds the visible tuples of some pages, and their pins.
type runScanner struct {
	scanner
	pinned []*bufmgr.Buffer
	rows   slot.Batch
}

func (s *runScanner) unpin() {
	for _, b := range s.pinned {
		b.Unpin()
	}
	s.pinned, s.rows = s.pinned[:0], s.rows.Slice(0, 0)
	s.rows.Detoaster = nil
}

func (s *runScanner) readRun(first, end uint32) error {
	s.unpin()
	for block := first; block < end; block++ {
		b, err := s.pin(block)
		if err != nil {
			return err
		}
		s.pinned = append(s.pinned, b)
		if err := s.collectTuples(b); err != nil {
			return err
		}
	}
	return nil
}

// collectTuples is collect for a caller who has no use for item numbers.
func (s *runScanner) collectTuples(b *bufmgr.Buffer) error {
	s.pool.RLock(b)
	defer b.RUnlock()
	p, count := pageOf(b), s.rows.Len()
	items := p.Items()
	tuples := slices.Grow(s.rows.Tuples, items)[:count+items]
	sizes := slices.Grow(s.rows.Sizes, items)[:count+items]
	var flags uint16
	for n := 1; n <= items; n++ {
		item := p.Item(n)
		if !item.HasTuple() {
			return s.errLinePointer(b, n)
		}
		end := item.Offset() + item.Length()
		tuple := slot.Tuple(p[item.Offset():end:end])
		if s.sawLike(tuple) || s.sees(tuple) {
			tuples[count], sizes[count] = tuple, int32(len(tuple))
			flags |= tuple.Infomask()
			count++
		}
	}
	s.rows.Tuples, s.rows.Sizes = tuples[:count], sizes[:count]
	if flags&slot.HasExternal != 0 {
		s.rows.Detoaster = s.table
	}
	return nil
}
