package sql

// RelationKind is a kind of relation, as messages name it.
type RelationKind string

// The kinds of relation. They share one set of names.
const (
	Table    RelationKind = "table"
	MatView  RelationKind = "materialized view"
	Index    RelationKind = "index"
	Sequence RelationKind = "sequence"
)

// NewRelation is how CREATE begins for a table, a view or a sequence.
type NewRelation struct {
	Name        Name
	Unlogged    bool
	Temporary   bool
	IfNotExists bool
}

// TableHead is all that a new table is told besides its columns.
type TableHead struct {
	NewRelation
	Using      string   // the access method, or ""
	Parameters []Option // of WITH
	OnCommit   OnCommit
}

// OnCommit is what becomes of a temporary table at each commit, or "" if not said.
type OnCommit string

// The forms of ON COMMIT.
const (
	PreserveRows OnCommit = "preserve rows"
	DeleteRows   OnCommit = "delete rows"
	DropTable    OnCommit = "drop"
)

// CreateTable is CREATE TABLE with a list of columns.
type CreateTable struct {
	TableHead
	Columns     []ColumnDef
	Constraints []Constraint // the columns' too, in the order written
	PartitionBy *PartitionBy // or nil
	PartitionOf *PartitionOf // or nil
}

// ColumnDef is a column of a new table or, if Like is set, all the columns of
// an old one.
type ColumnDef struct {
	Name     Name
	Type     TypeName // for a serial column, its integer type
	NotNull  bool
	Default  *StoredExpr // or nil. It excludes Serial and Identity
	Serial   bool
	Identity *Identity // or nil
	Like     *Like

	NotNullName string // given by CONSTRAINT, or ""
}

// StoredExpr is an expression that the catalog keeps as text.
type StoredExpr struct {
	Expr Expr
	Text string // for [ParseExpr]
	Pos  Pos    // where Text begins
}

// Identity is GENERATED … AS IDENTITY.
type Identity struct {
	When    Generated
	Options SequenceOptions
}

// Generated is when an identity column takes its sequence's value: "always" or "by default".
type Generated string

// Always refuses any other value.
const Always Generated = "always"

// Like is a LIKE clause, with what it includes besides names, types and NOT NULL.
type Like struct {
	Table                                    Name
	Constraints, Defaults, Identity, Indexes bool
}

// Constraint is a constraint other than NOT NULL.
type Constraint struct {
	Kind       ConstraintKind
	Name       string      // given by CONSTRAINT, or ""
	Columns    []Name      // of a key. No column is in it twice
	Parameters []Option    // of a key's index
	Check      *StoredExpr // of a Check
	NotValid   bool        // old rows need not pass it
	References *References // of a ForeignKey
	Pos        Pos
}

// References is what a foreign key says after its own columns. Its actions are
// dropped, since no row is ever updated or deleted.
type References struct {
	Table     Name
	Columns   []Name // nil for the primary key
	MatchFull bool
	Timing    Timing // After or Deferred
}

// ConstraintKind is a kind of constraint, as messages name it.
type ConstraintKind string

// The kinds of constraint.
const (
	PrimaryKey ConstraintKind = "primary key"
	Unique     ConstraintKind = "unique"
	Check      ConstraintKind = "check"
	ForeignKey ConstraintKind = "foreign key"
)

// CreateTableAs is CREATE TABLE AS or CREATE MATERIALIZED VIEW.
type CreateTableAs struct {
	TableHead
	MatView   bool
	Columns   []Name // new names for the query's first columns
	Query     *Select
	QueryText string // the source of Query, for [ParseSelect]
	QueryPos  Pos    // where QueryText begins
	NoData    bool
}

// Refresh is REFRESH MATERIALIZED VIEW.
type Refresh struct {
	Name   Name
	NoData bool
}

// CreateIndex is CREATE INDEX.
type CreateIndex struct {
	Name        string // or ""
	Table       Name
	Unique      bool
	IfNotExists bool
	Using       string // or ""
	Columns     []Name
	Classes     []Class // those that are named
	Parameters  []Option
}

