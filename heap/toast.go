package heap

import (
	"encoding/binary"
	"slices"

	"github.com/tamsim/tamsim/heap/page"
	"github.com/tamsim/tamsim/slot"
	"github.com/tamsim/tamsim/tam"
)

var le = binary.LittleEndian

const (
	// toastThreshold is the longest tuple of which four fit on a page. TOAST
	// shrinks a longer one until it is no longer than this.
	toastThreshold = 2032

	varlenaHeader = 4
	rawSizeField  = 4 // before pglz data
	// A value no longer than an aligned TOAST pointer has nothing to gain.
	minToastable = 24
)

func needsToast(tuple slot.Tuple) bool { return len(tuple) > toastThreshold }

// toaster shrinks the rows of one table.
type toaster struct {
	*table
	row        *slot.Slot
	values     []slot.Datum
	hopeless   []bool // by column: compression was tried, and did not pay
	compressor slot.Compressor
	scratch    attempt
	ahead      ahead
}

// attempt is a value, and what compression made of it.
type attempt struct {
	raw, packed []byte
	ok          bool
}

func (a *attempt) compress(c *slot.Compressor) {
	a.packed, a.ok = c.Compress(le.AppendUint32(a.packed[:0], uint32(len(a.raw))), a.raw)
}

func (t *table) readyToaster() *toaster {
	if t.toaster == nil {
		t.toaster = &toaster{table: t, row: t.newSlot(), hopeless: make([]bool, t.rel.Desc.Len())}
		t.toaster.compressor.Fast = t.st.Settings != nil && t.st.Settings.Text("tamsim.pglz_search") == "fast"
	}
	return t.toaster
}

// toastAll returns a batch's tuples as they can be stored, and leaves the caller's alone.
func (t *table) toastAll(tuples []slot.Tuple) (_ []slot.Tuple, err error) {
	if !slices.ContainsFunc(tuples, needsToast) {
		return tuples, nil
	}
	t.arena.Reset()
	t.shrunk = append(t.shrunk[:0], tuples...)
	if s := t.readyToaster(); s.compressor.Fast {
		s.compressAhead(tuples)
		defer clear(s.ahead.done)
	}
	for i := 0; i < len(tuples) && err == nil; i++ {
		if needsToast(tuples[i]) {
			t.shrunk[i], err = t.toast(tuples[i])
		}
	}
	return t.shrunk, err
}

// toast is heap_toast_insert_or_update. It always picks on the biggest value,
// prefers compressing to moving out of line, and stops as soon as it can.
func (t *table) toast(tuple slot.Tuple) (slot.Tuple, error) {
	s := t.readyToaster()
	if err := s.takeApart(tuple); err != nil {
		return nil, err
	}
	for _, r := range rounds {
		if err := s.run(r, toastThreshold-tuple.Hoff()); err != nil {
			return nil, err
		}
	}
	tuple = slot.Form(&t.arena, t.rel.Desc, s.values)
	t.st.Counters.TuplesFormed++
	t.st.Counters.BytesCopied += int64(len(tuple))
	return tuple, nil
}

func (s *toaster) takeApart(tuple slot.Tuple) error {
	s.row.StoreHeap(tuple)
	values, err := s.row.Stored()
	s.values = append(s.values[:0], values...)
	clear(s.hopeless)
	return err
}

// round is one way to shrink a row, repeated while the row is over a limit.
type round struct {
	main     bool // on columns of storage MAIN, which is numeric's, or on the rest
	compress bool // or else move out of line
	limit    int
}

var rounds = [...]round{
	{compress: true, limit: toastThreshold},
	{limit: toastThreshold},
	{main: true, compress: true, limit: toastThreshold},
	{main: true, limit: page.MaxTupleSize},
}

// run plays a round. Room is what the threshold leaves for a row's data.
func (s *toaster) run(r round, room int) (err error) {
	for err == nil && slot.FormedSize(s.rel.Desc, s.values) > r.limit {
		i := s.biggest(r)
		if i < 0 {
			break
		}
		if r.compress {
			s.compress(i)
		}
		// A value that is too long by itself will have to go anyway. Moving it
		// now may spare the others their compression.
		if !r.compress || !r.main && storedSize(s.values[i]) > room {
			s.report(i, pointerSize, (len(s.values[i].Bytes())+chunkSize-1)/chunkSize)
			s.values[i], err = s.moveOutOfLine(s.values[i])
		}
	}
	return err
}

// biggest returns the column that a round should work on next, or -1.
func (s *toaster) biggest(r round) int {
	column, size := -1, minToastable
	for i, v := range s.values {
		typ := s.rel.Desc.Column(i).Type
		switch {
		case typ.Len() > 0 || v.IsNull() || v.Toast() == slot.External || (typ.Base() == slot.Numeric) != r.main:
		case r.compress && (s.hopeless[i] || v.Toast() == slot.Compressed):
		case storedSize(v) > size:
			column, size = i, storedSize(v)
		}
	}
	return column
}

// storedSize returns the length of an inline varlena, with its header.
func storedSize(v slot.Datum) int {
	const maxShort = 126
	n := len(v.Bytes())
	if v.Toast() == slot.Plain && n <= maxShort {
		return 1 + n
	}
	return varlenaHeader + n
}

// compress replaces a value if that saves more than padding could take back.
func (s *toaster) compress(i int) {
	raw := s.values[i].Bytes()
	a := s.ahead.done[&raw[0]]
	if a == nil {
		a, s.scratch.raw = &s.scratch, raw
		a.compress(&s.compressor)
	}
	s.hopeless[i] = !a.ok || varlenaHeader+len(a.packed) >= len(raw)-2
	if !s.hopeless[i] {
		s.report(i, len(a.packed), 0)
		s.values[i] = slot.ToastDatum(s.arena.Copy(a.packed), slot.Compressed)
	}
}

// report tells the observer that a value is about to shrink.
func (s *toaster) report(i, to, chunks int) {
	if observer := s.st.Observer; observer != nil {
		observer(tam.Toasted{
			Table: s.rel.Name, Column: s.rel.Desc.Column(i).Name, File: uint32(toastFile(s.rel.File)),
			From: len(s.values[i].Bytes()), To: to, Chunks: chunks,
		})
	}
}
