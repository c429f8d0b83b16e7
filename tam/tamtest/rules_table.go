package tamtest

import (
	"errors"
	"sync"

	"github.com/tamsim/tamsim/slot"
	"github.com/tamsim/tamsim/tam"
)

// tableRules are for every AM.
var tableRules = []rule{
	{"a scan returns the rows that were inserted", func(d *database) {
		for _, unlogged := range []bool{false, true} {
			r := d.describe()
			r.Unlogged = unlogged
			d.committed(r.create)
			r.expect("before any insert")
			d.committed(func(st *tam.Statement) { r.insert(st, nth(0)) })
			r.expect("after single inserts", nth(0))
		}
	}},

	{"Insert gives each row its own TID, the one that a scan reports", func(d *database) {
		r, tx := d.newRelation(), d.begin()
		given := append(r.insert(tx.next(), nth(0)), r.insert(tx.next(), nth(1))...)
		expectTIDs(given, r.scan(tx.next()))
	}},

	{"no slot is kept after its owner reuses it", func(d *database) {
		r := d.newRelation()
		r.source.unkind = true
		r.commit(nth(0))
		r.expect("after the slot was reused", nth(0))
	}},

	// Go panics if an iterator goes on.
	{"a scan stops when its caller does", func(d *database) {
		r := d.newRelation()
		r.commit(nth(0))
		r.with(d.reader(), func(t tam.Table) {
			for _, err := range t.Scan() {
				must("Scan", err)
				break
			}
		})
		// A scan that kept a pin or a lock would be in the way of these.
		r.commit(nth(1))
		must("Drop", d.am.Drop(r.File))
	}},

	{"a statement sees only what its snapshot allows", func(d *database) {
		r, tx := d.newRelation(), d.begin()
		first := tx.next()
		r.fill(first, nth(0))
		expectRows("the inserting command's own scan", r.scan(first))
		expectRows("the next command's scan", r.scan(tx.next()), nth(0))
		r.expect("to others before the commit")
		early := d.reader()
		tx.commit()
		r.expect("after the commit", nth(0))
		expectRows("a scan whose snapshot is older than the commit", r.scan(early))

		tx = d.begin()
		r.fill(tx.next(), nth(1))
		tx.abort()
		r.commit(nth(2))
		r.expect("after a rollback", nth(0), nth(2))
	}},

	{"INSERT…SELECT from the target does not see its own rows", func(d *database) {
		r, tx := d.newRelation(), d.begin()
		r.fill(tx.next(), nth(0))
		st := tx.next()
		expectRows("the scan of the target", insertSelect(st, r, r).called, nth(0))
		expectRows("a second scan by the same command", r.scan(st), nth(0))

		st, count := tx.next(), 0
		r.with(st, func(t tam.Table) {
			r.each(st, func(row *slot.Slot) { count++; must("Insert", t.Insert(row)) })
		})
		if total := len(r.scan(tx.next())); count != 2*some || total != 4*some {
			failf("single inserts from a table of %d rows into itself read %d and left %d", 2*some, count, total)
		}
	}},

	{"Drop removes one table, and can be repeated", func(d *database) {
		dropped, kept := d.newRelation(), d.newRelation()
		dropped.commit(nth(0))
		kept.commit(nth(1))
		d.committed(func(st *tam.Statement) { insertSelect(st, kept, dropped) })
		must("Drop", d.am.Drop(dropped.File))
		must("a second Drop", d.am.Drop(dropped.File))
		must("Drop of a table that was never made", d.am.Drop(d.describe().File))
		kept.expect("after another was dropped", nth(0), nth(1))

		// Recovery does this to an unlogged table.
		d.committed(dropped.create)
		dropped.expect("dropped and created again")
	}},

	{"sessions can insert and scan at once", checkParallel},
}

// insertSelect passes the scan's own slots to a multi-insert.
func insertSelect(st *tam.Statement, into, from *relation) *multiInsert {
	return into.multiInsert(st, usual, func(m *multiInsert) {
		from.each(st, m.insert)
		m.finish()
	})
}

// checkInterleaving has a whole transaction happen in the middle of another's
// statement. Unlike goroutines, it does so every time.
func checkInterleaving(d *database) {
	r, tx := d.newRelation(), d.begin()
	r.multiInsert(tx.next(), usual, func(m *multiInsert) {
		m.add(nth(0))
		r.commit(nth(1))
		m.add(nth(2))
		m.finish()
	})
	r.expect("with one of two overlapping transactions committed", nth(1))
	tx.commit()
	r.expect("with both committed", span{0, 3 * some})
}

func checkParallel(d *database) {
	const sessions, rounds = 4, 2
	checkInterleaving(d)
	r := d.newRelation()
	failures := make([]error, sessions)
	var running sync.WaitGroup
	for i := range sessions {
		own := *r
		running.Go(func() {
			failures[i] = attempt(func() {
				for round := range rounds {
					own.commit(nth(i*rounds + round))
					if n := len(own.scan(d.reader())); n%some != 0 {
						failf("a scan saw %d rows, of transactions of %d each", n, some)
					}
				}
			})
		})
	}
	running.Wait()
	must("a session", errors.Join(failures...))
	rows := r.scan(d.reader())
	expectRows("in the end, the table", rows, span{0, sessions * rounds * some})
	expectTIDs(rows, rows)
}
