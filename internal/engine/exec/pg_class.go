package exec

import (
	"iter"

	"github.com/tamsim/tamsim/internal/engine/query"
	"github.com/tamsim/tamsim/internal/sql"
	"github.com/tamsim/tamsim/slot"
)

// Of the system catalogs there is only as much of pg_class as pgbench -i asks
// for. No relation has an OID, so its qualified name stands in for one.

var pgClassDesc = slot.NewDesc(
	slot.Column{Name: "oid", Type: slot.Text},
	slot.Column{Name: "relname", Type: slot.Text},
	slot.Column{Name: "relkind", Type: slot.Text},
)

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

// relationOID is the input function of regclass.
func (st *State) relationOID(name sql.Name) (string, error) {
	r := st.Lookup(name)
	if !r.Exists() {
		return "", NoRelation(name)
	}
	return r.oid(), nil
}

// pgClass is the relations that a statement can see.
type pgClass []Relation

func (st *State) openPGClass() query.Scanner {
	var all pgClass
	for _, t := range append(st.Schema(false).Tables(), st.Schema(true).Tables()...) {
		all = append(all, Relation{Table: t})
		for i := range t.Indexes {
			all = append(all, Relation{t, &t.Indexes[i]})
		}
	}
	return all
}

func (all pgClass) Scan() iter.Seq2[*slot.Slot, error] {
	text := func(s string) slot.Datum { return slot.BytesDatum([]byte(s)) }
	return func(yield func(*slot.Slot, error) bool) {
		row := slot.New(pgClassDesc, nil)
		for _, r := range all {
			row.StoreVirtual([]slot.Datum{text(r.oid()), text(r.Name()), text(r.relkind())})
			if !yield(row, nil) {
				return
			}
		}
	}
}
