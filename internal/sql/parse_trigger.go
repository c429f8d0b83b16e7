package sql

import (
	"cmp"
	"strings"

	"github.com/tamsim/tamsim/internal/base/pgerr"
)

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

// Timing is when a trigger fires.
type Timing string

// The times at which a trigger can fire.
const (
	Before   Timing = "before"   // the row is checked and stored
	After    Timing = "after"    // the statement's last flush
	Deferred Timing = "deferred" // until the commit
)

// CreateTrigger is CREATE TRIGGER, for each inserted row.
type CreateTrigger struct {
	Name, Function string
	Table          Name
	Timing         Timing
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

// ParseFunction parses the body of a function in the language sql.
func ParseFunction(body string) (*Select, error) {
	all, err := Parse(body)
	if len(all) == 1 {
		if query, ok := all[0].(*Select); ok {
			return query, nil
		}
	}
	return nil, cmp.Or[error](err, pgerr.Unsupported("a function whose body is not one SELECT"))
}

// ParseTrigger parses the body of a trigger function.
func ParseTrigger(body string) (*TriggerBody, error) { return parse(body, nil, (*parser).triggerBody) }

// Calls reports whether SQL that was parsed before calls the named function.
func Calls(text, function string) bool {
	lex := newLexer(text)
	for last, tok := (token{}), lex.next(); tok.kind != tokEnd; last, tok = tok, lex.next() {
		if tok.is("(") && last.isIdent() && TruncateName(last.text) == function {
			return true
		}
	}
	return false
}

func (p *parser) triggerBody() *TriggerBody {
	const beyond = "PL/pgSQL other than BEGIN, NEW.column := expression, INSERT, and a last RETURN NEW or NULL"
	body := new(TriggerBody)
	p.demand(p.accept("begin"), beyond)
	for line, counted := 1, 0; !p.accept("return"); {
		line += strings.Count(p.lex.src[counted:p.tok.start], "\n")
		counted = p.tok.start
		step := Step{Line: line}
		if p.phrase("insert", "into") {
			step.Insert = p.insert()
			p.demand(step.Insert.Returning == nil, beyond)
		} else {
			p.demand(p.accept("new", "."), beyond)
			step.Column = p.label()
			p.demand(p.acceptAny(":=", "="), beyond)
			step.Value = p.expr()
		}
		p.demand(p.accept(";"), beyond)
		body.Steps = append(body.Steps, step)
	}
	body.ReturnsNull = p.sees("null")
	p.demand(p.acceptAny("new", "null") && p.accept(";", "end"), beyond)
	p.accept(";")
	return body
}

func (p *parser) functionName() Name {
	name := p.qualified(Name{Pos: p.pos(), Text: p.take(p.tok.isIdent() && !reserved[p.tok.spelling()]).text})
	p.demand(name.Schema != Temp, "a temporary function")
	return name
}

func (p *parser) signature() Signature {
	s := Signature{Name: p.functionName()}
	if p.accept("(", ")") {
		s.Params = []Parameter{}
	} else if p.sees("(") {
		s.Params = parenList(p, p.parameter)
	}
	return s
}

func (p *parser) parameter() (param Parameter) {
	p.refuse(features{"out": "", "inout": "", "variadic": ""})
	p.accept("in")
	if _, isType := typeWords[p.tok.spelling()]; !isType && !p.sees("double", "precision") && p.peek(1).isIdent() && !p.peek(1).is("default") {
		param.Name = p.label()
	}
	param.Type = p.typeName()
	p.refuseIf(p.seesAny("default", "="), "a default for a parameter")
	return param
}

func (p *parser) createFunction() *CreateFunction {
	f := &CreateFunction{Signature: p.signature()}
	p.require(f.Params != nil)
	p.demand(p.accept("returns") && !p.sees("table"), "a function that does not return one value")
	wanted := "plpgsql"
	if p.tok.isIdent() && p.tok.text == "trigger" { // which a dump may quote
		p.advance()
	} else {
		f.Result, wanted = new(p.typeName()), "sql"
	}
	options := map[string]string{}
	for !p.seesEnd() {
		pos, option, value := p.pos(), p.tok.spelling(), p.tok.spelling()
		switch {
		case p.accept("as"):
			value = p.string()
			p.refuseIf(p.sees(","), "a function in a library")
		case p.accept("language"):
			value = p.take(p.tok.isIdent() || p.tok.kind == tokString).text
		case p.acceptAny("volatile", "stable", "immutable"):
			option = "volatility"
		default:
			p.unsupported(strings.ToUpper(p.label()) + " in CREATE FUNCTION")
		}
		_, twice := options[option]
		failIf(twice, pos, pgerr.SyntaxError, "conflicting or redundant options")
		options[option] = value
	}
	_, hasBody := options["as"]
	failIf(options["language"] == "", 0, pgerr.InvalidFunctionDefinition, "no language specified")
	failIf(!hasBody, 0, pgerr.InvalidFunctionDefinition, "no function body specified")
	if options["language"] != wanted {
		failAt(0, pgerr.Unsupported("this function in language "+options["language"]).
			WithHint("Write a trigger function in plpgsql, and any other in sql."))
	}
	f.Body, f.Volatility = options["as"], cmp.Or(Volatility(options["volatility"]), Volatile)
	return f
}

func (p *parser) createTrigger() *CreateTrigger {
	const beyond = "a trigger other than BEFORE or AFTER INSERT, FOR EACH ROW, without WHEN or arguments"
	t := &CreateTrigger{Name: p.name().Text, Timing: Timing(p.tok.text)}
	p.demand(p.acceptAny("before", "after") && p.accept("insert", "on"), beyond)
	t.Table = p.tableName().Unplaced()
	p.demand((p.accept("for", "each", "row") || p.accept("for", "row")) && p.accept("execute"), beyond)
	p.takeAny("function", "procedure")
	t.Function = p.functionName().Text
	p.expect("(")
	p.demand(p.accept(")"), beyond)
	return t
}

func (p *parser) dropTrigger() *DropTrigger {
	d := &DropTrigger{IfExists: p.accept("if", "exists"), Name: p.name().Text}
	p.expect("on")
	d.Table = p.tableName().Unplaced()
	p.acceptAny("restrict", "cascade") // nothing can depend on a trigger
	return d
}

func (p *parser) enableTrigger() *EnableTrigger {
	e := &EnableTrigger{Enable: p.advance().is("enable")}
	p.expect("trigger")
	e.All = p.sees("all")
	if !p.acceptAny("all", "user") {
		e.Name = p.name().Text
	}
	return e
}
