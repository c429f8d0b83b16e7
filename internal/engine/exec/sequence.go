package exec

import (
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
	s, backend := st.Engine.SequenceOf(&st.Statement, t), st.Backend
	s.AssignXID = backend.assignXID
	if backend.sequences[t.Sequence.ID] == nil {
		backend.sequences[t.Sequence.ID] = new(sequence.Memory)
	}
	s.Memory = backend.sequences[t.Sequence.ID]
	if st.sequences == nil {
		st.sequences = map[tam.FileNumber]*sequence.Sequence{}
	}
	st.sequences[t.Sequence.ID] = s
	for user := st; user != nil; user = user.caller {
		user.usesSequence = true
	}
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

func (h host) Sequence(name sql.Name, stored bool) (query.Sequence, error) {
	if stored && h.needs == nil {
		name = qualifyStored(name)
	}
	r, err := h.Relation(name, xact.Share)
	if err != nil {
		return nil, err
	}
	if r.Kind() != sql.Sequence {
		return nil, NotFor(r, `cannot open relation "%s"`)
	}
	if h.needs != nil {
		*h.needs = append(*h.needs, r.Table.Ref())
	}
	h.noteRead(r.Table)
	return h.OpenSequence(r.Table), nil
}

// DefiningEnv is Env for an expression that a table is about to store.
func (st *State) DefiningEnv(sequences *[]string) *query.Env {
	env := st.Env()
	env.Host, env.Fixed = host{st, sequences}, map[sql.Pos]string{}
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
func (st *State) sequenceRow(t *catalog.Table) scan {
	return func(yield func(*slot.Slot, error) bool) {
		state, err := st.OpenSequence(t).State()
		row := slot.New(sequence.Desc, st.Counters)
		row.StoreVirtual(state.Values())
		row.SetTID(slot.TID{Offset: 1})
		yield(row, err)
	}
}

// Spell writes a qualified name as SQL.
func Spell(name sql.Name) string { return name.Schema + "." + sql.QuoteIdent(name.Text) }

func (h host) SerialSequence(table sql.Name, args ...slot.Datum) (null slot.Datum, _ error) {
	t, err := h.State.Table(table, xact.Share)
	if err != nil {
		return null, err
	}
	column := string(args[0].Bytes())
	if t.ColumnNumber(column) < 0 {
		return null, ColumnError(pgerr.UndefinedColumn, t, column, "does not exist")
	}
	for _, d := range h.Schema(t.Temporary).Dependents(t.Name) {
		if d.Sequence != nil && d.Sequence.OwnerColumn == column {
			return textOrNull(Spell(d.QualifiedName())), nil
		}
	}
	return null, nil
}
