package tamtest

import (
	"errors"
	"sync"

	"github.com/tamsim/tamsim/slot"
	"github.com/tamsim/tamsim/tam"
	"github.com/tamsim/tamsim/tam/vfs"
)

var bufferRules = []rule{
	{"Drain passes every row, in order", onBuffer(func(b *subjectBuffer) { b.passes(span{0, many}) })},

	{"no slot is kept after its owner reuses it", onBuffer(func(b *subjectBuffer) {
		b.unkind = true
		b.passes(nth(0))
	})},

	// The slot moves on to another table, whose pointers look the same.
	{"a TOAST pointer still leads to its value after its slot has moved on", onBuffer(func(b *subjectBuffer) {
		const bodyColumn, pointerSize = 1, 16
		row, arena := slot.New(b.desc, nil), new(slot.Arena)
		rows := span{incompressible, incompressible + 2}
		for id := rows.from; id < rows.to; id++ {
			values := b.valuesOf(id)
			row.SetDetoaster(toastRelation(values[bodyColumn].Bytes()))
			values[bodyColumn] = slot.ToastDatum(make([]byte, pointerSize), slot.External)
			row.StoreHeap(slot.Form(arena, b.desc, values))
			_, err := b.Add(row)
			must("Add", err)
		}
		row.SetDetoaster(nil)
		b.expect(rows)
	})},

	{"Drain leaves the buffer empty", onBuffer(func(b *subjectBuffer) {
		for _, rows := range []span{nth(0), {0, 1}, {0, 3 * some}, nth(1)} {
			b.passes(rows)
		}
	})},

	{"Drain stops at the first error and returns it", onBuffer(func(b *subjectBuffer) {
		b.add(span{0, 5 * some})
		calls := 0
		err := b.Drain(func([]*slot.Slot) error { calls++; return errRefused })
		if !errors.Is(err, errRefused) || calls != 1 {
			failf("write failed, and Drain called it %d times and returned %v", calls, err)
		}
	})},

	// The flush at 16 MB, which bounds a statement's memory, relies on this.
	{"Add reports the memory that is held", onBuffer(func(b *subjectBuffer) {
		long := span{incompressible, incompressible + 1}
		if first := b.add(long); first < longBody/2 && b.openFiles() == 0 {
			failf("it claims to hold a row of over %d bytes in %d", longBody, first)
		}
		full := b.add(span{0, 5 * some})
		b.drain()
		if again := b.add(long); again > full {
			failf("it held at most %d bytes of %d rows, and %d with one row after Drain", full, 5*some+1, again)
		}
	})},

	{"Close closes every temporary file", onBuffer(func(b *subjectBuffer) {
		b.add(span{0, 5 * some})
		b.close()
		if open := b.openFiles(); open != 0 {
			failf("%d are left open", open)
		}
	})},

	{"AddBatch does what an Add for each row does", onBatchBuffer(func(b *subjectBuffer) {
		b.add(nth(0))
		b.addBatch(nth(1), slot.AsValues, false, func() {})
		b.expect(span{0, 2 * some})
	})},

	{"AddBatch copies the tuples that are not lent", onBatchBuffer(func(b *subjectBuffer) {
		b.addBatch(nth(0), slot.AsTuples, false, func() {})
		b.addBatch(nth(1), slot.AsTuples, true, func() { b.expect(span{0, 2 * some}) })
		b.passes(nth(2))
	})},

	{"DrainBatch does what Drain does", onBatchBuffer(func(b *subjectBuffer) {
		b.add(nth(0))
		b.addBatch(nth(1), slot.AsTuples, false, func() {})
		var drained []seen
		must("DrainBatch", b.Buffer.(tam.BatchBuffer).DrainBatch(func(desc *slot.Desc, tuples []slot.Tuple) error {
			row := slot.New(desc, nil)
			for _, tuple := range tuples {
				row.StoreHeap(tuple)
				drained = append(drained, b.see(row))
			}
			return nil
		}))
		expectInOrder("what was drained", drained, span{0, 2 * some})
		b.passes(nth(2))
	})},
}

// bufferEnv has PostgreSQL's least work_mem, which a few long rows exceed.
func (d *database) bufferEnv(st *tam.Statement) tam.BufferEnv {
	createTemp := func() (slot.SpillFile, error) { return d.engine.Temp.Create() }
	return tam.BufferEnv{Desc: d.desc, Settings: st.Settings, Counters: st.Counters, WorkMem: 64 << 10, CreateTemp: createTemp}
}

// subjectBuffer is a buffer under test.
type subjectBuffer struct {
	tam.Buffer
	source
	fs    *vfs.Mem
	close func() // only the first call counts
}

func onBuffer(check func(*subjectBuffer)) func(*database) {
	return func(d *database) {
		b := &subjectBuffer{Buffer: d.engine.Buffers[subject](d.bufferEnv(d.reader())), source: source{desc: d.desc}, fs: d.fs}
		b.close = sync.OnceFunc(func() { must("Close", b.Close()) })
		check(b)
		b.close()
	}
}

// onBatchBuffer returns a check that passes unless the buffer is a [tam.BatchBuffer].
func onBatchBuffer(check func(*subjectBuffer)) func(*database) {
	return onBuffer(func(b *subjectBuffer) {
		if _, ok := b.Buffer.(tam.BatchBuffer); ok {
			check(b)
		}
	})
}

func (b *subjectBuffer) openFiles() int {
	names, err := b.fs.List(dataDir + "/pgsql_tmp")
	must("listing the temporary files", err)
	return len(names)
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

func (b *subjectBuffer) expect(rows span) { expectInOrder("what was drained", b.drain(), rows) }

func (b *subjectBuffer) passes(rows span) {
	b.add(rows)
	b.expect(rows)
}

// addBatch adds the rows in one call, and wipes them after calling then.
func (b *subjectBuffer) addBatch(rows span, shape slot.Shape, lent bool, then func()) {
	b.lendBatch(rows, shape, func(batch *slot.Batch) {
		added, _, err := b.Buffer.(tam.BatchBuffer).AddBatch(batch, lent)
		must("AddBatch", err)
		if added != some {
			failf("AddBatch took %d of %d rows, which are far below MaxHeld", added, some)
		}
		then()
	})
}

// toastRelation holds one value.
type toastRelation []byte

func (t toastRelation) Detoast(_ slot.Datum, a *slot.Arena) (slot.Datum, error) {
	return slot.BytesDatum(a.Copy(t)), nil
}
