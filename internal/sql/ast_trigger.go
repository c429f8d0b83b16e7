package sql

// Signature names a function.
type Signature struct {
	Name   Name
	Params []Parameter // nil if there are no parentheses
}

// Parameter is a parameter of a function.
type Parameter struct {
	Name string // or ""
	Type TypeName
}

// Volatility says whether a function sees what its caller has written so far.
// Only one that is "volatile" does. The others are "stable" and "immutable".
type Volatility string

// Volatile is the default.
const Volatile Volatility = "volatile"

// CreateFunction is CREATE FUNCTION.
type CreateFunction struct {
	Signature
	Result     *TypeName // nil for a trigger function
	Volatility Volatility
	Body       string // for [ParseFunction] or [ParseTrigger]
}

// DropFunction is DROP FUNCTION.
type DropFunction struct {
	Functions         []Signature
	IfExists, Cascade bool
}

// CreateTrigger is CREATE TRIGGER, for each inserted row.
type CreateTrigger struct {
	Name, Function string
	Table          Name
	Before         bool
}

// DropTrigger is DROP TRIGGER.
type DropTrigger struct {
	Name     string
	Table    Name
	IfExists bool
}

// EnableTrigger is the [Action] ENABLE TRIGGER or DISABLE TRIGGER.
type EnableTrigger struct {
	Enable bool
	Name   string // or "" for USER and ALL
	All    bool   // those of foreign keys too
}

// TriggerBody is the body of a trigger function.
type TriggerBody struct {
	Steps       []Step
	ReturnsNull bool
}

// Step is an INSERT or, if that is nil, NEW.Column := Value.
type Step struct {
	Insert *Insert
	Column string
	Value  Expr
	Line   int
}

func (*CreateFunction) statement() {}
func (*DropFunction) statement()   {}
func (*CreateTrigger) statement()  {}
func (*DropTrigger) statement()    {}
func (*EnableTrigger) action()     {}
