package heap

import (
	"iter"
	"slices"

	"github.com/tamsim/tamsim/slot"
	"github.com/tamsim/tamsim/tam"
	"github.com/tamsim/tamsim/tam/bufmgr"
)

// Scan yields slots that point into the pool's pages, and copies nothing.
//
//go:noinline // or the compiler inlines nothing into the closure
func (t *table) Scan() iter.Seq2[*slot.Slot, error] {
	return func(yield func(*slot.Slot, error) bool) {
		row := t.newSlot()
		for rows, err := range t.scanRuns(1) {
			if err != nil {
				yield(nil, err)
				return
			}
			for _, tuple := range rows.Tuples {
				row.StoreHeap(tuple)
				row.SetTID(tuple[:slot.TupleHeaderSize].TID()) // without UPDATE, a tuple's ctid is its own address
				if !yield(row, nil) {
					return
				}
			}
		}
	}
}

// Batches is the ScanBatches of [tam.BatchScanner], a shortcut of tamsim.handoff = batch.
// It keeps a whole run of pages pinned, so that most batches can be flushed
// straight from them.
func (t *table) Batches() iter.Seq2[*slot.Batch, error] { return t.scanRuns(t.pool.RunLength()) }

// stockTable is in no wrapper, so its batches are sure to hold the rows of its Scan.
type stockTable struct{ *table }

func (t stockTable) ScanBatches() iter.Seq2[*slot.Batch, error] { return t.Batches() }

func (t *table) newSlot() *slot.Slot {
	row := slot.New(t.rel.Desc, t.st.Counters)
	row.SetDetoaster(t)
	return row
}

// scanRuns yields the visible tuples of so many pages at a time, which are then pinned
// but not locked. Pages added meanwhile hold nothing that the snapshot sees.
func (t *table) scanRuns(pages uint32) iter.Seq2[*slot.Batch, error] {
	return func(yield func(*slot.Batch, error) bool) {
		end := t.heap.Blocks()
		s := scanner{table: t, reader: t.pool.NewReader(t.heap, end), rows: slot.Batch{Desc: t.rel.Desc, Shape: slot.AsTuples}}
		defer s.reader.Wait()
		defer s.unpin()
		for first := uint32(0); first < end; first += pages {
			err := s.readRun(first, min(first+pages, end))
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

// scanner holds the visible tuples of some pages, and their pins.
type scanner struct {
	*table
	reader *bufmgr.Reader
	pinned []*bufmgr.Buffer
	rows   slot.Batch

	// Neighbours mostly come from one command, so the last verdict is kept.
	xmin, cid uint32
	verdict   bool
}

func (s *scanner) unpin() {
	for _, b := range s.pinned {
		b.Unpin()
	}
	s.pinned, s.rows = s.pinned[:0], s.rows.Slice(0, 0)
	s.rows.Detoaster = nil
}

func (s *scanner) readRun(first, end uint32) error {
	s.unpin()
	if err := s.st.Context.Err(); err != nil {
		return err
	}
	for block := first; block < end; block++ {
		b, err := s.reader.Pin(block)
		if err != nil {
			return err
		}
		s.pinned = append(s.pinned, b)
		if err := s.collect(b); err != nil {
			return err
		}
	}
	return nil
}

// collect is heap_prepare_pagescan: it judges all of a page's tuples under one
// lock, so that the caller can take its time over them with none.
func (s *scanner) collect(b *bufmgr.Buffer) error {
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
			return tam.Errorf(dataCorrupted, "corrupted line pointer %d in block %d of relation %q", n, b.Block(), s.heap.Place(b.Block()))
		}
		end := item.Offset() + item.Length()
		tuple := slot.Tuple(p[item.Offset():end:end])
		if header := tuple[:slot.TupleHeaderSize]; s.sawLike(header) || s.sees(header) {
			tuples[count], sizes[count] = tuple, int32(len(tuple))
			flags |= header.Infomask()
			count++
		}
	}
	s.rows.Tuples, s.rows.Sizes = tuples[:count], sizes[:count]
	if flags&slot.HasExternal != 0 {
		s.rows.Detoaster = s.table
	}
	return nil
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
