package ddl

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/engine/catalog"
	"github.com/tamsim/tamsim/internal/engine/exec"
	"github.com/tamsim/tamsim/internal/engine/query"
	"github.com/tamsim/tamsim/internal/engine/xact"
	"github.com/tamsim/tamsim/internal/sql"
	"github.com/tamsim/tamsim/slot"
)

// Indexes and keys, as they are added to a table's definition. To build one is a
// later step, in storage.go.

const maxKeyColumns = 32

// indexMethods are PostgreSQL's. Only the first is ours too.
var indexMethods = []string{"btree", "hash", "gist", "gin", "spgist", "brin"}

func (st *statement) createIndex(n *sql.CreateIndex) error {
	t, err := st.Table(n.Table.Unplaced(), xact.Exclusive)
	switch method := cmp.Or(n.Using, indexMethods[0]); {
	case err != nil:
		return err
	case t.Sequence != nil:
		return exec.NotFor(exec.Relation{Table: t}, `cannot create index on relation "%s"`)
	case slices.Contains(indexMethods[1:], method):
		return pgerr.Unsupported("an index that uses " + method)
	case method != indexMethods[0]:
		_, err := st.Engine.AM(method)
		return cmp.Or[error](err, pgerr.New(pgerr.ObjectNotInPrerequisiteState, `access method "%s" is not of type INDEX`, method))
	}
	ix := catalog.Index{Name: n.Name, Unique: n.Unique}
	ix.Columns, err = orderedColumns(t, n.Columns, 0, `column "%s" does not exist`)
	if err != nil {
		return err
	}
	ix.Fillfactor, err = fillfactorIn(n.Parameters, 0)
	classErr := each(n.Classes, func(c sql.Class) error { return checkClass(c.Name, t.Columns[ix.Columns[c.Place]].Type.Base()) })
	if err := cmp.Or(classErr, err); err != nil {
		return err
	}
	if n.Name != "" {
		if free, err := st.claim(n.Name, t.Temporary, n.IfNotExists); !free {
			return err
		}
	}
	return st.alter(t, func(a *alteration) error {
		a.only = n.Table.Only
		return a.addIndex(ix)
	})
}

// checkClass refuses one of the *_pattern_ops for a type that it does not order.
func checkClass(class string, typ slot.Type) error {
	switch padded, varying := class == "bpchar_pattern_ops", typ == slot.Text || typ == slot.Varchar; {
	case padded && varying:
		return pgerr.Unsupported(class + " for type " + typ.String())
	case varying, padded && typ == slot.Char:
		return nil
	}
	return pgerr.New(pgerr.DatatypeMismatch, `operator class "%s" does not accept data type %s`, class, query.TypeName(typ))
}

// orderedColumns returns the places of the columns by which rows are to be ordered.
// A name that t lacks gets the complaint, which has one place for it.
func orderedColumns(t *catalog.Table, names []sql.Name, at sql.Pos, complaint string) (columns []int, err error) {
	for _, name := range names {
		switch c := t.Column(name.Text); {
		case sql.IsSystemColumn(name.Text):
			return nil, pgerr.New(pgerr.FeatureNotSupported, "index creation on system columns is not supported")
		case c == nil:
			return nil, sql.At(at, pgerr.New(pgerr.UndefinedColumn, complaint, name.Text))
		case c.Type.Base() == slot.JSON:
			return nil, pgerr.New(pgerr.UndefinedObject, `data type json has no default operator class for access method "btree"`)
		}
		columns = append(columns, t.ColumnNumber(name.Text))
	}
	return columns, nil
}

// addKey adds a PRIMARY KEY or a UNIQUE.
func (a *alteration) addKey(c sql.Constraint) error {
	if c.Kind == sql.PrimaryKey && a.old != nil {
		if err := each(c.Columns, a.requireNotNull); err != nil {
			return err
		}
	}
	if c.Kind == sql.PrimaryKey && a.next.PrimaryKey() != nil {
		return sql.At(c.Pos, twoPrimaryKeys(a.next))
	}
	columns, columnErr := orderedColumns(a.next, c.Columns, c.Pos, `column "%s" named in key does not exist`)
	fillfactor, err := fillfactorIn(c.Parameters, 0)
	if err := cmp.Or(columnErr, err); err != nil {
		return err
	}
	return a.addIndex(catalog.Index{Name: c.Name, Columns: columns, Unique: true, Constraint: c.Kind, Fillfactor: fillfactor})
}

