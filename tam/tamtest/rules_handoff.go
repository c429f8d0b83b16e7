package tamtest

import (
	"github.com/tamsim/tamsim/slot"
	"github.com/tamsim/tamsim/tam"
)

// handoffRules are for the interfaces that pass many rows in a call. Each passes if the
// subject lacks its own.
var handoffRules = []rule[*database]{
	{"InsertBatch does what an Insert for each row does", checkInsertBatch(slot.AsValues)},

	{"InsertBatch does the same with tuples", checkInsertBatch(slot.AsTuples)},

	// A multi-insert may ignore OnFlushBatch, but may not call it for some rows only.
	{"the batch callback, if it is called, gets each row in order with its TID", func(d *database) {
		for _, batchHandoff := range []bool{false, true} {
			r, tx := d.newRelation(), d.begin()
			var called []seen
			how := usual
			how.batchHandoff = batchHandoff
			how.onBatch = func(first int64, rows []*slot.Slot) error {
				if first != int64(len(called)) {
					failf("the batch that starts with row %d has ordinal %d", len(called), first)
				}
				for _, row := range rows {
					called = append(called, r.source.see(row))
				}
				return nil
			}
			r.load(tx.next(), how, nth(0))
			if len(called) > 0 {
				expectInOrder("the sequence of batches", called, nth(0))
				expectTIDs(called, r.scan(tx.next()))
			}
		}
	}},
}

// batchBufferRules pass if the buffer is no [tam.BatchBuffer].
var batchBufferRules = []rule[*subjectBuffer]{
	{"AddBatch does what an Add for each row does", func(b *subjectBuffer) {
		if _, ok := b.Buffer.(tam.BatchBuffer); ok {
			b.add(nth(0))
			b.addBatch(nth(1), slot.AsValues, false, func() {})
			expectInOrder("what was drained", b.drain(), span{0, 2 * some})
		}
	}},

	{"AddBatch copies the tuples that are not lent", func(b *subjectBuffer) {
		if _, ok := b.Buffer.(tam.BatchBuffer); ok {
			b.addBatch(nth(0), slot.AsTuples, false, func() {})
			b.addBatch(nth(1), slot.AsTuples, true, func() { expectInOrder("what was drained", b.drain(), span{0, 2 * some}) })
			b.passes(nth(2))
		}
	}},

	{"DrainBatch does what Drain does", func(b *subjectBuffer) {
		buffer, ok := b.Buffer.(tam.BatchBuffer)
		if !ok {
			return
		}
		b.add(nth(0))
		b.addBatch(nth(1), slot.AsTuples, false, func() {})
		var drained []seen
		must("DrainBatch", buffer.DrainBatch(func(desc *slot.Desc, tuples []slot.Tuple) error {
			row := slot.New(desc, nil)
			for _, tuple := range tuples {
				row.StoreHeap(tuple)
				drained = append(drained, b.see(row))
			}
			return nil
		}))
		expectInOrder("what was drained", drained, span{0, 2 * some})
		b.passes(nth(2))
	}},
}

// lendBatch lends f the rows in the given shape, and then wipes them.
func (s *source) lendBatch(rows span, shape slot.Shape, f func(*slot.Batch)) {
	batch, arena := &slot.Batch{Desc: s.desc, Shape: shape}, new(slot.Arena)
	for id := rows.from; id < rows.to; id++ {
		values := s.valuesOf(id, arena)
		batch.Sizes = append(batch.Sizes, int32(slot.FormedSize(s.desc, values)))
		if shape == slot.AsTuples {
			batch.Tuples = append(batch.Tuples, slot.Form(arena, s.desc, values))
		} else {
			batch.Values = append(batch.Values, values...)
		}
	}
	f(batch)
	for _, v := range batch.Values {
		clear(v.Bytes())
	}
	for _, tuple := range batch.Tuples {
		clear(tuple)
	}
	clear(batch.Values)
}

// checkInsertBatch returns the check for one shape. As the executor does, it gives
// tuples only to a Batcher or to an AM that asks for them.
func checkInsertBatch(shape slot.Shape) func(*database) {
	return func(d *database) {
		describer, describes := d.am.(tam.Describer)
		asks := describes && describer.Traits().Shape == shape
		r, tx, able := d.newRelation(), d.begin(), false
		how := usual
		how.batchHandoff = true
		m := r.multiInsert(tx.next(), how, func(m *multiInsert) {
			inserter, takesBatches := m.MultiInsert.(tam.BatchInserter)
			_, takesEither := m.MultiInsert.(tam.Batcher)
			able = takesBatches && (shape == slot.AsValues || takesEither || asks)
			m.add(nth(0))
			for i := 1; i <= 2 && able; i++ {
				r.source.lendBatch(nth(i), shape, func(batch *slot.Batch) { must("InsertBatch", inserter.InsertBatch(batch)) })
			}
			m.finish()
		})
		if all := (span{0, 3 * some}); able {
			expectInOrder("the sequence of callbacks", m.called, all)
			rows := r.scan(tx.next())
			expectRows("the table", rows, all)
			expectTIDs(m.called, rows)
		}
	}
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
