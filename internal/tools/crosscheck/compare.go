package crosscheck

import (
	"cmp"
	"fmt"
	"iter"
	"slices"

	"github.com/tamsim/tamsim/heap/page"
	"github.com/tamsim/tamsim/internal/btree"
	"github.com/tamsim/tamsim/internal/engine/sequence"
	"github.com/tamsim/tamsim/slot"
)

// The server's catalog says what there is to compare.
const (
	partsQuery = `SELECT relname FROM pg_index JOIN pg_class c ON c.oid = indexrelid WHERE indrelid = %[1]s::regclass AND relkind = 'i'
		UNION ALL SELECT relname FROM pg_depend JOIN pg_class c ON c.oid = objid
		WHERE classid = 'pg_class'::regclass AND relkind = 'S' AND refobjid = %[1]s::regclass ORDER BY 1`
	looseSequencesQuery = `SELECT relname FROM pg_class c WHERE relkind = 'S' AND relnamespace = 'public'::regnamespace
		AND NOT EXISTS (SELECT FROM pg_depend WHERE objid = c.oid AND deptype IN ('a', 'i')) ORDER BY 1`
	leavesQuery = `SELECT relname FROM pg_partition_tree(%s) JOIN pg_class ON oid = relid WHERE isleaf`
)

// names returns the answer to one of those queries.
func (t *twins) names(query string) (names []string) {
	result := t.conn.ExecParams(t.ctx, query, nil, nil, nil, nil).Read()
	t.theirs.ok(result.Err)
	for _, row := range result.Rows {
		names = append(names, string(row[0]))
	}
	return names
}

// compareAll compares the tables that store rows, then the partitioned ones, and then
// each sequence that no table owns, as a table of one row.
func (t *twins) compareAll() (tables []Table, err error) {
	compare := func(name string, desc *slot.Desc, partitioned bool) {
		c := comparison{Table{Name: name, Partitioned: partitioned}, desc, &t.ours, &t.theirs}
		c.compareParts(t.names(fmt.Sprintf(partsQuery, regclass(name))))
		if partitioned {
			c.compareOrder(t.names(fmt.Sprintf(leavesQuery, regclass(name))), tables)
		} else {
			c.compareStorage(t.ours.path(name), t.theirs.path(name))
			c.compareWAL(t.ours.records(name, c.comparable()...), t.theirs.records(name, c.comparable()...))
		}
		// Rows come last: the server may rewrite a page once it has read it.
		c.Rows = inStep(&c, "rows", t.ours.rows(name), t.theirs.rows(name), compareRows)
		if failure := t.err(); err == nil && failure != nil {
			err = fmt.Errorf("comparing table %q: %w", name, failure)
		}
		tables = append(tables, c.Table)
	}
	for _, partitioned := range []bool{false, true} {
		for _, info := range t.db.Tables() {
			if info.Partitioned == partitioned {
				compare(info.Name, info.Desc, partitioned)
			}
		}
	}
	for _, name := range t.names(looseSequencesQuery) {
		compare(name, sequence.Desc, false)
	}
	return tables, cmp.Or(err, t.err())
}

// comparison is a Table in the making.
type comparison struct {
	Table
	desc         *slot.Desc
	ours, theirs *cluster
}

// compareStorage compares the forks of the table, given its first file on each side.
func (c *comparison) compareStorage(ours, theirs string) {
	for _, f := range forks {
		c.Pages += c.compareFork(f.name, f, ours, theirs)
	}
}

func (c *comparison) compareFork(name string, f fork, ours, theirs string) (equal int) {
	return inStep(c, name+" pages", c.ours.pages(ours, f), c.theirs.pages(theirs, f), func(block int, a, b *page.Page) *Difference {
		return within(fmt.Sprintf("%s block %d", name, block), c.comparePages(f, uint32(block), a, b))
	})
}

// compareWAL compares the records of the table and its parts, whose order matters.
func (c *comparison) compareWAL(ours, theirs iter.Seq[record]) {
	c.Records += inStep(c, "WAL records", only(ours, record.hasPlace), only(theirs, record.hasPlace), c.compareRecords)
}