func twoPrimaryKeys(t *catalog.Table) *pgerr.Error {
	return pgerr.New(pgerr.InvalidTableDefinition, `multiple primary keys for table "%s" are not allowed`, t.Name)
}

// addIndex claims the index's name, or one that it chooses, and adds it. Each
// partition attaches one to it: one that it has to spare, or else a new one.
func (a *alteration) addIndex(ix catalog.Index) (err error) {
	t := a.next
	switch {
	case len(ix.Columns) > maxKeyColumns:
		return pgerr.New(pgerr.TooManyColumns, "cannot use more than %d columns in an index", maxKeyColumns)
	case ix.Constraint == sql.PrimaryKey && t.PrimaryKey() != nil:
		return twoPrimaryKeys(t)
	case ix.Name == "":
		ix.Name, err = a.chooseIndexName(ix)
	default:
		err = a.claimFor(t, ix.Name)
	}
	if err == nil && ix.Constraint != "" && t.HasConstraint(ix.Name) {
		return constraintExists(t, ix.Name)
	}
	if err := cmp.Or(err, checkCoversPartitionKey(t, ix)); err != nil {
		return err
	}
	if ix.Constraint == sql.PrimaryKey {
		for _, i := range ix.Columns {
			t.Columns[i].NotNull = true
		}
		a.nameNotNulls()
	}
	t.Indexes = append(t.Indexes, ix)
	return a.handDown(func(p *alteration) error {
		return p.inheritIndex(t, ix, func(spare catalog.Index) bool { return ix.Constraint == "" || spare.Constraint != "" })
	})
}

func (a *alteration) chooseIndexName(ix catalog.Index) (string, error) {
	var names []string
	for _, i := range ix.Columns {
		name := a.next.Columns[i].Name
		for n := 1; slices.Contains(names, name); n++ {
			name = a.next.Columns[i].Name + strconv.Itoa(n)
		}
		names = append(names, name)
	}
	switch ix.Constraint {
	case sql.PrimaryKey:
		return a.chooseName("", "pkey")
	case sql.Unique:
		return a.chooseName(strings.Join(names, "_"), "key")
	}
	return a.chooseName(strings.Join(names, "_"), "idx")
}

// indexLike returns, without a name, the index of t that is like one of model's.
func indexLike(t, model *catalog.Table, ix catalog.Index) catalog.Index {
	like := catalog.Index{Unique: ix.Unique, Constraint: ix.Constraint, Fillfactor: ix.Fillfactor}
	for _, i := range ix.Columns {
		like.Columns = append(like.Columns, t.ColumnNumber(model.Columns[i].Name))
	}
	return like
}

func sameKey(a, b catalog.Index) bool {
	return a.Unique == b.Unique && slices.Equal(a.Columns, b.Columns)
}

// inheritIndex gives the table its part of one of its parent's indexes. That is a
// new index, unless it has a spare one that will do.
func (a *alteration) inheritIndex(parent *catalog.Table, above catalog.Index, willDo func(spare catalog.Index) bool) error {
	wanted := indexLike(a.next, parent, above)
	for i, ix := range a.next.Indexes {
		if ix.Parent == "" && sameKey(ix, wanted) && willDo(ix) {
			a.next.Indexes[i].Parent = above.Name
			return nil
		}
	}
	wanted.Parent = above.Name
	return a.addIndex(wanted)
}

// dropIndex drops an index with those that are attached to it, even under ONLY.
func (a *alteration) dropIndex(ix catalog.Index) error {
	t, gone := a.next, loss{Relation: exec.Relation{Table: a.next, Index: &ix}}
	a.casualties = append(a.casualties, gone.takeFrom(t)...)
	t.Indexes = slices.DeleteFunc(t.Indexes, func(other catalog.Index) bool { return other.Name == ix.Name })
	a.put(t.Clone())
	if err := a.cascade(gone, a.Schema(t.Temporary).Dependents(t.Name)); err != nil {
		return err
	}
	return each(a.partitions, func(p *alteration) error {
		part := p.next.IndexUnder(ix.Name)
		if part == nil {
			return nil
		}
		if part.Constraint != "" && ix.Constraint == "" {
			a.casualties = append(a.casualties, casualty{constraintOn(p.next, part.Name), gone.String()})
		}
		return p.dropIndex(*part)
	})
}
