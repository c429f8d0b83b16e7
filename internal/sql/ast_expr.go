package sql

// An Expr is a pointer to one of the expression types in this file.
type Expr interface {
	// Position returns the place of the node's own token: an operator's, not
	// its left operand's.
	Position() Pos
}

// Position implements [Expr], for the types that embed a Pos.
func (p Pos) Position() Pos { return p }

// Literal is a constant. A number's Text may begin with "-"; an integer's is
// decimal and without underscores, however it was written.
type Literal struct {
	Pos
	Kind LiteralKind
	Text string
}

// LiteralKind is the form of a constant.
type LiteralKind uint8

// The forms of constant.
const (
	Null LiteralKind = iota
	Boolean
	Integer
	Decimal
	String
)

// Param is a parameter of a prepared statement: $1.
type Param struct {
	Pos
	Number int
}

// ColumnRef is a column's name, perhaps after a table's.
type ColumnRef struct {
	Pos
	Table, Column string
}

// Star is * or table.*.
type Star struct {
	Pos
	Table string
}

// Default is the keyword DEFAULT in place of a value.
type Default struct{ Pos }

// Operator is a prefix operator if Left is nil, else an infix one. "!=" is
// spelled "<>".
type Operator struct {
	Pos
	Name        string
	Left, Right Expr
}

// Logic is AND or OR over two or more arguments, or NOT over one.
type Logic struct {
	Pos
	Op   string
	Args []Expr
}

// Is is a test that is never NULL: X IS [NOT] NULL, TRUE, FALSE or UNKNOWN.
type Is struct {
	Pos
	X    Expr
	Not  bool
	What string
}

// Distinct is IS [NOT] DISTINCT FROM.
type Distinct struct {
	Pos
	Left, Right Expr
	Not         bool
}

// Between is X [NOT] BETWEEN Low AND High.
type Between struct {
	Pos
	X, Low, High Expr
	Not          bool
}

// In is X [NOT] IN (List).
type In struct {
	Pos
	X    Expr
	List []Expr
	Not  bool
}

// Case is CASE, with or without an operand.
type Case struct {
	Pos
	X     Expr // or nil, like Else
	Whens []When
	Else  Expr
}

// When is an arm of a Case.
type When struct {
	Cond, Then Expr
	Pos        Pos
}

// Cast is CAST, "::", or a string after a type's name.
type Cast struct {
	Pos
	X    Expr
	Type TypeName
}

// Call is a call of a function or an aggregate, or COALESCE or its like.
type Call struct {
	Pos
	Public bool // the name is qualified, and so is no built-in one
	Name   string
	Args   []Expr
	Star   bool // count(*)
}

// Start returns the place at which errors about e point: where it begins.
func Start(e Expr) Pos {
	var first Expr
	switch e := e.(type) {
	case *Operator:
		first = e.Left
	case *Logic:
		first = e.Args[0]
	case *Is:
		first = e.X
	case *Distinct:
		first = e.Left
	case *Between:
		first = e.X
	case *In:
		first = e.X
	case *Cast:
		if l, ok := e.X.(*Literal); ok && l.Kind == String {
			return l.Pos // the cast only says what type the constant has
		}
		first = e.X
	}
	if first == nil {
		return e.Position()
	}
	return min(e.Position(), Start(first))
}
