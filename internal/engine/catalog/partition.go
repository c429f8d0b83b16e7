package catalog

import (
	"bytes"
	"cmp"
	"slices"
	"sort"

	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/sql"
)

// PartitionKey is what makes a table partitioned. Such a table has no storage, and
// its indexes no files. Its access method, if it has one, is for new partitions.
type PartitionKey struct {
	Strategy sql.Strategy `json:"strategy"`
	Columns  []int        `json:"columns"`
}

// CheckStored refuses a table that has no storage, because it is partitioned.
func (t *Table) CheckStored() error {
	if t.PartitionKey == nil {
		return nil
	}
	return pgerr.New(pgerr.WrongObjectType, "table %q has no pages: it is partitioned", t.Name).WithHint("Name one of its partitions.")
}

// Partition is what makes a table a partition. A parent does not list its
// partitions, so that one more changes one definition, however many there are.
type Partition struct {
	Parent string `json:"parent"`
	Bound  string `json:"bound"` // as SQL
	// Spans are in order. The default partition has one, which is empty.
	Spans []Span `json:"spans"`
}

// Span is the keys from From up to, but without, To. Package partition makes them.
type Span struct {
	From []byte `json:"from"`
	To   []byte `json:"to"`
}

// IsDefault reports whether the partition takes the rows that no other does.
func (p *Partition) IsDefault() bool { return len(p.Spans[0].To) == 0 }

// claim is one span of one partition.
type claim struct {
	Span
	table *Table
}

func compareClaims(a, b claim) int {
	return cmp.Or(bytes.Compare(a.From, b.From), cmp.Compare(a.table.Name, b.table.Name))
}

// trackClaims adds a partition's claims, or else removes them.
func (s *Schema) trackClaims(t *Table, add bool) {
	claims := s.claims[t.PartitionOf.Parent]
	for _, span := range t.PartitionOf.Spans {
		i, _ := slices.BinarySearchFunc(claims, claim{span, t}, compareClaims)
		if add {
			claims = slices.Insert(claims, i, claim{span, t})
		} else {
			claims = slices.Delete(claims, i, i+1)
		}
	}
	s.claims[t.PartitionOf.Parent] = claims
	if len(claims) == 0 {
		delete(s.claims, t.PartitionOf.Parent)
	}
}

// Partitions returns a table's own partitions in the order of their bounds, and
// the default partition last.
func (s *Schema) Partitions(parent string) []*Table {
	var tables []*Table
	for _, c := range s.claimsOn(parent, func(all []claim) []claim { return all }) {
		if bytes.Equal(c.From, c.table.PartitionOf.Spans[0].From) {
			tables = append(tables, c.table)
		}
	}
	if len(tables) > 0 && tables[0].PartitionOf.IsDefault() {
		return append(tables[1:], tables[0])
	}
	return tables
}

// DefaultPartition returns a table's default partition, or nil.
func (s *Schema) DefaultPartition(parent string) *Table {
	first := s.claimsOn(parent, func(all []claim) []claim { return all[:min(len(all), 1)] })
	if len(first) == 0 || !first[0].table.PartitionOf.IsDefault() {
		return nil
	}
	return first[0].table
}

// PartitionIn returns the first partition of parent that takes any key of a span,
// and its own span that does. The table is nil if there is none.
func (s *Schema) PartitionIn(parent string, span Span) (*Table, Span) {
	overlapping := s.claimsOn(parent, func(all []claim) []claim {
		from := sort.Search(len(all), func(i int) bool { return bytes.Compare(all[i].To, span.From) > 0 })
		to := sort.Search(len(all), func(i int) bool { return bytes.Compare(all[i].From, span.To) >= 0 })
		return all[from:to]
	})
	if len(overlapping) == 0 {
		return nil, Span{}
	}
	return overlapping[0].table, overlapping[0].Span
}

// claimsOn returns in order the claims that choose picks, from those of a draft and
// from those of its base that the draft does not hide.
func (s *Schema) claimsOn(parent string, choose func([]claim) []claim) (claims []claim) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	if s.base != nil {
		claims = slices.DeleteFunc(s.base.claimsOn(parent, choose), func(c claim) bool {
			_, hidden := s.tables[c.table.Name]
			return hidden
		})
	}
	claims = append(claims, choose(s.claims[parent])...)
	slices.SortFunc(claims, compareClaims)
	return claims
}

// IndexUnder returns the index of t that is attached to the named one, or nil.
func (t *Table) IndexUnder(parent string) *Index {
	return find(t.Indexes, func(ix Index) bool { return ix.Parent == parent })
}
