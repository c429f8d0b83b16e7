package ddl

import (
	"cmp"
	"slices"

	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/engine/catalog"
	"github.com/tamsim/tamsim/internal/engine/exec"
	"github.com/tamsim/tamsim/internal/engine/sequence"
	"github.com/tamsim/tamsim/internal/engine/xact"
	"github.com/tamsim/tamsim/internal/sql"
	"github.com/tamsim/tamsim/slot"
)

func (st *statement) createSequence(n *sql.CreateSequence) error {
	s, err := st.newRelation(n.NewRelation)
	if s == nil {
		return unplaced(err)
	}
	options, first, err := sequence.Define(slot.Int8, n.Options)
	s.Sequence = &catalog.Sequence{Options: options}
	if err := cmp.Or(err, st.setOwner(s, n.Options)); err != nil {
		return err
	}
	return st.installSequence(s, first)
}

func (st *statement) alterSequence(n *sql.AlterSequence) error {
	switch r, err := st.toAlter(n.Name, n.IfExists); {
	case !r.Exists():
		return err
	case r.Kind() != sql.Sequence:
		return exec.NotFor(r, `cannot open relation "%s"`)
	default:
		return st.changeSequence(r.Table, n.Options)
	}
}

// changeSequence moves a sequence to new storage, so that an abort can undo it.
func (st *statement) changeSequence(old *catalog.Table, said sql.SequenceOptions) error {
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
		return sql.At(said.Name.Pos, pgerr.New(pgerr.SyntaxError, "invalid sequence option SEQUENCE NAME"))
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
	case r.Table.Column(owner.Column) == nil:
		return noColumn(r.Table, owner.Column)
	}
	return nil
}

// checkSequencesLast keeps a permanent table from needing a temporary sequence.
func (a *alteration) checkSequencesLast() error {
	for _, ref := range a.next.SequenceRefs() {
		if _, temporary := catalog.ParseRef(ref); temporary && !a.next.Temporary {
			return pgerr.Unsupported("a temporary sequence in a default or a check of a permanent table")
		}
	}
	return nil
}

// identityOf returns the identity column whose sequence s is, or nil.
func (st *statement) identityOf(s *catalog.Table) *catalog.Column {
	if s.Owner() == "" {
		return nil
	}
	c := st.Schema(s.Temporary).Table(s.Owner()).Column(s.Sequence.OwnerColumn)
	if c.Identity == "" || !slices.Contains(c.Sequences, s.Ref()) {
		return nil
	}
	return c
}

// addSequence makes a sequence that a column owns and takes its default from.
func (a *alteration) addSequence(c *catalog.Column, said sql.SequenceOptions) error {
	options, first, err := sequence.Define(c.Type, said)
	if err != nil {
		return err
	}
	return a.addSequenceWith(c, said.Name, options, first)
}

func (a *alteration) addSequenceWith(c *catalog.Column, name *sql.Name, options sequence.Options, first sequence.State) (err error) {
	t := a.next
	s := &catalog.Table{Definition: catalog.Definition{
		Unlogged: t.Unlogged, Temporary: t.Temporary,
		Sequence: &catalog.Sequence{Options: options, OwnerTable: t.Name, OwnerColumn: c.Name},
	}}
	if name == nil {
		s.Name, err = a.chooseName(c.Name, "seq")
	} else {
		s.Name, err = name.Text, a.claimFor(t, name.Text)
	}
	if err != nil {
		return err
	}
	c.Default, c.Sequences = "nextval("+sql.QuoteLiteral(exec.Spell(s.QualifiedName()))+")", []string{s.Ref()}
	return a.installSequence(s, first)
}

func (a *alteration) addIdentity(c *catalog.Column, id sql.Identity) error {
	switch {
	case !sequence.Counts(c.Type):
		return pgerr.New(pgerr.InvalidParameterValue, "identity column type must be smallint, integer, or bigint")
	case id.Options.Type != nil:
		return pgerr.New(pgerr.SyntaxError, "conflicting or redundant options")
	}
	c.Identity = id.When
	return a.addSequence(c, id.Options)
}

// copyIdentity makes c an identity like another table's column, with a new sequence.
func (a *alteration) copyIdentity(c *catalog.Column, like catalog.Column) error {
	name, temporary := catalog.ParseRef(like.Sequences[0])
	options := a.Schema(temporary).Table(name).Sequence.Options
	c.Identity = like.Identity
	return a.addSequenceWith(c, nil, options, sequence.State{Last: options.Start})
}

// makeIdentity is ALTER COLUMN … ADD GENERATED … AS IDENTITY.
func (a *alteration) makeIdentity(n *sql.AddIdentity) error {
	t, c := a.next, a.next.Column(n.Column)
	switch {
	case a.only && t.PartitionKey != nil:
		return pgerr.New(pgerr.InvalidTableDefinition, "cannot add identity to a column of only the partitioned table")
	case t.PartitionOf != nil:
		return pgerr.New(pgerr.InvalidTableDefinition, "cannot add identity to a column of a partition")
	case !c.NotNull:
		return exec.ColumnError(pgerr.ObjectNotInPrerequisiteState, t, c.Name, "must be declared NOT NULL before identity can be added")
	case c.Identity != "":
		return exec.ColumnError(pgerr.ObjectNotInPrerequisiteState, t, c.Name, "is already an identity column")
	case c.Default != "":
		return exec.ColumnError(pgerr.ObjectNotInPrerequisiteState, t, c.Name, "already has a default value")
	}
	if err := a.addIdentity(c, n.Identity); err != nil {
		return err
	}
	return a.shareIdentity(*c)
}

func identitiesOf(t *catalog.Table) []catalog.Column {
	return slices.DeleteFunc(slices.Clone(t.Columns), func(c catalog.Column) bool { return c.Identity == "" })
}

// shareIdentity gives the table and its partitions a column's identity, with its
// sequence, or its lack of one.
func (a *alteration) shareIdentity(above catalog.Column) error {
	c := a.next.Column(above.Name)
	if c.Identity == "" && c.Default != "" {
		return defaultUnderIdentity()
	}
	c.Identity, c.Default, c.Sequences = above.Identity, above.Default, above.Sequences
	return a.handDown(func(p *alteration) error { return p.shareIdentity(above) })
}

// PostgreSQL keeps such a default, unused, for the day that the partition is detached.
func defaultUnderIdentity() error {
	return pgerr.Unsupported("a partition's own default for an identity column")
}