// compareParts compares the pages of the table's indexes and sequences, and those
// of their records that have no place among the table's.
func (c *comparison) compareParts(names []string) {
	clears := func(r record) bool { return r.Rmgr == btree.Rmgr && btree.KindOf(r.Record) == btree.Delete }
	placeless := func(r record) bool { return !r.hasPlace() }
	for _, name := range names {
		part, ours, theirs := Part{Name: name}, c.ours.records("", name), c.theirs.records("", name)
		if !isEmpty(only(ours, clears)) || !isEmpty(only(theirs, clears)) {
			part.Skipped = "entries of aborted rows were cleared"
		} else {
			part.Pages = c.compareFork(name, partFork, c.ours.path(name), c.theirs.path(name))
			c.Records += inStep(c, "WAL records of "+name, only(ours, placeless), only(theirs, placeless), c.compareRecords)
		}
		c.Parts = append(c.Parts, part)
	}
}

// comparable returns the names of the parts that are not skipped.
func (t Table) comparable() (names []string) {
	for _, part := range t.Parts {
		if part.Skipped == "" {
			names = append(names, part.Name)
		}
	}
	return names
}

// compareOrder compares what a table's partitions, which have been compared, cannot
// show one by one: the order of their records.
func (c *comparison) compareOrder(leaves []string, compared []Table) {
	parts := c.comparable()
	for _, table := range compared {
		if slices.Contains(leaves, table.Name) {
			parts = slices.Concat(parts, []string{table.Name}, table.comparable())
		}
	}
	ours, theirs := only(c.ours.records("", parts...), record.hasPlace), only(c.theirs.records("", parts...), record.hasPlace)
	c.Records += inStep(c, "WAL records", ours, theirs, func(n int, a, b record) *Difference {
		return differ(fmt.Sprintf("WAL record %d over all partitions", n+1), a.place(), b.place())
	})
}

// only yields the records that pass a test.
func only(records iter.Seq[record], test func(record) bool) iter.Seq[record] {
	return func(yield func(record) bool) { records(func(r record) bool { return !test(r) || yield(r) }) }
}

func isEmpty(records iter.Seq[record]) bool {
	for range records {
		return false
	}
	return true
}

// inStep walks two sequences together, notes their first difference, and returns
// how many elements came before it.
func inStep[T any](c *comparison, what string, ours, theirs iter.Seq[T], compare func(int, T, T) *Difference) (n int) {
	nextOfOurs, stopOurs := iter.Pull(ours)
	defer stopOurs()
	nextOfTheirs, stopTheirs := iter.Pull(theirs)
	defer stopTheirs()
	for ; ; n++ {
		a, weHave := nextOfOurs()
		b, theyHave := nextOfTheirs()
		var d *Difference
		switch {
		case weHave && theyHave:
			d = compare(n, a, b)
		case weHave:
			d = &Difference{"number of " + what, fmt.Sprint("more than ", n), fmt.Sprint(n)}
		case theyHave:
			d = &Difference{"number of " + what, fmt.Sprint(n), fmt.Sprint("more than ", n)}
		default:
			return n
		}
		if d != nil {
			c.Differences = append(c.Differences, *d)
			return n
		}
	}
}

// within puts a wider place before that of d, which may be nil.
func within(place string, d *Difference) *Difference {
	if d != nil {
		d.Where = place + ", " + d.Where
	}
	return d
}

// differ returns nil if a field is the same on both sides.
func differ[T comparable](field string, ours, theirs T) *Difference {
	if ours == theirs {
		return nil
	}
	return &Difference{field, fmt.Sprint(ours), fmt.Sprint(theirs)}
}

// mismatch returns the first offset at which a and b differ.
func mismatch[S ~string | ~[]byte](a, b S) (at int) {
	for at < min(len(a), len(b)) && a[at] == b[at] {
		at++
	}
	return at
}

func compareRows(n int, ours, theirs string) *Difference {
	if ours == theirs {
		return nil
	}
	at := mismatch(ours, theirs)
	from := max(at-40, 0)
	return &Difference{fmt.Sprintf("row %d, byte %d", n+1, at), excerpt(ours[from:]), excerpt(theirs[from:])}
}
