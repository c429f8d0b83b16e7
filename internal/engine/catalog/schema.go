package catalog

import (
	"cmp"
	"maps"
	"slices"
	"sync"
)

// Changes are one transaction's DDL: the new table for each name, or nil.
type Changes map[string]*Table

// Schema is a set of tables, indexes and sequences with distinct names. It is
// safe for concurrent use, and only [Schema.Tables] takes longer in a large one.
// The zero value is empty.
type Schema struct {
	base *Schema // of a draft; otherwise nil
	// Version counts the changes to a draft.
	Version int

	mu     sync.RWMutex
	tables Changes // only in a draft can one be nil
	// mentions has, for each name, the tables that need it, or have it as an index or a constraint.
	mentions map[string]map[string]bool
	// claims has, for each partitioned table, the spans of its partitions in order.
	claims map[string][]claim
}

// Draft returns the schema as one transaction sees it: what is put there hides
// what has been committed, until the draft's changes are applied or forgotten.
func (s *Schema) Draft() *Schema { return &Schema{base: s} }

// Changes returns what has been put in a draft.
func (s *Schema) Changes() Changes { return s.tables }

// Empty reports whether nothing has been put in the schema, or all of it dropped.
func (s *Schema) Empty() bool {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return len(s.tables) == 0
}

// Table returns the table, view or sequence with this name, or nil.
func (s *Schema) Table(name string) *Table {
	s.mu.RLock()
	t, own := s.tables[name]
	s.mu.RUnlock()
	if own || s.base == nil {
		return t
	}
	return s.base.Table(name)
}

// Index returns the index with this name and its table, or two nils.
func (s *Schema) Index(name string) (*Table, *Index) {
	for _, t := range s.mentioning(name) {
		if ix := t.Index(name); ix != nil {
			return t, ix
		}
	}
	return nil, nil
}

// HasConstraint reports whether any table has a constraint with this name.
func (s *Schema) HasConstraint(name string) bool {
	return slices.ContainsFunc(s.mentioning(name), func(t *Table) bool { return t.HasConstraint(name) })
}

// Dependents returns the tables that need the named one, oldest storage first.
func (s *Schema) Dependents(name string) []*Table {
	tables := slices.DeleteFunc(s.mentioning(name), func(t *Table) bool { return !slices.Contains(t.needs(), name) })
	slices.SortStableFunc(tables, func(a, b *Table) int { return cmp.Compare(a.Storage.File, b.Storage.File) })
	return tables
}

// mentioning returns the tables that mention a name, or did before the draft.
func (s *Schema) mentioning(name string) []*Table {
	var names []string
	for layer := s; layer != nil; layer = layer.base {
		layer.mu.RLock()
		names = slices.AppendSeq(names, maps.Keys(layer.mentions[name]))
		layer.mu.RUnlock()
	}
	slices.Sort(names)
	var tables []*Table
	for _, name := range slices.Compact(names) {
		if t := s.Table(name); t != nil {
			tables = append(tables, t)
		}
	}
	return tables
}

// Tables returns every table, view and sequence, in order of name.
func (s *Schema) Tables() []*Table {
	return slices.DeleteFunc(s.entries(), func(t *Table) bool { return t.Function != nil })
}

// entries is Tables with the functions.
func (s *Schema) entries() []*Table {
	all := Changes{}
	for _, layer := range []*Schema{cmp.Or(s.base, s), s} {
		layer.mu.RLock()
		maps.Copy(all, layer.tables)
		layer.mu.RUnlock()
	}
	maps.DeleteFunc(all, func(_ string, t *Table) bool { return t == nil })
	return slices.SortedFunc(maps.Values(all), func(a, b *Table) int { return cmp.Compare(a.Name, b.Name) })
}

// Put adds a table, in place of any with its name.
func (s *Schema) Put(t *Table) { s.Apply(Changes{t.Name: t}) }

// Drop removes a table.
func (s *Schema) Drop(name string) { s.Apply(Changes{name: nil}) }

// Apply makes changes in one step, and returns the storage that they leave behind.
func (s *Schema) Apply(changes Changes) (released []Storage) {
	if len(changes) == 0 {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.Version++
	if s.tables == nil {
		s.tables, s.mentions, s.claims = Changes{}, map[string]map[string]bool{}, map[string][]claim{}
	}
	for _, name := range slices.Sorted(maps.Keys(changes)) {
		old, t := s.tables[name], changes[name]
		kept := t.Storages()
		released = append(released, slices.DeleteFunc(old.Storages(), func(s Storage) bool { return slices.Contains(kept, s) })...)
		s.track(old, false)
		s.track(t, true)
		s.tables[name] = t
		if t == nil && s.base == nil {
			delete(s.tables, name)
		}
	}
	return released
}

// track adds a table's mentions and claims, or else removes them.
func (s *Schema) track(t *Table, add bool) {
	if t == nil {
		return
	}
	if t.PartitionOf != nil {
		s.trackClaims(t, add)
	}
	names := append(t.needs(), t.ConstraintNames()...)
	for _, ix := range t.Indexes {
		names = append(names, ix.Name)
	}
	for _, name := range names {
		switch tables := s.mentions[name]; {
		case add && tables == nil:
			s.mentions[name] = map[string]bool{t.Name: true}
		case add:
			tables[t.Name] = true
		case len(tables) == 1 && tables[t.Name]:
			delete(s.mentions, name)
		default:
			delete(tables, t.Name)
		}
	}
}
