package tamtest

import (
	"errors"

	"github.com/tamsim/tamsim/slot"
	"github.com/tamsim/tamsim/tam"
	"github.com/tamsim/tamsim/tam/vfs"
)

// plainBufferRules are for every buffer.
var plainBufferRules = []rule[*subjectBuffer]{
	{"Drain passes every row, in order", func(b *subjectBuffer) { b.passes(span{0, many}) }},

	{"no slot is kept after its owner reuses it", func(b *subjectBuffer) {
		b.unkind = true
		b.passes(nth(0))
	}},

	// The slot moves on to another table, whose pointers look the same.
	{"a TOAST pointer still leads to its value after its slot has moved on", func(b *subjectBuffer) {
		const bodyColumn, pointerSize = 1, 16
		row, arena := slot.New(b.desc, nil), new(slot.Arena)
		rows := span{incompressible, incompressible + 2}
		for id := rows.from; id < rows.to; id++ {
			values := b.valuesOf(id, arena)
			row.SetDetoaster(toastRelation(values[bodyColumn].Bytes()))
			values[bodyColumn] = slot.ToastDatum(make([]byte, pointerSize), slot.External)
			row.StoreHeap(slot.Form(arena, b.desc, values))
			_, err := b.Add(row)
			must("Add", err)
		}
		row.SetDetoaster(nil)
		expectInOrder("what was drained", b.drain(), rows)
	}},

	{"Drain leaves the buffer empty", func(b *subjectBuffer) {
		for _, rows := range []span{nth(0), {0, 1}, {0, 3 * some}, nth(1)} {
			b.passes(rows)
		}
	}},

	{"Drain stops at the first error and returns it", func(b *subjectBuffer) {
		b.add(span{0, 5 * some})
		calls := 0
		err := b.Drain(func([]*slot.Slot) error { calls++; return errRefused })
		if !errors.Is(err, errRefused) || calls != 1 {
			failf("write failed, and Drain called it %d times and returned %v", calls, err)
		}
	}},

	// The flush at 16 MB, which bounds a statement's memory, relies on this.
	{"Add reports the memory that is held", func(b *subjectBuffer) {
		long := span{incompressible, incompressible + 1}
		if first := b.add(long); first < longBody/2 && b.files.open == 0 {
			failf("it claims to hold a row of over %d bytes in %d", longBody, first)
		}
		full := b.add(span{0, 5 * some})
		b.drain()
		if again := b.add(long); again > full {
			failf("it held at most %d bytes of %d rows, and %d with one row after Drain", full, 5*some+1, again)
		}
	}},

	{"Close closes every temporary file", func(b *subjectBuffer) {
		b.add(span{0, 5 * some})
		b.close()
		if b.files.open != 0 {
			failf("%d are left open", b.files.open)
		}
	}},
}

// tempFiles makes a buffer's temporary files, and counts those that are open.
type tempFiles struct{ open int }

type tempFile struct {
	vfs.File
	of *tempFiles
}

func (t *tempFiles) create() (slot.SpillFile, error) {
	file, err := vfs.NewMem().OpenReadWrite("temp")
	t.open++
	return tempFile{file, t}, err
}

func (f tempFile) Close() error {
	f.of.open--
	return f.File.Close()
}

// bufferEnv has PostgreSQL's least work_mem, which a few long rows exceed.
func (k kit) bufferEnv(c *tam.Counters, files *tempFiles) tam.BufferEnv {
	return tam.BufferEnv{Desc: k.desc, Settings: k.settings, Counters: c, WorkMem: 64 << 10, CreateTemp: files.create}
}

// subjectBuffer is a buffer under test.
type subjectBuffer struct {
	tam.Buffer
	files tempFiles
	source
	closed bool
}

func (b *subjectBuffer) close() {
	if !b.closed {
		b.closed = true
		must("Close", b.Close())
	}
}

// add adds the rows, and returns the most memory that was held.
func (b *subjectBuffer) add(rows span) (most int) {
	b.each(rows, func(row *slot.Slot) {
		held, err := b.Add(row)
		must("Add", err)
		most = max(most, held)
	})
	return most
}

func (b *subjectBuffer) drain() (drained []seen) {
	must("Drain", b.Drain(func(rows []*slot.Slot) error {
		if len(rows) == 0 {
			failf("write was called with no rows")
		}
		for _, row := range rows {
			drained = append(drained, b.see(row))
		}
		return nil
	}))
	return drained
}

func (b *subjectBuffer) passes(rows span) {
	b.add(rows)
	expectInOrder("what was drained", b.drain(), rows)
}

// toastRelation holds one value.
type toastRelation []byte

func (t toastRelation) Detoast(_ slot.Datum, a *slot.Arena) (slot.Datum, error) {
	return slot.BytesDatum(a.Copy(t)), nil
}
