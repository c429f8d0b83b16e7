package tamtest

import (
	"errors"

	"github.com/tamsim/tamsim/slot"
	"github.com/tamsim/tamsim/tam"
)

// multiInsertRules hold for an AM without multi-insert too, through the fallback.
var multiInsertRules = []rule[*database]{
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
			r.load(st, batching{newBuffer: tam.NewHeapBuffer, maxRows: 1000, maxBytes: 65535, bulk: true}, span{0, many})
		})
		r.expect("after a large frozen load", span{0, many})
	}},

	{"the callback fires once a row, in order", func(d *database) {
		r := d.newRelation()
		for _, how := range batchings {
			m := r.load(d.begin().next(), how, nth(0))
			expectInOrder(how.name+", the sequence of callbacks", m.called, nth(0))
			for i, ordinal := range m.ordinals {
				if ordinal != int64(i) {
					failf("%s, row %d has ordinal %d", how.name, i, ordinal)
				}
			}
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
			r.multiInsert(d.begin().next(), usual, func(m *multiInsert) {
				m.onFlush = func(ordinal int64) error {
					if ordinal == refused {
						return errRefused
					}
					return nil
				}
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
}

var errRefused = errors.New("the kit refuses this row")
