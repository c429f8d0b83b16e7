package catalog

import (
	"encoding/json"
	"slices"
	"strings"
	"sync"

	"github.com/tamsim/tamsim/internal/engine/sequence"
	"github.com/tamsim/tamsim/internal/sql"
	"github.com/tamsim/tamsim/slot"
	"github.com/tamsim/tamsim/tam"
)

// Table is a table, a materialized view or a sequence. Once a statement has used
// it, it never changes: DDL puts a [Table.Clone] in its place.
type Table struct {
	Definition

	descOnce sync.Once
	desc     *slot.Desc
}

// Definition is all that is stored of a [Table].
type Definition struct {
	Name       string    `json:"name"`
	Columns    []Column  `json:"columns"`
	Indexes    []Index   `json:"indexes,omitempty"`  // in the order of creation, which is that of insertion
	Checks     []Check   `json:"checks,omitempty"`   // in the order of their names, in which they are tried
	Triggers   []Trigger `json:"triggers,omitempty"` // likewise
	View       *View     `json:"view,omitempty"`
	Sequence   *Sequence `json:"sequence,omitempty"`
	Function   *Function `json:"function,omitempty"` // see [FunctionKey]
	Unlogged   bool      `json:"unlogged,omitempty"`
	Fillfactor int       `json:"fillfactor,omitempty"`
	Storage    Storage   `json:"storage"`

	PartitionKey *PartitionKey `json:"partition_key,omitempty"`
	PartitionOf  *Partition    `json:"partition_of,omitempty"`

	// A temporary table is unlogged too, and its definition is never stored.
	Temporary bool         `json:"-"`
	OnCommit  sql.OnCommit `json:"-"`
}

// Column is a column of a table.
type Column struct {
	Name      string        `json:"name"`
	Type      slot.Type     `json:"type"`
	NotNull   bool          `json:"not_null,omitempty"`
	Default   string        `json:"default,omitempty"`   // as SQL. An identity column has one too
	Sequences []string      `json:"sequences,omitempty"` // that Default needs, each by its [Table.Ref]
	Identity  sql.Generated `json:"identity,omitempty"`  // or "" for any other column

	// NotNullName is the name of that constraint. Before format 3 it had none.
	NotNullName string `json:"not_null_name,omitempty"`
	// OwnNotNull says that a partition's column stays NOT NULL if its parent's does not.
	OwnNotNull bool `json:"own_not_null,omitempty"`
}

// Index is an index of a table.
type Index struct {
	Name       string             `json:"name"`
	Columns    []int              `json:"columns"`
	Unique     bool               `json:"unique,omitempty"`
	Constraint sql.ConstraintKind `json:"constraint,omitempty"` // that it stands for, if any
	Fillfactor int                `json:"fillfactor,omitempty"`
	Parent     string             `json:"parent,omitempty"` // the index of the table's parent that it is attached to

	// File is that of its B-tree, or 0 until that is built.
	File tam.FileNumber `json:"file,omitempty"`
	// InStore marks a primary key that is no B-tree, but a key-value store in the
	// table's own storage: the table is from format 1, or cannot fetch by TID.
	InStore bool `json:"in_store,omitempty"`
}

// Built reports whether the index is there to take entries.
func (ix Index) Built() bool { return ix.File != 0 || ix.InStore }

// Check is a CHECK constraint.
type Check struct {
	Name string `json:"name"`
	Expr string `json:"expr"` // as SQL
	// Table is what Expr may call its table, if it was written for another.
	Table string `json:"table,omitempty"`
	// Sequences are those that Expr needs, each by its [Table.Ref].
	Sequences []string `json:"sequences,omitempty"`
	// NotValid says that the rows which were there before it may break it.
	NotValid bool `json:"not_valid,omitempty"`
}

// View is what makes a table a materialized view.
type View struct {
	Query     string   `json:"query"`
	Reads     []string `json:"reads,omitempty"` // the relations that Query needs
	Populated bool     `json:"populated"`
}

// Sequence is what makes a table a sequence.
type Sequence struct {
	sequence.Options
	// ID tells it from a namesake. Unlike its file, it survives ALTER SEQUENCE.
	ID          tam.FileNumber `json:"id"`
	OwnerTable  string         `json:"owner_table,omitempty"`
	OwnerColumn string         `json:"owner_column,omitempty"`
}

// Storage says all that is needed to remove one generation of a relation's
// contents, even when the relation is forgotten.
type Storage struct {
	File    tam.FileNumber `json:"file"`
	AM      string         `json:"am"`                // "" for an index or a sequence: one file of pages
	Indexed bool           `json:"indexed,omitempty"` // it includes a key that is InStore
}

// UnmarshalJSON also reads format 1, in which a table has only a primary key.
func (t *Table) UnmarshalJSON(data []byte) error {
	stored := struct {
		*Definition
		Key *Index `json:"key"`
	}{Definition: &t.Definition}
	if err := json.Unmarshal(data, &stored); err != nil {
		return err
	}
	if key := stored.Key; key != nil {
		t.Indexes = []Index{{Name: key.Name, Columns: key.Columns, Unique: true, Constraint: sql.PrimaryKey, InStore: true}}
	}
	return nil
}

// Clone returns a copy whose fields, columns, indexes, checks and triggers may be changed.
func (t *Table) Clone() *Table {
	c := &Table{Definition: t.Definition}
	c.Columns, c.Indexes, c.Checks = slices.Clone(t.Columns), slices.Clone(t.Indexes), slices.Clone(t.Checks)
	c.Triggers = slices.Clone(t.Triggers)
	return c
}

