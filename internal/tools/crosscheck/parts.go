package crosscheck

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/tamsim/tamsim/heap/page"
	"github.com/tamsim/tamsim/internal/btree"
	"github.com/tamsim/tamsim/internal/engine/sequence"
	"github.com/tamsim/tamsim/internal/sql"
	"github.com/tamsim/tamsim/internal/storage/walrec"
	"github.com/tamsim/tamsim/internal/tools/inspect"
	"github.com/tamsim/tamsim/wal"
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
		c := comparison{Table: Table{Name: s.Name}}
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
		return within(fmt.Sprintf("%s block %d", name, block), comparePartPage(a, b))
	})
}

// comparePartPage returns the first difference of two pages, past their checksums.
func comparePartPage(ours, theirs *page.Page) *Difference {
	const masked = 10
	at := mismatch(ours[masked:], theirs[masked:])
	if at < 0 {
		return nil
	}
	at += masked
	what, start := field{"padding or free space", at + 1}, at
	switch {
	case at < page.HeaderSize:
		what, start = locate(pageHeader, at)
	case at < theirs.Lower():
		what, start = linePointerAt(at)
	case at >= theirs.Special():
		what, start = field{"special space", page.Size}, theirs.Special()
	default:
		for n := 1; n <= theirs.Items(); n++ {
			if item := theirs.Item(n); at >= item.Offset() && at < item.Offset()+item.Length() {
				what, start = field{fmt.Sprint("item ", n), item.Offset() + item.Length()}, item.Offset()
			}
		}
	}
	return showBytes(what, start, at, ours[:], theirs[:])
}

// isOfPart reports whether a record is of a kind that an index or a sequence writes.
func isOfPart(rec *wal.Record) bool {
	return rec.Rmgr == btree.Rmgr || rec.Rmgr == sequence.Rmgr || walrec.KindOf(rec) == walrec.PageImages
}

func partRecordDifference(ours, theirs record) *Difference {
	if d := cmp.Or(
		differ("kind", inspect.KindName(ours.Record), inspect.KindName(theirs.Record)),
		differ("blocks", partBlocks(ours), partBlocks(theirs)),
		differBytes("main data", maskedMain(ours), maskedMain(theirs)),
	); d != nil {
		return d
	}
	for i, ref := range ours.Blocks {
		other := theirs.Blocks[i]
		d := cmp.Or(differ("image", ref.Page != nil, other.Page != nil), differBytes("data", maskedData(ours, ref), maskedData(theirs, other)))
		if d == nil && ref.Page != nil {
			d = comparePartPage((*page.Page)(ref.Page), (*page.Page)(other.Page))
		}
		if d != nil {
			return within(fmt.Sprint("block ", ref.Block), d)
		}
	}
	return differ("length", ours.Length, theirs.Length)
}

func partBlocks(r record) string {
	var list []string
	for _, ref := range r.Blocks {
		list = append(list, fmt.Sprintf("#%d: block %d, will init %t", ref.ID, ref.Block, ref.WillInit))
	}
	return strings.Join(list, "; ")
}

// maskedMain leaves out the file's locator, with which a sequence's record starts.
func maskedMain(r record) []byte {
	const locatorSize = 12
	if r.Rmgr == sequence.Rmgr {
		return r.Main[min(locatorSize, len(r.Main)):]
	}
	return r.Main
}

// maskedData leaves out the padding after the metapage's fields.
func maskedData(r record, ref wal.BlockRef) []byte {
	const fieldsSize = 25
	if r.Rmgr == btree.Rmgr && ref.Block == 0 {
		return ref.Data[:min(fieldsSize, len(ref.Data))]
	}
	return ref.Data
}

func differBytes(name string, ours, theirs []byte) *Difference {
	if slices.Equal(ours, theirs) {
		return nil
	}
	at := mismatch(ours, theirs)
	return showBytes(field{name, max(len(ours), len(theirs))}, 0, at, ours, theirs)
}