// Class is the operator class of the index's column at some place. It is one of the
// *_pattern_ops, which compare bytes, as all our strings do.
type Class struct {
	Place int
	Name  string
}

// CreateSequence is CREATE SEQUENCE.
type CreateSequence struct {
	NewRelation
	Options SequenceOptions
}

// AlterSequence is ALTER SEQUENCE with the options of CREATE SEQUENCE.
type AlterSequence struct {
	Name     Name
	IfExists bool
	Options  SequenceOptions
}

// SequenceOptions are nil where nothing was said. A number is as written, and is
// "" for NO MINVALUE, NO MAXVALUE and a bare RESTART.
type SequenceOptions struct {
	Type                                       *TypeName
	Increment, Min, Max, Start, Restart, Cache *string
	Cycle                                      *bool
	OwnedBy                                    *Owner
	Name                                       *Name // SEQUENCE NAME, of an identity
}

// Owner is the column of OWNED BY. The zero value is NONE.
type Owner struct {
	Table  Name
	Column string
}

// Drop is DROP of one kind of relation.
type Drop struct {
	Kind     RelationKind
	Names    []Name
	IfExists bool
	Cascade  bool
}

// Truncate is TRUNCATE.
type Truncate struct {
	Names           []Name
	RestartIdentity bool
	Cascade         bool
}

// Alter is ALTER TABLE, or its like for another kind of relation.
type Alter struct {
	Kind     RelationKind
	Name     Name
	IfExists bool
	Actions  []Action
}

// An Action is a change that Alter makes: a *Constraint to add, or a pointer to one of the types below.
type Action interface{ action() }

type (
	// SetAccessMethod has the Method "" for DEFAULT.
	SetAccessMethod struct{ Method string }
	// SetParameters is SET (…) or RESET (…).
	SetParameters struct {
		Parameters []Option
		Reset      bool
	}
	// DropConstraint is DROP CONSTRAINT.
	DropConstraint struct {
		Name     string
		IfExists bool
		Cascade  bool
	}
	// ValidateConstraint is VALIDATE CONSTRAINT.
	ValidateConstraint struct{ Name string }
	// SetDefault has a nil Default for DROP DEFAULT.
	SetDefault struct {
		Column  string
		Default *StoredExpr
	}
	// SetNotNull is SET NOT NULL or DROP NOT NULL.
	SetNotNull struct {
		Column  string
		NotNull bool
	}
	// AddIdentity is ADD GENERATED … AS IDENTITY.
	AddIdentity struct {
		Column string
		Identity
	}
	// SetStatistics is SET STATISTICS, without the number: there is no ANALYZE.
	SetStatistics struct{ Column string }
	// MarkIndex is CLUSTER ON or REPLICA IDENTITY. In a form that names none, the Index is "".
	MarkIndex struct{ Index string }
	// OwnerTo is OWNER TO, without the role: there are none.
	OwnerTo struct{}
)

// Vacuum is VACUUM or ANALYZE, without its options.
type Vacuum struct {
	Verb   string
	Tables []Name
}

func (*CreateTable) statement()    {}
func (*CreateTableAs) statement()  {}
func (*Refresh) statement()        {}
func (*CreateIndex) statement()    {}
func (*CreateSequence) statement() {}
func (*AlterSequence) statement()  {}
func (*Drop) statement()           {}
func (*Truncate) statement()       {}
func (*Alter) statement()          {}
func (*Vacuum) statement()         {}

func (*SetAccessMethod) action()    {}
func (*SetParameters) action()      {}
func (*Constraint) action()         {}
func (*DropConstraint) action()     {}
func (*SetDefault) action()         {}
func (*SetNotNull) action()         {}
func (*AddIdentity) action()        {}
func (*MarkIndex) action()          {}
func (*ValidateConstraint) action() {}
func (*SetStatistics) action()      {}
func (*OwnerTo) action()            {}
