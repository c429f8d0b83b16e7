package crosscheck

import (
	"context"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/tamsim/tamsim"
	"github.com/tamsim/tamsim/internal/sql"
)

const leavesQuery = `SELECT relname FROM pg_partition_tree(%s) JOIN pg_class ON oid = relid WHERE isleaf`

// comparePartitioned compares what the partitions, which are compared first, cannot
// show one by one: the order of their records in the WAL, and of their rows in a scan.
func (t *twins) comparePartitioned(ctx context.Context, info tamsim.TableInfo, compared []Table) (Table, error) {
	c := comparison{Table: Table{Name: info.Name, Partitioned: true}, masker: newMasker(info.Desc)}
	relations, err := t.compareParts(ctx, &c)
	if err != nil {
		return Table{}, err
	}
	leaves, err := t.listParts(ctx, fmt.Sprintf(leavesQuery, sql.QuoteLiteral(sql.QuoteIdent(info.Name))))
	if err != nil {
		return Table{}, err
	}
	for _, table := range compared {
		if !slices.ContainsFunc(leaves, func(leaf Part) bool { return leaf.Name == table.Name }) {
			continue
		}
		relations = append(relations, table.Name)
		for _, part := range table.Parts {
			if part.Skipped == "" {
				relations = append(relations, part.Name)
			}
		}
	}
	ours, err := t.ours.recordPlaces(ctx, relations)
	if err != nil {
		return Table{}, err
	}
	theirs, err := t.theirs.recordPlaces(ctx, relations)
	if err != nil {
		return Table{}, err
	}
	c.Records, err = inStep(&c, "WAL records", ours, theirs, func(n int, a, b string) *Difference {
		return differ(fmt.Sprintf("WAL record %d over all partitions", n+1), a, b)
	})
	if err != nil {
		return Table{}, err
	}
	err = t.compareScans(ctx, &c)
	return c.Table, err
}

// recordPlaces yields the kind and the place of each record about some relations.
func (c *cluster) recordPlaces(ctx context.Context, relations []string) (iter.Seq2[string, error], error) {
	names, _, err := c.locate(ctx, relations)
	return func(yield func(string, error) bool) {
		for r, err := range c.records(names) {
			if err != nil {
				yield("", err)
				return
			}
			first := r.Blocks[0]
			_, kind, _ := strings.Cut(r.describer.Kind(r.Record), "/")
			if !yield(fmt.Sprintf("%s on block %d of %s", kind, first.Block, r.Part), nil) {
				return
			}
		}
	}, err
}
