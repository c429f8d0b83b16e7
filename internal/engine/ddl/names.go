package ddl

import (
	"strconv"
	"strings"

	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/engine/catalog"
	"github.com/tamsim/tamsim/internal/engine/exec"
	"github.com/tamsim/tamsim/internal/engine/xact"
	"github.com/tamsim/tamsim/internal/sql"
)

// How DDL takes a name for a new relation.

// newRelation claims the name of a new table, view or sequence, and returns one
// that has nothing else yet. It returns nil if the name is taken, with an error
// unless that was allowed for.
func (st *statement) newRelation(n sql.NewRelation) (*catalog.Table, error) {
	schema := n.Name.Schema
	switch {
	case schema != "":
	case n.Temporary:
		schema = sql.Temp
	case len(st.Settings.Schemas) > 0:
		schema = st.Settings.Schemas[0]
	default:
		return nil, sql.At(n.Name.Pos, pgerr.New(pgerr.InvalidSchemaName, "no schema has been selected to create in"))
	}
	temporary := schema == sql.Temp
	switch {
	case n.Temporary && !temporary:
		return nil, sql.At(n.Name.Pos, pgerr.New(pgerr.InvalidTableDefinition, "cannot create temporary relation in non-temporary schema"))
	case n.Unlogged && temporary:
		return nil, sql.At(n.Name.Pos, pgerr.New(pgerr.InvalidTableDefinition, "only temporary relations may be created in temporary schemas"))
	}
	if free, err := st.claim(n.Name.Text, temporary, n.IfNotExists); !free {
		return nil, err
	}
	return &catalog.Table{Definition: catalog.Definition{Name: n.Name.Text, Unlogged: n.Unlogged || temporary, Temporary: temporary}}, nil
}

// claim locks a name if it is free. If not, that is an error unless allowed for.
func (st *statement) claim(name string, temporary, ifNotExists bool) (free bool, err error) {
	free, err = st.tryClaim(name, temporary)
	switch {
	case free || err != nil:
		return free, err
	case ifNotExists:
		st.Notice(pgerr.DuplicateTable, nameTaken+", skipping", name)
		return false, nil
	}
	return false, pgerr.New(pgerr.DuplicateTable, nameTaken, name)
}

const nameTaken = `relation "%s" already exists`

// claimFor claims a name for an index or a sequence of t, which may not be in the catalog yet.
func (st *statement) claimFor(t *catalog.Table, name string) error {
	if name == t.Name {
		return pgerr.New(pgerr.DuplicateTable, nameTaken, name)
	}
	_, err := st.claim(name, t.Temporary, false)
	return err
}

func (st *statement) tryClaim(name string, temporary bool) (free bool, err error) {
	schema := st.Schema(temporary)
	if exec.LookupIn(schema, name).Exists() {
		return false, nil
	}
	err = st.Lock(name, temporary, xact.Exclusive)
	return err == nil && !exec.LookupIn(schema, name).Exists(), err
}

// chooseName claims the name that PostgreSQL would give to an index or a sequence
// of the table, such as t_id_seq, or t_id_seq1 if that is taken.
func (a *alteration) chooseName(columns, label string) (string, error) {
	isKey := label == "pkey" || label == "key"
	for n := 0; ; n++ {
		name := objectName(a.next.Name, columns, label, n)
		if name == a.next.Name || isKey && a.constraintNameTaken(name) {
			continue
		}
		if free, err := a.tryClaim(name, a.next.Temporary); free || err != nil {
			return name, err
		}
	}
}

// chooseConstraintName returns the name that PostgreSQL would give to a constraint
// of the table. Tables may share such a name, but it never chooses one that is in use.
func (a *alteration) chooseConstraintName(columns, label string) string {
	for n := 0; ; n++ {
		if name := objectName(a.next.Name, columns, label, n); !a.constraintNameTaken(name) {
			return name
		}
	}
}

func (a *alteration) constraintNameTaken(name string) bool {
	return a.next.HasConstraint(name) || a.Schema(a.next.Temporary).HasConstraint(name)
}

// objectName joins its parts with underscores, and numbers the label unless n is
// 0. If that is too long for a name, the longer of table and columns gives way.
func objectName(table, columns, label string, n int) string {
	if n > 0 {
		label += strconv.Itoa(n)
	}
	if columns == "" {
		return clip(table, sql.MaxNameBytes-len("_"+label)) + "_" + label
	}
	room := sql.MaxNameBytes - len("__"+label)
	forColumns := min(len(columns), max(room/2, room-len(table)))
	return clip(table, room-forColumns) + "_" + clip(columns, forColumns) + "_" + label
}

// clip returns the whole characters in the first n bytes of a name.
func clip(name string, n int) string { return strings.ToValidUTF8(name[:min(n, len(name))], "") }

// unplaced takes the position from an error, where PostgreSQL gives none.
func unplaced(err error) error {
	if err == nil {
		return nil
	}
	return sql.At(0, pgerr.From(err))
}
