package ddl

import (
	"slices"

	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/engine/catalog"
	"github.com/tamsim/tamsim/internal/engine/exec"
	"github.com/tamsim/tamsim/internal/engine/sequence"
	"github.com/tamsim/tamsim/internal/engine/xact"
	"github.com/tamsim/tamsim/internal/sql"
	"github.com/tamsim/tamsim/slot"
)

func (st *statement) planCreateSequence(n *sql.CreateSequence) (exec.Plan, error) {
	const tag = "CREATE SEQUENCE"
	s, err := st.newRelation(n.NewRelation)
	if s == nil {
		return exec.Done(tag), unplaced(err)
	}
	options, first, err := sequence.Define(slot.Int8, n.Options)
	if err != nil {
		return exec.Plan{}, err
	}
	s.Sequence = &catalog.Sequence{Options: options}
	if err := st.setOwner(s, n.Options); err != nil {
		return exec.Plan{}, err
	}
	return change(tag, func() error { return st.installSequence(s, first) }), nil
}

func (st *statement) planAlterSequence(n *sql.AlterSequence) (exec.Plan, error) {
	const tag = "ALTER SEQUENCE"
	r, err := st.toAlter(n.Name, n.IfExists)
	if !r.Exists() {
		return exec.Done(tag), err
	}
	if r.Kind() != sql.Sequence {
		return exec.Plan{}, exec.NotFor(r, `cannot open relation "%s"`)
	}
	return change(tag, func() error { return st.alterSequence(r.Table, n.Options) }), nil
}

// alterSequence moves a sequence to new storage, so that an abort can undo it.
func (st *statement) alterSequence(old *catalog.Table, said sql.SequenceOptions) error {
	s := old.Clone()
	s.Sequence = new(*old.Sequence)
	if err := st.setOwner(s, said); err != nil {
		return err
	}
	if said == (sql.SequenceOptions{OwnedBy: said.OwnedBy}) {
		st.put(s)
		st.OpenSequence(s).Memory.DropCache()
		return nil
	}
	state, err := st.OpenSequence(old).State()
	if err != nil {
		return err
	}
	s.Sequence.Options, state, err = s.Sequence.Alter(state, said)
	if err != nil {
		return err
	}
	return st.installSequence(s, state)
}

// installSequence gives s new storage in this state, and puts it in the catalog.
func (st *statement) installSequence(s *catalog.Table, state sequence.State) (err error) {
	s.Storage, err = st.Allocate("", false)
	if err != nil {
		return err
	}
	if s.Sequence.ID == 0 {
		s.Sequence.ID = s.Storage.File
		for _, c := range sequence.Desc.Columns() {
			s.Columns = append(s.Columns, catalog.Column{Name: c.Name, Type: c.Type, NotNull: c.NotNull})
		}
	}
	st.put(s)
	st.Backend.SequenceMoved(s)
	return st.Engine.SequenceOf(&st.Statement, s).Create(state)
}

// setOwner carries out OWNED BY, if that was said.
func (st *statement) setOwner(s *catalog.Table, said sql.SequenceOptions) error {
	owner := said.OwnedBy
	switch {
	case said.Name != nil:
		return exec.At(said.Name.Pos, pgerr.New(pgerr.SyntaxError, "invalid sequence option SEQUENCE NAME"))
	case owner == nil:
		return nil
	case st.identityOf(s) != nil:
		return pgerr.New(pgerr.FeatureNotSupported, "cannot change ownership of identity sequence").
			WithDetail(`Sequence "%s" is linked to table "%s".`, s.Name, s.Sequence.OwnerTable)
	}
	s.Sequence.OwnerTable, s.Sequence.OwnerColumn = owner.Table.Text, owner.Column
	if owner.Column == "" {
		return nil
	}
	switch r, err := st.Relation(owner.Table, xact.Share); {
	case err != nil:
		return err
	case r.Kind() != sql.Table:
		return exec.NotFor(r, `sequence cannot be owned by relation "%s"`)
	case r.Table.Temporary != s.Temporary:
		return pgerr.New(pgerr.ObjectNotInPrerequisiteState, "sequence must be in same schema as table it is linked to")
	case r.Table.ColumnNumber(owner.Column) < 0:
		return exec.ColumnError(pgerr.UndefinedColumn, r.Table, owner.Column, "does not exist")
	}
	return nil
}

// checkSequencesLast keeps a permanent table from needing a temporary sequence.
func checkSequencesLast(t *catalog.Table) error {
	for _, ref := range t.SequenceRefs() {
		if _, temporary := catalog.ParseRef(ref); temporary && !t.Temporary {
			return pgerr.Unsupported("a temporary sequence in a default or a check of a permanent table")
		}
	}
	return nil
}

// identityOf returns the identity column whose sequence s is, or nil.
func (st *statement) identityOf(s *catalog.Table) *catalog.Column {
	if s.Sequence == nil || s.Sequence.OwnerTable == "" {
		return nil
	}
	t := st.Schema(s.Temporary).Table(s.Sequence.OwnerTable)
	if c := &t.Columns[t.ColumnNumber(s.Sequence.OwnerColumn)]; c.Identity != "" && slices.Contains(c.Sequences, s.Ref()) {
		return c
	}
	return nil
}

// addSequence makes a sequence that a column of t owns and takes its default from.
func (st *statement) addSequence(t *catalog.Table, c *catalog.Column, said sql.SequenceOptions) error {
	options, first, err := sequence.Define(c.Type, said)
	if err != nil {
		return err
	}
	return st.addSequenceWith(t, c, said.Name, options, first)
}

func (st *statement) addSequenceWith(t *catalog.Table, c *catalog.Column, name *sql.Name, options sequence.Options, first sequence.State) (err error) {
	s := &catalog.Table{Definition: catalog.Definition{
		Unlogged: t.Unlogged, Temporary: t.Temporary,
		Sequence: &catalog.Sequence{Options: options, OwnerTable: t.Name, OwnerColumn: c.Name},
	}}
	switch {
	case name == nil:
		s.Name, err = st.chooseName(t, c.Name, "seq")
	case name.Text == t.Name:
		err = nameTaken(t.Name)
	default:
		s.Name = name.Text
		_, err = st.claim(s.Name, t.Temporary, false)
	}
	if err != nil {
		return err
	}
	c.Default, c.Sequences = "nextval("+sql.QuoteLiteral(exec.Spell(s.QualifiedName()))+")", []string{s.Ref()}
	return st.installSequence(s, first)
}

func (st *statement) addIdentity(t *catalog.Table, c *catalog.Column, id sql.Identity) error {
	switch {
	case !sequence.Counts(c.Type):
		return pgerr.New(pgerr.InvalidParameterValue, "identity column type must be smallint, integer, or bigint")
	case id.Options.Type != nil:
		return pgerr.New(pgerr.SyntaxError, "conflicting or redundant options")
	}
	c.Identity = catalog.ByDefault
	if id.Always {
		c.Identity = catalog.Always
	}
	return st.addSequence(t, c, id.Options)
}

// copyIdentity makes c an identity like another table's column, with a new sequence.
func (st *statement) copyIdentity(t *catalog.Table, c *catalog.Column, like catalog.Column) error {
	name, temporary := catalog.ParseRef(like.Sequences[0])
	options := st.Schema(temporary).Table(name).Sequence.Options
	c.Identity = like.Identity
	return st.addSequenceWith(t, c, nil, options, sequence.State{Last: options.Start})
}
