package tamtest

import (
	"bytes"
	"fmt"
	"path/filepath"

	"github.com/tamsim/tamsim/tam"
)

// The rules for an AM's optional interfaces. Each passes if the AM lacks its own.

func (d *database) durable() bool {
	am, ok := d.am.(tam.Durable)
	return ok && am.Durable()
}

func checkReopen(d *database) {
	if !d.durable() {
		return
	}
	r, empty := d.newRelation(), d.newRelation()
	r.commit(nth(0))
	before := r.scan(d.reader())
	d.reopen()
	empty.expect("reopened with no rows")
	r.commit(nth(1))
	after := r.scan(d.reader())
	expectRows("after reopening, the table", after, nth(0), nth(1))
	expectTIDs(before, after)
}

// checkCrash crashes twice in a row without a checkpoint, so that the second
// recovery repeats the first, and then once after one, when pages can be torn.
func checkCrash(d *database) {
	if !d.durable() {
		return
	}
	r, empty, dropped := d.newRelation(), d.newRelation(), d.newRelation()
	dropped.commit(nth(0))
	must("Drop", d.am.Drop(dropped.File))
	committed := []span{{10 * some, 10*some + many}}
	r.commit(committed[0])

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
		r.check()
	}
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

func checkChecker(d *database) {
	r, tx := d.newRelation(), d.begin()
	r.check()
	r.commit(nth(0))
	r.fill(tx.next(), nth(1))
	tx.end(tam.Aborted)
	r.check()
}

func checkSizer(d *database) {
	am, ok := d.am.(tam.Sizer)
	if !ok {
		return
	}
	r := d.newRelation()
	before, err := am.Size(r.Relation)
	must("Size", err)
	r.commit(nth(0))
	after, err := am.Size(r.Relation)
	must("Size", err)
	if before < 0 || after <= before {
		failf("the size is %d when empty and %d with %d rows", before, after, some)
	}
}

func checkLocator(d *database) {
	am, ok := d.am.(tam.Locator)
	if !ok {
		return
	}
	r := d.newRelation()
	r.commit(nth(0))
	d.checkpoint()
	_, err := d.fs.Size(filepath.Join(dataDir, am.Path(r.Relation)))
	must("looking for the file", err)
}

func checkExporter(d *database) {
	am, ok := d.am.(tam.Exporter)
	if !ok {
		return
	}
	const pageSize = 8192
	r := d.newRelation()
	r.commit(span{10, 40}) // rows with no long value, which an export may refuse
	var file bytes.Buffer
	must("Export", am.Export(d.reader(), r.Relation, &file))
	if file.Len() == 0 || file.Len()%pageSize != 0 {
		failf("the file has %d bytes", file.Len())
	}
}
