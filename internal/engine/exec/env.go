package exec

import (
	"errors"
	"iter"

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
		Ctx: st.Context, Counters: st.Counters, Now: st.Backend.Now(), Stored: st.RunsStoredQuery, Params: st.Params,
		Table: st.source, RelationFilePath: st.relationFilePath, RelationSize: st.relationSize,
		Sequence: st.useSequence, SerialSequence: st.serialSequence, RelationOID: st.relationOID,
		Function: st.function, Variables: st.variables,
		WALInsertLSN: func() uint64 { return uint64(st.Engine.WAL.InsertLSN()) },
	}
}

func (st *State) source(name sql.Name) (query.Table, error) {
	if st.isPGClass(name) {
		return query.Table{Desc: pgClassDesc, Open: st.openPGClass, IsPGClass: true}, nil
	}
	t, err := st.Table(name, xact.Share)
	if err != nil {
		return query.Table{}, err
	}
	st.noteRead(t)
	if t.PartitionKey != nil {
		return st.partitionedSource(t, name.Only)
	}
	return query.Table{Desc: t.Desc(), Open: func() query.Scanner {
		if t.Sequence != nil {
			return sequenceRow{st.OpenSequence(t)}
		}
		if err := checkPopulated(t); err != nil {
			return unscannable{err}
		}
		return st.OpenToScan(t)
	}}, nil
}

func (st *State) noteRead(t *catalog.Table) {
	if st.Reads == nil {
		st.Reads = map[*catalog.Table]bool{}
	}
	st.Reads[t] = true
}

// checkPopulated keeps a view that was never filled from passing for an empty one.
func checkPopulated(t *catalog.Table) error {
	if t.View == nil || t.View.Populated {
		return nil
	}
	return pgerr.New(pgerr.ObjectNotInPrerequisiteState, `materialized view "%s" has not been populated`, t.Name).WithHint(refreshHint)
}

// OpenToScan returns the AM's own table, so that nothing of ours runs for each
// row. It stays open until [State.CloseScans].
func (st *State) OpenToScan(t *catalog.Table) query.Scanner {
	table, err := st.open(t, tam.InsertOptions{})
	if err != nil {
		return unscannable{err}
	}
	st.scanned = append(st.scanned, table)
	return table
}

// CloseScans closes the tables that [State.OpenToScan] opened.
func (st *State) CloseScans() (err error) {
	for _, table := range st.scanned {
		err = errors.Join(err, table.Close())
	}
	st.scanned = nil
	return err
}

// unscannable is a table that failed to open. Its scan says why.
type unscannable struct{ err error }

func (u unscannable) Scan() iter.Seq2[*slot.Slot, error] {
	return func(yield func(*slot.Slot, error) bool) { yield(nil, u.err) }
}

// pageFile returns the file of an index or a sequence, which is all pages. It
// returns 0 for a table, whose files only its access method knows.
func pageFile(r Relation, function string) (tam.FileNumber, error) {
	switch {
	case r.Index != nil && r.Index.InStore:
		return 0, pgerr.Unsupported(function + " of a primary key that is not a B-tree")
	case r.Index != nil:
		return r.Index.File, nil
	case r.Table.Sequence != nil:
		return r.Table.Storage.File, nil
	}
	return 0, nil
}

// ability returns a table's AM as the optional interface that a function needs.
func ability[Optional any](st *State, t *catalog.Table, function string) (Optional, error) {
	able, ok := st.Engine.AMs[t.Storage.AM].(Optional)
	if !ok {
		return able, pgerr.Unsupported(function + " of a table that uses access method " + t.Storage.AM)
	}
	return able, nil
}

func (st *State) relationFilePath(name sql.Name) (string, error) {
	const function = "pg_relation_filepath"
	r, err := st.Relation(name, xact.Share)
	if err != nil || r.Table.PartitionKey != nil {
		return "", err
	}
	switch file, err := pageFile(r, function); {
	case err != nil:
		return "", err
	case file != 0:
		return bufmgr.Path(file), nil
	}
	locator, err := ability[tam.Locator](st, r.Table, function)
	if err != nil {
		return "", err
	}
	return locator.Path(r.Table.Relation()), nil
}

func (st *State) relationSize(name sql.Name, fork string) (int64, error) {
	const function = "pg_relation_size"
	r, err := st.Relation(name, xact.Share)
	if err != nil || r.Table.PartitionKey != nil {
		return 0, err
	}
	if err := st.touch(r.Table, true); err != nil {
		return 0, err
	}
	switch file, err := pageFile(r, function); {
	case err != nil:
		return 0, err
	case fork != "" && fork != "main":
		return 0, pgerr.Unsupported(function + " of a fork other than main")
	case file != 0:
		return st.Engine.Pool.Size(file)
	}
	sizer, err := ability[tam.Sizer](st, r.Table, function)
	if err != nil {
		return 0, err
	}
	return sizer.Size(r.Table.Relation())
}

const refreshHint = "Use the REFRESH MATERIALIZED VIEW command."
