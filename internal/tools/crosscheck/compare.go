package crosscheck

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"path/filepath"

	"github.com/tamsim/tamsim"
	"github.com/tamsim/tamsim/heap/page"
)

func (t *twins) compareTable(ctx context.Context, info tamsim.TableInfo) (Table, error) {
	c := comparison{Table: Table{Name: info.Name}, masker: newMasker(info.Desc)}
	parts, err := t.compareParts(ctx, &c)
	if err != nil {
		return Table{}, err
	}
	ours, theirs, err := t.evidence(ctx, info.Name, parts...)
	if err != nil {
		return Table{}, err
	}
	// Files first: the server may rewrite a page once it has read it.
	if err := c.compareStorage(ours, theirs); err != nil {
		return Table{}, err
	}
	err = t.compareScans(ctx, &c)
	return c.Table, err
}

func (t *twins) compareScans(ctx context.Context, c *comparison) (err error) {
	ourRows, theirRows := filepath.Join(t.scratch, "ours"), filepath.Join(t.scratch, "theirs")
	if err := errors.Join(t.ours.dump(ctx, c.Name, ourRows), t.theirs.dump(ctx, c.Name, theirRows)); err != nil {
		return err
	}
	c.Rows, err = inStep(c, "rows", lines(ourRows), lines(theirRows), compareRows)
	return err
}

// comparison is a Table in the making.
type comparison struct {
	Table
	*masker
}

func (c *comparison) compareStorage(ours, theirs evidence) (err error) {
	for _, f := range forks {
		n, err := inStep(c, f.name+" pages", ours.pages(f.suffix), theirs.pages(f.suffix), func(block int, a, b *page.Page) *Difference {
			return within(fmt.Sprintf("%s block %d", f.name, block), c.comparePages(f, uint32(block), a, b))
		})
		c.Pages += n
		if err != nil {
			return err
		}
	}
	c.Records, err = inStep(c, "WAL records", ours.records, theirs.records, c.compareRecords)
	return err
}

// inStep walks two sequences together, notes their first difference, and returns
// how many elements came before it.
func inStep[T any](c *comparison, what string, ours, theirs iter.Seq2[T, error], compare func(int, T, T) *Difference) (n int, err error) {
	next, stop := iter.Pull2(theirs)
	defer stop()
	var d *Difference
	for a, ourErr := range ours {
		b, theirErr, ok := next()
		if err := errors.Join(ourErr, theirErr); err != nil {
			return n, err
		}
		if !ok {
			d = &Difference{"number of " + what, fmt.Sprint("more than ", n), fmt.Sprint(n)}
		} else {
			d = compare(n, a, b)
		}
		if d != nil {
			break
		}
		n++
	}
	if d == nil {
		var more bool
		_, err, more = next()
		if more && err == nil {
			d = &Difference{"number of " + what, fmt.Sprint(n), fmt.Sprint("more than ", n)}
		}
	}
	if d != nil {
		c.Differences = append(c.Differences, *d)
	}
	return n, err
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

// mismatch returns the first offset at which a and b differ, or -1.
func mismatch[S ~string | ~[]byte](a, b S) int {
	if string(a) == string(b) {
		return -1
	}
	at := 0
	for at < min(len(a), len(b)) && a[at] == b[at] {
		at++
	}
	return at
}

func compareRows(n int, ours, theirs string) *Difference {
	at := mismatch(ours, theirs)
	if at < 0 {
		return nil
	}
	from := max(at-40, 0)
	return &Difference{fmt.Sprintf("row %d, byte %d", n+1, at), excerpt(ours[from:]), excerpt(theirs[from:])}
}
