package tamtest

import (
	"errors"

	"github.com/tamsim/tamsim/slot"
	"github.com/tamsim/tamsim/tam"
)

// multiInsertRules hold for an AM without multi-insert too, through the fallback.
var multiInsertRules = []rule{
	{"multi-insert stores the rows that single inserts do", func(d *database) {
		for _, how := range batchings {
			r := d.newRelation()
			d.committed(func(st *tam.Statement) {
				r.load(st, how, span{})
				r.load(st, how, nth(0))
			})
			r.expect("after a load "+how.name, nth(0))
		}

		r := d.newRelation()
		d.committed(func(st *tam.Statement) { r.load(st, full, span{0, many}) })
		r.expect("after a load "+full.name, span{0, many})

		r = d.describe()
		r.options.Frozen = true
		d.committed(func(st *tam.Statement) {
			r.create(st)
			r.load(st, batching{"", tam.NewHeapBuffer, true, tam.MultiOptions{MaxRows: 1000, MaxBytes: 65535}}, span{0, many})
		})
		r.expect("after a large frozen load", span{0, many})
	}},

	{"the callback fires once a row, in order", func(d *database) {
		r := d.newRelation()
		for _, how := range batchings {
			var calls int64
			how.OnFlush = func(ordinal int64, _ *slot.Slot) error {
				if ordinal != calls {
					failf("%s, row %d has ordinal %d", how.name, calls, ordinal)
				}
				calls++
				return nil
			}
			expectInOrder(how.name+", the sequence of callbacks", r.load(d.begin().next(), how, nth(0)).called, nth(0))
		}
	}},

	{"the callback gets each row with its TID", func(d *database) {
		r, tx := d.newRelation(), d.begin()
		var given []seen
		for i, how := range batchings {
			given = append(given, r.load(tx.next(), how, nth(i)).called...)
		}
		from := nth(len(batchings)).from
		given = append(given, r.load(tx.next(), full, span{from, from + many}).called...)
		expectTIDs(given, r.scan(tx.next()))
	}},

	{"the callback's error ends the flush and is returned", func(d *database) {
		r := d.newRelation()
		for _, refused := range []int64{3, some - 3} { // one in a full batch, one in the last
			how := usual
			how.OnFlush = func(ordinal int64, _ *slot.Slot) error {
				if ordinal == refused {
					return errRefused
				}
				return nil
			}
			r.multiInsert(d.begin().next(), how, func(m *multiInsert) {
				var err error
				m.source.each(nth(0), func(row *slot.Slot) {
					if err == nil {
						err = m.Insert(row, row.Size())
					}
				})
				if err == nil {
					err = m.Flush()
				}
				m.Abort()
				if !errors.Is(err, errRefused) {
					failf("the callback failed for row %d, and the multi-insert returned %v", refused, err)
				}
				if extra := int64(len(m.called)) - refused - 1; extra > 0 {
					failf("the callback was called %d more times after it failed", extra)
				}
			})
		}
	}},

	{"Flush stores every row so far", func(d *database) {
		r, tx := d.newRelation(), d.begin()
		r.multiInsert(tx.next(), usual, func(m *multiInsert) {
			for i := range 2 {
				m.add(nth(i))
				must("Flush", m.Flush())
				must("a second Flush", m.Flush())
				sofar := span{0, nth(i).to}
				expectRows("after Flush, the sequence of callbacks", m.called, sofar)
				expectRows("after Flush, the table", r.scan(tx.next()), sofar)
			}
			must("End", m.End())
		})
	}},

	{"End flushes", func(d *database) {
		for _, rows := range []span{nth(0), {0, many + 1}} {
			r, tx := d.newRelation(), d.begin()
			m := r.multiInsert(tx.next(), usual, func(m *multiInsert) {
				m.add(rows)
				must("End", m.End())
			})
			expectRows("after End, the sequence of callbacks", m.called, rows)
			expectRows("after End, the table", r.scan(tx.next()), rows)
		}
	}},

	{"Abort discards the rows that are waiting", func(d *database) {
		r, tx, flushed := d.newRelation(), d.begin(), 0
		m := r.multiInsert(tx.next(), usual, func(m *multiInsert) {
			m.add(nth(0))
			flushed = len(m.called)
			m.Abort()
		})
		if len(m.called) > flushed {
			failf("Abort called back for %d rows", len(m.called)-flushed)
		}
		// The rows would die with the transaction anyway, so look from inside it.
		r.load(tx.next(), usual, nth(1))
		for _, row := range r.scan(tx.next()) {
			if flushed <= row.id && row.id < some {
				failf("row %d was waiting at Abort, and is in the table", row.id)
			}
		}
	}},

	{"InsertBatch does what an Insert for each row does", checkInsertBatch(slot.AsValues)},

	{"InsertBatch does the same with tuples", checkInsertBatch(slot.AsTuples)},

	// A multi-insert may ignore OnFlushBatch, but may not call it for some rows only.
	{"the batch callback, if it is called, gets each row in order with its TID", func(d *database) {
		for _, batchHandoff := range []bool{false, true} {
			r, tx := d.newRelation(), d.begin()
			var called []seen
			how := usual
			how.BatchHandoff = batchHandoff
			how.OnFlushBatch = func(first int64, rows []*slot.Slot) error {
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

var errRefused = errors.New("the kit refuses this row")

// checkInsertBatch returns the check for one shape, which passes without a BatchInserter.
// As the executor does, it gives tuples only to a Batcher or to an AM that asks for them.
func checkInsertBatch(shape slot.Shape) func(*database) {
	return func(d *database) {
		describer, describes := d.am.(tam.Describer)
		asks := describes && describer.Traits().Shape == shape
		r, tx, able := d.newRelation(), d.begin(), false
		how := usual
		how.BatchHandoff = true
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
