package exec

import (
	"iter"

	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/engine/catalog"
	"github.com/tamsim/tamsim/internal/engine/query"
	"github.com/tamsim/tamsim/internal/engine/sequence"
	"github.com/tamsim/tamsim/internal/engine/xact"
	"github.com/tamsim/tamsim/internal/sql"
	"github.com/tamsim/tamsim/slot"
	"github.com/tamsim/tamsim/tam"
)

// SequenceOf returns the handle of a sequence, which counts its work in st.
func (e *Engine) SequenceOf(st *tam.Statement, t *catalog.Table) *sequence.Sequence {
	return &sequence.Sequence{
		Name: t.Name, File: t.Storage.File, Options: t.Sequence.Options,
		Pool: st.Use(e.Pool, tam.Relation{Unlogged: t.Unlogged}), WAL: e.WAL, AssignXID: func() (tam.XID, error) { return st.XID, nil },
	}
}

// OpenSequence returns a locked sequence for the statement's expressions.
func (st *State) OpenSequence(t *catalog.Table) *sequence.Sequence {
	if open := st.sequences[t.Storage.File]; open != nil {
		return open
	}
	s, backend, tx := st.Engine.SequenceOf(&st.Statement, t), st.Backend, st.Backend.Tx
	s.AssignXID = func() (tam.XID, error) {
		if err := st.Engine.FS.Err(); err != nil {
			return 0, err
		}
		err := tx.AssignXID()
		return tx.XID(), err
	}
	if backend.sequences[t.Sequence.ID] == nil {
		backend.sequences[t.Sequence.ID] = new(sequence.Memory)
	}
	s.Memory = backend.sequences[t.Sequence.ID]
	if st.sequences == nil {
		st.sequences = map[tam.FileNumber]*sequence.Sequence{}
	}
	st.sequences[t.Storage.File] = s
	return s
}

func (st *State) sequenceNamed(name sql.Name) (*catalog.Table, error) {
	r, err := st.Relation(name, xact.Share)
	if err == nil && r.Kind() != sql.Sequence {
		return nil, NotFor(r, `cannot open relation "%s"`)
	}
	return r.Table, err
}

func (st *State) useSequence(name sql.Name, stored bool) (query.Sequence, error) {
	if stored {
		// The name may have been written for a temporary sequence, before a
		// permanent relation took it too.
		temporary := st.Schema(true).Table(name.Text)
		hides := name.Schema == "" && temporary != nil && temporary.Sequence != nil && LookupIn(st.Schema(false), name.Text).Exists()
		if hides && len(st.Schema(true).Dependents(name.Text)) > 0 {
			return nil, errHiddenRelation()
		}
		name = st.qualifyStored(name)
	}
	t, err := st.sequenceNamed(name)
	if err != nil {
		return nil, err
	}
	st.noteRead(t)
	return st.OpenSequence(t), nil
}

func errHiddenRelation() error {
	return pgerr.Unsupported("an unqualified name for a temporary sequence that hides a permanent relation")
}

// DefiningEnv is Env for an expression that t is about to store. It lists the
// sequences of t's schema that the expression needs.
func (st *State) DefiningEnv(t *catalog.Table, needs *[]string) *query.Env {
	env := st.Env()
	env.Fixed = map[sql.Pos]string{}
	env.Sequence = func(name sql.Name, _ bool) (query.Sequence, error) {
		s, err := st.sequenceNamed(name)
		if err != nil {
			return nil, err
		}
		if st.qualifyStored(name).Schema != s.QualifiedName().Schema {
			return nil, errHiddenRelation()
		}
		if s.Temporary == t.Temporary {
			*needs = append(*needs, s.Name)
		}
		return st.OpenSequence(s), nil
	}
	return env
}

// sequenceRow is a sequence as a query scans it.
type sequenceRow struct{ *sequence.Sequence }

func (s sequenceRow) Scan() iter.Seq2[*slot.Slot, error] {
	return func(yield func(*slot.Slot, error) bool) {
		state, err := s.State()
		row := slot.New(sequence.Desc, s.Pool.Counters)
		row.StoreVirtual(state.Values())
		row.SetTID(slot.TID{Offset: 1})
		yield(row, err)
	}
}

// Spell writes a qualified name as SQL.
func Spell(name sql.Name) string { return name.Schema + "." + sql.QuoteIdent(name.Text) }

// serialSequence is pg_get_serial_sequence. It returns "" for NULL.
func (st *State) serialSequence(table sql.Name, column string) (string, error) {
	t, err := st.Table(table, xact.Share)
	if err != nil {
		return "", err
	}
	if t.ColumnNumber(column) < 0 {
		return "", ColumnError(pgerr.UndefinedColumn, t, column, "does not exist")
	}
	for _, d := range st.Schema(t.Temporary).Dependents(t.Name) {
		if d.Sequence != nil && d.Sequence.OwnerColumn == column {
			return Spell(d.QualifiedName()), nil
		}
	}
	return "", nil
}
