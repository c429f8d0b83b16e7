package sql

// A Statement is a pointer to one of the types that have its method.
type Statement interface{ statement() }

// Pos is the place of a token as errors report it: a count of characters from
// the start of the parsed text, the first being 1.
type Pos int

// Name is an identifier, folded and truncated.
type Name struct {
	Schema string // of a relation whose name is qualified: Public or Temp
	Text   string
	Only   bool // the name follows ONLY, and means no partition
	Pos    Pos
}

// The schemas.
const (
	Public  = "public"
	Temp    = "pg_temp"    // the session's own
	Catalog = "pg_catalog" // only of pg_class, and only in FROM
)

// Unplaced returns the name without its position, for the statements in which
// PostgreSQL's errors do not point at it.
func (n Name) Unplaced() Name { return Name{Schema: n.Schema, Text: n.Text, Only: n.Only} }

// TypeName is a type as written, for slot.LookupType to resolve. Name is in
// lower case with single spaces: "double precision".
type TypeName struct {
	Name string
	Mods []int
	Pos  Pos
}

// Insert is INSERT.
type Insert struct {
	Table      Name
	Alias      string
	Columns    []Name
	Overriding string  // whose value is set aside in an identity column: "system", "user" or ""
	Source     *Select // nil for DEFAULT VALUES
	Returning  []Target
}

// Select is SELECT, TABLE or VALUES.
type Select struct {
	// The first rows of VALUES, two at least if it has two: see [Select.AllValues].
	// With them, only Limit and Offset may be set too.
	Values [][]Expr
	Later  *LaterValues

	Targets []Target
	From    *From // or nil
	Where   Expr  // or nil, like the two below
	Limit   Expr
	Offset  Expr
}

// Target is an entry of a select list or of RETURNING.
type Target struct {
	Expr  Expr // may be a *Star
	Alias string
}

// From is the source of a Select's rows: a table, unless Func or Query is set.
type From struct {
	Table   Name
	Func    *Call
	Query   *Select
	Alias   string
	Columns []Name // new names for the first columns
}

// Copy is COPY.
type Copy struct {
	Table   Name
	Columns []Name
	Query   *Select // in place of Table, or nil
	From    bool
	Stdio   bool   // STDIN or STDOUT
	File    string // unless Stdio
	Options []Option
	Where   Expr // or nil
}

// Option is an entry of a list of options, such as COPY's, whose old syntax is
// translated to the new.
type Option struct {
	Name  string
	Kind  OptionKind
	Value string   // of an OptionString or OptionNumber
	List  []string // of an OptionList
	Pos   Pos
}

// OptionKind is the form of an option's argument.
type OptionKind uint8

// The forms of argument.
const (
	OptionNone   OptionKind = iota
	OptionString            // quoted, or a bare word
	OptionNumber
	OptionStar
	OptionList
)

// Begin is BEGIN or START TRANSACTION.
type Begin struct {
	Tag string // the command tag, which follows the spelling
}

// Commit is COMMIT or END.
type Commit struct{}

// Rollback is ROLLBACK or ABORT.
type Rollback struct{}

// Checkpoint is CHECKPOINT.
type Checkpoint struct{}

// Set is SET. Name is in lower case; a list of values is joined by ", ".
type Set struct {
	Name    string
	Value   string
	Default bool // TO DEFAULT, in place of Value
	Local   bool
}

// Show is SHOW. Name is in lower case, or "" for ALL.
type Show struct{ Name string }

// Reset is RESET. Name is in lower case, or "" for ALL.
type Reset struct{ Name string }

// Close is CLOSE. The Name is "" for ALL.
type Close struct{ Name string }

// Discard is DISCARD of ALL, PLANS, SEQUENCES or TEMP.
type Discard struct{ What string }

// Deallocate is DEALLOCATE. Name is "" for ALL.
type Deallocate struct{ Name string }

// Explain is EXPLAIN of a *Select, *Insert, *CreateTableAs, *Refresh or, unlike
// in PostgreSQL, a *Copy.
type Explain struct {
	Statement Statement
	Analyze   bool
	NoTiming  bool // TIMING OFF or SUMMARY OFF: print nothing that varies between runs
	JSON      bool // FORMAT JSON
}

func (*Insert) statement()     {}
func (*Select) statement()     {}
func (*Copy) statement()       {}
func (*Begin) statement()      {}
func (*Commit) statement()     {}
func (*Rollback) statement()   {}
func (*Checkpoint) statement() {}
func (*Set) statement()        {}
func (*Show) statement()       {}
func (*Reset) statement()      {}
func (*Close) statement()      {}
func (*Discard) statement()    {}
func (*Deallocate) statement() {}
func (*Explain) statement()    {}

// Texts returns the text of each name.
func Texts(names []Name) []string {
	var list []string
	for _, name := range names {
		list = append(list, name.Text)
	}
	return list
}
