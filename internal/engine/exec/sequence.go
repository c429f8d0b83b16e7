package exec

import (
	"iter"
	"slices"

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
	if open := st.sequences[t.Sequence.ID]; open != nil && open.File == t.Storage.File {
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
	st.sequences[t.Sequence.ID] = s
	return s
}

// SequenceMoved has the open portals go on with a sequence's new storage.
func (b *Backend) SequenceMoved(t *catalog.Table) {
	for portal := range b.Portals {
		if old := portal.sequences[t.Sequence.ID]; old != nil {
			*old = *portal.OpenSequence(t)
			portal.sequences[t.Sequence.ID] = old // which its expressions hold
		}
	}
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
		name = qualifyStored(name)
	}
	t, err := st.sequenceNamed(name)
	if err != nil {
		return nil, err
	}
	st.noteRead(t)
	return st.OpenSequence(t), nil
}

// DefiningEnv is Env for an expression that a table is about to store. It lists the
// sequences that the expression needs.
func (st *State) DefiningEnv(needs *[]string) *query.Env {
	env := st.Env()
	env.Fixed = map[sql.Pos]string{}
	env.Sequence = func(name sql.Name, _ bool) (query.Sequence, error) {
		s, err := st.sequenceNamed(name)
		if err != nil {
			return nil, err
		}
		*needs = append(*needs, s.Ref())
		return st.OpenSequence(s), nil
	}
	env.TemporaryName = func(name sql.Name) string {
		if t := st.Peek(name); t != nil && t.Temporary {
			return Spell(t.QualifiedName())
		}
		return ""
	}
	return env
}

// TemporaryUsers returns the session's temporary tables that need a permanent
// sequence. It fails if another session has one, since nobody else can change that.
func (st *State) TemporaryUsers(s *catalog.Table) (users []*catalog.Table, err error) {
	in := func(schema *catalog.Schema) []*catalog.Table {
		return slices.DeleteFunc(schema.Tables(), func(t *catalog.Table) bool { return !slices.Contains(t.SequenceRefs(), s.Ref()) })
	}
	for key := range st.Engine.tempSchemas.Range {
		if schema := key.(*catalog.Schema); schema != st.Backend.temp && len(in(schema)) > 0 {
			return nil, pgerr.New(pgerr.DependentObjectsStillExist, "cannot drop sequence %s because other objects depend on it", sql.QuoteIdent(s.Name)).
				WithDetail("A temporary table of another session uses it.")
		}
	}
	return in(st.Schema(true)), nil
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
