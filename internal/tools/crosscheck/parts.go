package crosscheck

import (
	"context"
	"fmt"

	"github.com/tamsim/tamsim/heap/page"
	"github.com/tamsim/tamsim/internal/btree"
	"github.com/tamsim/tamsim/internal/engine/sequence"
	"github.com/tamsim/tamsim/internal/sql"
)

// Part is the outcome for one of a table's indexes or sequences. Its records are
// compared among the table's, since their order matters.
type Part struct {
	Name  string
	Pages int // how many were found equal
	// Skipped says why its pages and records were not compared, or is "".
	Skipped string
}

// The server's catalog says what there is to compare.
const (
	partsQuery = `SELECT relname FROM pg_index JOIN pg_class c ON c.oid = indexrelid WHERE indrelid = %[1]s::regclass AND relkind = 'i'
		UNION ALL SELECT relname FROM pg_depend JOIN pg_class c ON c.oid = objid
		WHERE classid = 'pg_class'::regclass AND relkind = 'S' AND refobjid = %[1]s::regclass ORDER BY 1`
	looseSequencesQuery = `SELECT relname FROM pg_class c WHERE relkind = 'S' AND relnamespace = 'public'::regnamespace
		AND NOT EXISTS (SELECT FROM pg_depend WHERE objid = c.oid AND deptype IN ('a', 'i')) ORDER BY 1`
)

func (t *twins) listParts(ctx context.Context, query string) (parts []Part, err error) {
	results, err := t.conn.Exec(ctx, query).ReadAll()
	if err != nil {
		return nil, err
	}
	for _, row := range results[0].Rows {
		parts = append(parts, Part{Name: string(row[0])})
	}
	return parts, nil
}

// compareParts compares the pages of a table's indexes and sequences, and returns
// the names of those whose records are worth comparing.
func (t *twins) compareParts(ctx context.Context, c *comparison) (names []string, err error) {
	c.Parts, err = t.listParts(ctx, fmt.Sprintf(partsQuery, sql.QuoteLiteral(sql.QuoteIdent(c.Name))))
	if err != nil {
		return nil, err
	}
	for i := range c.Parts {
		p := &c.Parts[i]
		ours, theirs, err := t.evidence(ctx, p.Name)
		if err == nil {
			p.Skipped, err = whyIncomparable(ours, theirs)
		}
		if err == nil && p.Skipped == "" {
			names = append(names, p.Name)
			p.Pages, err = c.comparePartPages(p.Name, ours, theirs)
		}
		if err != nil {
			return nil, err
		}
	}
	return names, nil
}

// compareLooseSequences compares those that no table owns, each as a table of one row.
func (t *twins) compareLooseSequences(ctx context.Context) (tables []Table, err error) {
	sequences, err := t.listParts(ctx, looseSequencesQuery)
	if err != nil {
		return nil, err
	}
	for _, s := range sequences {
		c := comparison{Table: Table{Name: s.Name}, masker: newMasker(sequence.Desc)}
		ours, theirs, err := t.evidence(ctx, s.Name)
		if err == nil {
			c.Pages, err = c.comparePartPages(s.Name, ours, theirs)
		}
		if err == nil {
			c.Records, err = inStep(&c, "WAL records", ours.records, theirs.records, c.compareRecords)
		}
		if err != nil {
			return nil, err
		}
		c.Rows = c.Pages
		tables = append(tables, c.Table)
	}
	return tables, nil
}

// whyIncomparable says why an index cannot be the same on both sides, or returns "".
func whyIncomparable(sides ...evidence) (string, error) {
	for _, side := range sides {
		for r, err := range side.records {
			if err != nil {
				return "", err
			}
			if r.Rmgr == btree.Rmgr && btree.KindOf(r.Record) == btree.Delete {
				return "entries of aborted rows were cleared", nil
			}
		}
	}
	return "", nil
}

func (c *comparison) comparePartPages(name string, ours, theirs evidence) (int, error) {
	return inStep(c, "pages of "+name, ours.pages(""), theirs.pages(""), func(block int, a, b *page.Page) *Difference {
		return within(fmt.Sprintf("%s block %d", name, block), c.comparePages(partFork, uint32(block), a, b))
	})
}