// Kind returns what kind of relation the table is.
func (t *Table) Kind() sql.RelationKind {
	switch {
	case t.View != nil:
		return sql.MatView
	case t.Sequence != nil:
		return sql.Sequence
	}
	return sql.Table
}

// QualifiedName returns the name that means this table whatever the search path.
func (t *Table) QualifiedName() sql.Name {
	if t.Temporary {
		return sql.Name{Schema: sql.Temp, Text: t.Name}
	}
	return sql.Name{Schema: sql.Public, Text: t.Name}
}

// ColumnNumber returns the place of the column with this name, or -1.
func (t *Table) ColumnNumber(name string) int {
	return slices.IndexFunc(t.Columns, func(c Column) bool { return c.Name == name })
}

// find returns the first item that matches, or nil.
func find[T any](items []T, matches func(T) bool) *T {
	if i := slices.IndexFunc(items, matches); i >= 0 {
		return &items[i]
	}
	return nil
}

// Column returns the table's column with this name, or nil.
func (t *Table) Column(name string) *Column {
	return find(t.Columns, func(c Column) bool { return c.Name == name })
}

// NotNullNamed returns the column whose NOT NULL has this name, or nil.
func (t *Table) NotNullNamed(name string) *Column {
	return find(t.Columns, func(c Column) bool { return c.NotNullName == name })
}

// Check returns the table's check with this name, or nil.
func (t *Table) Check(name string) *Check {
	return find(t.Checks, func(c Check) bool { return c.Name == name })
}

// Index returns the table's index with this name, or nil.
func (t *Table) Index(name string) *Index {
	return find(t.Indexes, func(ix Index) bool { return ix.Name == name })
}

// PrimaryKey returns the index of the table's primary key, or nil.
func (t *Table) PrimaryKey() *Index {
	return find(t.Indexes, func(ix Index) bool { return ix.Constraint == sql.PrimaryKey })
}

// Key returns the table's primary key if that is InStore, and otherwise nil.
func (t *Table) Key() *Index { return find(t.Indexes, func(ix Index) bool { return ix.InStore }) }

// HasConstraint reports whether one of the table's constraints has this name.
func (t *Table) HasConstraint(name string) bool { return slices.Contains(t.ConstraintNames(), name) }

// ConstraintNames returns the names of all the table's constraints.
func (t *Table) ConstraintNames() []string {
	var names []string
	for _, c := range t.Columns {
		if c.NotNullName != "" {
			names = append(names, c.NotNullName)
		}
	}
	for _, c := range t.Checks {
		names = append(names, c.Name)
	}
	for _, key := range t.ForeignKeys() {
		names = append(names, key.Name)
	}
	for _, ix := range t.Indexes {
		if ix.Constraint != "" {
			names = append(names, ix.Name)
		}
	}
	return names
}

// Owner returns the table whose DROP takes this one along unasked, or "".
func (t *Table) Owner() string {
	if t.Sequence != nil {
		return t.Sequence.OwnerTable
	}
	return ""
}

// needs returns the relations of its schema that the table depends on.
func (t *Table) needs() []string {
	var names []string
	if owner := t.Owner(); owner != "" {
		names = append(names, owner)
	}
	if t.View != nil {
		names = append(names, t.View.Reads...)
	}
	for _, key := range t.ForeignKeys() {
		names = append(names, key.Parent)
	}
	for _, ref := range t.SequenceRefs() {
		if name, temporary := ParseRef(ref); temporary == t.Temporary {
			names = append(names, name)
		}
	}
	return names
}

// SequenceRefs returns the sequences that the table's defaults and checks need.
// None can be dropped meanwhile, so a name goes on meaning the same sequence.
func (t *Table) SequenceRefs() (refs []string) {
	for _, c := range t.Columns {
		refs = append(refs, c.Sequences...)
	}
	for _, c := range t.Checks {
		refs = append(refs, c.Sequences...)
	}
	return refs
}

const tempMark = "\x00" // which no name has

// Ref returns the relation's name, with a mark if it is temporary.
func (t *Table) Ref() string {
	if t.Temporary {
		return tempMark + t.Name
	}
	return t.Name
}

// ParseRef is the inverse of [Table.Ref].
func ParseRef(ref string) (name string, temporary bool) { return strings.CutPrefix(ref, tempMark) }

// Storages returns the storage of the table and of its indexes. A nil table has none.
func (t *Table) Storages() []Storage {
	if t == nil || t.Storage.File == 0 {
		return nil
	}
	all := []Storage{t.Storage}
	for _, ix := range t.Indexes {
		if ix.File != 0 {
			all = append(all, Storage{File: ix.File})
		}
	}
	return all
}

// Desc describes the table's rows.
func (t *Table) Desc() *slot.Desc {
	t.descOnce.Do(func() {
		columns := make([]slot.Column, len(t.Columns))
		for i, c := range t.Columns {
			columns[i] = slot.Column{Name: c.Name, Type: c.Type, NotNull: c.NotNull}
		}
		t.desc = slot.NewDesc(columns...)
	})
	return t.desc
}

// KeyDesc describes the columns of one of the table's indexes.
func (t *Table) KeyDesc(ix *Index) *slot.Desc {
	var columns []slot.Column
	for _, i := range ix.Columns {
		columns = append(columns, t.Desc().Column(i))
	}
	return slot.NewDesc(columns...)
}

// Relation returns the table as its access method knows it.
func (t *Table) Relation() tam.Relation {
	return tam.Relation{Name: t.Name, File: t.Storage.File, Desc: t.Desc(), Unlogged: t.Unlogged, Fillfactor: t.Fillfactor}
}
