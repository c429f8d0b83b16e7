package exec

import (
	"github.com/tamsim/tamsim/internal/engine/query"
	"github.com/tamsim/tamsim/internal/sql"
	"github.com/tamsim/tamsim/slot"
)

// Of the system catalogs there is only as much of pg_class as pgbench -i asks
// for. No relation has an OID, so its qualified name stands in for one.

var pgClassDesc = TextDesc("oid", "relname", "relkind")

var relkinds = map[sql.RelationKind]string{sql.Table: "r", sql.MatView: "m", sql.Index: "i", sql.Sequence: "S"}

func (r Relation) relkind() string {
	switch {
	case r.Table.PartitionKey == nil:
		return relkinds[r.Kind()]
	case r.Index != nil:
		return "I"
	}
	return "p"
}

func (st *State) isPGClass(name sql.Name) bool {
	return name.Text == "pg_class" && (name.Schema == sql.Catalog || name.Schema == "" && !st.Lookup(name).Exists())
}

func (r Relation) oid() string { return r.Table.QualifiedName().Schema + "." + r.Name() }

func (h host) RelationOID(name sql.Name, _ ...slot.Datum) (slot.Datum, error) {
	r := h.Lookup(name)
	if !r.Exists() {
		return slot.Datum{}, NoRelation(name)
	}
	return textOrNull(r.oid()), nil
}

func (st *State) openPGClass() query.Scanner {
	var rows [][]string
	add := func(r Relation) { rows = append(rows, []string{r.oid(), r.Name(), r.relkind()}) }
	for _, t := range append(st.Schema(false).Tables(), st.Schema(true).Tables()...) {
		add(Relation{Table: t})
		for i := range t.Indexes {
			add(Relation{t, &t.Indexes[i]})
		}
	}
	return scan(TextRows(pgClassDesc, rows...))
}
