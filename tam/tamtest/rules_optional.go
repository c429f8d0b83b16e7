package tamtest

import (
	"bytes"
	"fmt"
	"path/filepath"

	"github.com/tamsim/tamsim/tam"
)

// optionalRules are for an AM's optional interfaces. Each passes if the AM lacks its own.
var optionalRules = []rule{
	{"a Durable AM keeps its rows when it is reopened", onDurable(func(d *database) {
		r, empty := d.newRelation(), d.newRelation()
		r.commit(nth(0))
		before := r.scan(d.reader())
		d.restart(d.fs)
		empty.expect("reopened with no rows")
		r.commit(nth(1))
		after := r.scan(d.reader())
		expectRows("after reopening, the table", after, nth(0), nth(1))
		expectTIDs(before, after)
	})},

	// Two crashes in a row without a checkpoint make the second recovery repeat the
	// first. The third comes after a checkpoint, when pages can be torn.
	{"a Durable AM keeps committed rows, and no others, through a crash", onDurable(func(d *database) {
		r, empty, dropped := d.newRelation(), d.newRelation(), d.newRelation()
		dropped.commit(nth(0))
		must("Drop", d.am.Drop(dropped.File))
		committed := []span{{10 * some, 10*some + many}}
		r.commit(committed[0])
		special := d.writeInOtherWays()

		for i, unsynced := range []int{0, 100, 50} {
			if unsynced == 50 {
				d.checkpoint()
			}
			doomed := d.begin()
			r.fill(doomed.next(), nth(3*i))
			r.commit(nth(3*i + 1))
			committed = append(committed, nth(3*i+1))
			before := r.scan(d.reader())
			r.fill(doomed.next(), nth(3*i+2))

			d.crash(unsynced)
			must("Drop, repeated by recovery,", d.am.Drop(dropped.File))
			when := fmt.Sprintf("after a crash that kept %d%% of unsynced data", unsynced)
			after := r.scan(d.reader())
			expectRows(when+", the table", after, committed...)
			expectTIDs(before, after)
			empty.expect(when)
			special.expect(when+" and a frozen, fused load", nth(0), nth(1))
			r.check()
		}
	})},

	{"a Checker finds nothing in a sound table", func(d *database) {
		r, tx := d.newRelation(), d.begin()
		r.check()
		r.commit(nth(0))
		r.fill(tx.next(), nth(1))
		tx.abort()
		r.check()
	}},

	{"a Sizer's answer grows with the table", onAM(func(d *database, am tam.Sizer) {
		r := d.newRelation()
		before, err := am.Size(r.Relation)
		must("Size", err)
		r.commit(nth(0))
		after, err := am.Size(r.Relation)
		must("Size", err)
		if before < 0 || after <= before {
			failf("the size is %d when empty and %d with %d rows", before, after, some)
		}
	})},

	{"a Locator names a file that exists", onAM(func(d *database, am tam.Locator) {
		r := d.newRelation()
		r.commit(nth(0))
		d.checkpoint()
		_, err := d.fs.Size(filepath.Join(dataDir, am.Path(r.Relation)))
		must("looking for the file", err)
	})},

	{"an Exporter writes whole pages", onAM(func(d *database, am tam.Exporter) {
		const pageSize = 8192
		r := d.newRelation()
		r.commit(span{10, 40}) // rows with no long value, which an export may refuse
		var file bytes.Buffer
		must("Export", am.Export(d.reader(), r.Relation, &file))
		if file.Len() == 0 || file.Len()%pageSize != 0 {
			failf("the file has %d bytes", file.Len())
		}
	})},
}

// writeInOtherWays does to a new table what has records of its own, or other code to
// write them: a frozen load and a fused fill, a lock on each row, and inserts after those.
func (d *database) writeInOtherWays() *relation {
	r, loaded := d.describe(), []seen{}
	r.options = tam.InsertOptions{Frozen: true, FusedFill: true, WriteBehind: true}
	d.committed(func(st *tam.Statement) {
		r.create(st)
		loaded = r.load(st, usual, nth(0)).called
	})
	r.options.Frozen = false
	d.committed(func(st *tam.Statement) {
		r.with(st, func(t tam.Table) {
			if locker, ok := t.(tam.Locker); ok {
				for _, row := range loaded {
					must("LockKeyShare", locker.LockKeyShare(row.tid))
				}
			}
		})
		r.fill(st, nth(1))
	})
	return r
}

// onAM returns a check that passes unless the AM has the interface.
func onAM[Optional any](check func(*database, Optional)) func(*database) {
	return func(d *database) {
		if am, ok := d.am.(Optional); ok {
			check(d, am)
		}
	}
}

func onDurable(check func(*database)) func(*database) {
	return onAM(func(d *database, am tam.Durable) {
		if am.Durable() {
			check(d)
		}
	})
}

func (r *relation) check() {
	if am, ok := r.d.am.(tam.Checker); ok {
		var findings []string
		must("Check", am.Check(r.d.reader(), r.Relation, func(finding string) { findings = append(findings, finding) }))
		if len(findings) > 0 {
			failf("Check reported %q", findings[0])
		}
	}
}
