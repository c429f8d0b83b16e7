package exec

import (
	"cmp"
	"slices"

	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/engine/catalog"
	"github.com/tamsim/tamsim/internal/engine/xact"
	"github.com/tamsim/tamsim/internal/pg/pgnames"
	"github.com/tamsim/tamsim/internal/sql"
)

// How a statement finds a relation by its name.
// PostgreSQL's counterpart is namespace.c.

// Relation is what a name means: a table, view or sequence, or one of a table's
// indexes. The zero value is nothing.
type Relation struct {
	Table *catalog.Table
	Index *catalog.Index
}

// Exists reports whether the name means anything.
func (r Relation) Exists() bool { return r.Table != nil }

// Kind returns what kind of relation r is.
func (r Relation) Kind() sql.RelationKind {
	if r.Index != nil {
		return sql.Index
	}
	return r.Table.Kind()
}

// Name returns the name of the index, or else of the table.
func (r Relation) Name() string {
	if r.Index != nil {
		return r.Index.Name
	}
	return r.Table.Name
}

// Schema returns one of the two schemas, as the transaction sees it.
func (st *State) Schema(temporary bool) *catalog.Schema {
	if temporary {
		return st.Backend.Tx.temp
	}
	return st.Backend.Tx.public
}

// LookupIn returns what a name means in one schema.
func LookupIn(schema *catalog.Schema, name string) Relation {
	if t := schema.Table(name); t != nil {
		return Relation{Table: t}
	}
	t, ix := schema.Index(name)
	return Relation{t, ix}
}

// Lookup returns what a name means, without locking it.
func (st *State) Lookup(name sql.Name) Relation {
	if st.RunsStoredQuery {
		name = qualifyStored(name)
	}
	if name.Schema != "" {
		return LookupIn(st.Schema(name.Schema == sql.Temp), name.Text)
	}
	// Unless the search path gives the temporary schema a place, it comes first.
	if r := LookupIn(st.Schema(true), name.Text); r.Exists() && !slices.Contains(st.Settings.Schemas, sql.Temp) {
		return r
	}
	for _, schema := range st.Settings.Schemas {
		if r := LookupIn(st.Schema(schema == sql.Temp), name.Text); r.Exists() {
			return r
		}
	}
	return Relation{}
}

// qualifyStored gives a schema to a name in SQL that the catalog keeps, whose
// meaning must not follow the search path of whoever happens to run it.
// A temporary relation's name is stored with its schema.
func qualifyStored(name sql.Name) sql.Name {
	name.Schema = cmp.Or(name.Schema, sql.Public)
	return name
}

// Peek returns the table with this name, or nil, without locking it.
func (st *State) Peek(name sql.Name) *catalog.Table {
	if r := st.Lookup(name); r.Index == nil {
		return r.Table
	}
	return nil
}

// Lock locks a name until the transaction ends. No other session has any use
// for a temporary one.
func (st *State) Lock(name string, temporary bool, mode xact.Mode) error {
	if mode == xact.Exclusive && st.Verb != "" && st.readByPortal(name, temporary) {
		return pgerr.New(pgerr.ObjectInUse, `cannot %s "%s" because it is being used by active queries in this session`, st.Verb, name)
	}
	// A deferred check finds its row by a TID, and its key as it was defined.
	waits := func(t *catalog.Table) bool { return t.Name == name && t.Temporary == temporary }
	if mode == xact.Exclusive && st.Verb != "" && slices.ContainsFunc(st.Backend.Tx.Deferred.Tables(), waits) {
		return pgerr.New(pgerr.ObjectInUse, `cannot %s "%s" because it has pending trigger events`, st.Verb, name)
	}
	if temporary {
		st.Backend.Tx.UsedTemp = true
		return nil
	}
	return st.Backend.Tx.Lock(st.Context, name, mode, st.Settings.LockTimeout)
}

// readByPortal reports whether an open portal scans a table, by itself or through a
// parent. A lock keeps only other sessions from changing the table under it.
func (st *State) readByPortal(name string, temporary bool) bool {
	t := st.Schema(temporary).Table(name)
	if t == nil || t.Sequence != nil {
		return false
	}
	for portal := range st.Backend.Portals {
		for _, read := range portal.Reads {
			if read.Ref() == t.Ref() {
				return true
			}
		}
	}
	return t.PartitionOf != nil && st.readByPortal(t.PartitionOf.Parent, temporary)
}

// Find locks a relation, or an index's table, and returns it if there is one.
// It looks first so as not to wait for a name that means nothing yet, and again
// because whoever held the lock may have changed what it means.
func (st *State) Find(name sql.Name, mode xact.Mode) (Relation, error) {
	r := st.Lookup(name)
	for r.Exists() {
		locked := r.Table
		if err := st.Lock(locked.Name, locked.Temporary, mode); err != nil {
			return Relation{}, err
		}
		r = st.Lookup(name)
		if r.Exists() && r.Table.QualifiedName() == locked.QualifiedName() {
			break
		}
	}
	if st.generic.planning {
		st.generic.found = append(st.generic.found, lookup{name, r})
	}
	return r, nil
}

// Relation is Find for a name that must mean something.
func (st *State) Relation(name sql.Name, mode xact.Mode) (Relation, error) {
	r, err := st.Find(name, mode)
	if err == nil && !r.Exists() {
		return r, NoRelation(name)
	}
	return r, err
}

// Table is Relation for a name that must mean something with rows.
func (st *State) Table(name sql.Name, mode xact.Mode) (*catalog.Table, error) {
	r, err := st.Relation(name, mode)
	if r.Index != nil {
		return nil, sql.At(name.Pos, NotFor(r, `cannot open relation "%s"`))
	}
	return r.Table, err
}

// NoRelation is the error for a name that means nothing.
func NoRelation(name sql.Name) error {
	if name.Schema == "" && pgnames.IsRelation(name.Text) {
		return sql.At(name.Pos, pgerr.Unsupported("system catalog "+name.Text))
	}
	full := name.Text
	if name.Schema != "" {
		full = name.Schema + "." + name.Text
	}
	return sql.At(name.Pos, pgerr.New(pgerr.UndefinedTable, `relation "%s" does not exist`, full))
}

// AKind returns a kind of relation with its article.
func AKind(kind sql.RelationKind) string {
	if kind == sql.Index {
		return "an index"
	}
	return "a " + string(kind)
}

// WrongKind is the error for a relation that is not of the kind wanted.
func WrongKind(r Relation, want sql.RelationKind) *pgerr.Error {
	return pgerr.New(pgerr.WrongObjectType, `"%s" is not %s`, r.Name(), AKind(want))
}

// NotFor refuses an operation on the kind of relation that r is. The format has
// one place, for its name.
func NotFor(r Relation, format string) *pgerr.Error {
	plural := string(r.Kind()) + "s"
	if r.Index != nil {
		plural = "indexes"
	}
	return pgerr.New(pgerr.WrongObjectType, format, r.Name()).WithDetail("This operation is not supported for %s.", plural)
}

// ColumnError says what is wrong with a column of t.
func ColumnError(code pgerr.Code, t *catalog.Table, column, what string) *pgerr.Error {
	return pgerr.New(code, `column "%s" of relation "%s" %s`, column, t.Name, what)
}
