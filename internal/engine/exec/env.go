package exec

import (
	"iter"
	"slices"
	"time"

	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/engine/catalog"
	"github.com/tamsim/tamsim/internal/engine/query"
	"github.com/tamsim/tamsim/internal/engine/xact"
	"github.com/tamsim/tamsim/internal/sql"
	"github.com/tamsim/tamsim/slot"
	"github.com/tamsim/tamsim/tam"
	"github.com/tamsim/tamsim/tam/bufmgr"
)

// Env is what the statement lends its queries and expressions.
func (st *State) Env() *query.Env {
	return &query.Env{
		Host: host{State: st}, Counters: st.Counters, Params: st.Params, Variables: st.variables,
		Stored: st.RunsStoredQuery, Generic: st.generic.planning,
	}
}

// host is a statement as a [query.Host].
type host struct {
	*State
	needs *[]string // unless nil, lists the sequences of an expression that is not stored yet
}

func (h host) Err() error           { return h.Context.Err() }
func (h host) Now() time.Time       { return h.Backend.Now() }
func (h host) WALInsertLSN() uint64 { return uint64(h.Engine.WAL.InsertLSN()) }

// Parsed reads each text once for the session, as PostgreSQL's relcache does.
func (h host) Parsed(stored string) (e sql.Expr, err error) {
	if e = h.Backend.parsed[stored]; e == nil {
		e, err = sql.ParseExpr(stored)
		h.Backend.parsed[stored] = e
	}
	return e, err
}

func (h host) TemporaryName(name sql.Name) string {
	if t := h.Peek(name); t != nil && t.Temporary {
		return Spell(t.QualifiedName())
	}
	return ""
}

func (h host) Table(name sql.Name) (query.Table, error) {
	if h.isPGClass(name) {
		return query.Table{Desc: pgClassDesc, Open: h.openPGClass, IsPGClass: true}, nil
	}
	t, err := h.State.Table(name, xact.Share)
	if err != nil {
		return query.Table{}, err
	}
	h.noteRead(t)
	members := []*catalog.Table{t}
	if t.PartitionKey != nil && !name.Only {
		members, err = h.Family(t, xact.Share)
	}
	return query.Table{Desc: t.Desc(), Open: func() query.Scanner {
		switch {
		case t.PartitionKey != nil:
			return h.appended(members, t.Desc())
		case t.Sequence != nil:
			return h.sequenceRow(t)
		case t.View != nil && !t.View.Populated:
			return scan(query.Failing(notPopulated(t)))
		}
		return h.OpenToScan(t)
	}}, err
}

func (st *State) noteRead(t *catalog.Table) {
	if !slices.Contains(st.Reads, t) {
		st.Reads = append(st.Reads, t)
	}
}

const refreshHint = "Use the REFRESH MATERIALIZED VIEW command."

// notPopulated keeps a view that was never filled from passing for an empty one.
func notPopulated(t *catalog.Table) error {
	return pgerr.New(pgerr.ObjectNotInPrerequisiteState, `materialized view "%s" has not been populated`, t.Name).WithHint(refreshHint)
}

// scan is a [query.Scanner] of rows that no access method holds.
type scan iter.Seq2[*slot.Slot, error]

func (s scan) Scan() iter.Seq2[*slot.Slot, error] { return iter.Seq2[*slot.Slot, error](s) }

// openToRead opens a table until [State.EndCommand].
func (st *State) openToRead(t *catalog.Table) (tam.Table, error) {
	table, err := st.open(t, tam.InsertOptions{})
	if err == nil {
		st.atEnd = append(st.atEnd, table.Close)
	}
	return table, err
}

// OpenToScan returns the AM's own table, so that nothing of ours runs for each
// row. If that fails to open, its scan says why.
func (st *State) OpenToScan(t *catalog.Table) query.Scanner {
	table, err := st.openToRead(t)
	if err != nil {
		return scan(query.Failing(err))
	}
	return table
}

// pageFile returns the file of a B-tree or a sequence, which is all pages, or else 0.
func (r Relation) pageFile() tam.FileNumber {
	switch {
	case r.Index != nil && !r.Index.InStore:
		return r.Index.File
	case r.Table.Sequence != nil:
		return r.Table.Storage.File
	}
	return 0
}

// lacks is the error for a function that a relation's access method does not have.
func (r Relation) lacks(function string) *pgerr.Error {
	if r.Index != nil {
		return pgerr.Unsupported(function + " of a primary key that is not a B-tree")
	}
	return pgerr.Unsupported(function + " of a table that uses access method " + r.Table.Storage.AM)
}

// textOrNull returns NULL for "".
func textOrNull(text string) (d slot.Datum) {
	if text != "" {
		d = slot.BytesDatum([]byte(text))
	}
	return d
}

func (h host) RelationFilePath(name sql.Name, _ ...slot.Datum) (null slot.Datum, _ error) {
	r, err := h.Relation(name, xact.Share)
	if err != nil || r.Table.PartitionKey != nil {
		return null, err
	}
	if file := r.pageFile(); file != 0 {
		return textOrNull(bufmgr.Path(file)), nil
	}
	if locator, ok := h.Engine.AMs[r.Table.Storage.AM].(tam.Locator); ok && r.Index == nil {
		return textOrNull(locator.Path(r.Table.Relation())), nil
	}
	return null, r.lacks("pg_relation_filepath")
}

func (h host) RelationSize(name sql.Name, forks ...slot.Datum) (slot.Datum, error) {
	fork := "main"
	if len(forks) > 0 {
		fork = string(forks[0].Bytes())
	}
	size, err := h.relationSize(name, fork)
	return slot.IntDatum(size), err
}

func (st *State) relationSize(name sql.Name, fork string) (int64, error) {
	if !slices.Contains([]string{"main", "fsm", "vm", "init"}, fork) {
		return 0, pgerr.New(pgerr.InvalidParameterValue, "invalid fork name").WithHint(`Valid fork names are "main", "fsm", "vm", and "init".`)
	}
	r, err := st.Relation(name, xact.Share)
	if err != nil || r.Table.PartitionKey != nil {
		return 0, err
	}
	if err := st.touch(r.Table, true); err != nil {
		return 0, err
	}
	switch sizer, ok := st.Engine.AMs[r.Table.Storage.AM].(tam.Sizer); {
	case fork != "main":
		return 0, pgerr.Unsupported("pg_relation_size of a fork other than main")
	case r.pageFile() != 0:
		return st.Engine.Pool.Size(r.pageFile())
	case ok && r.Index == nil:
		return sizer.Size(r.Table.Relation())
	}
	return 0, r.lacks("pg_relation_size")
}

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
