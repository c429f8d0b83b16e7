package sql

import (
	"strconv"
	"strings"
)

// primary parses an operand that is no plain constant and has no operator of its own.
func (p *parser) primary() Expr {
	t, at := p.tok, p.pos()
	p.refuse(otherPrimaries)
	p.refuseIf(p.sees("collation", "for"), "COLLATION FOR")
	p.refuseIf(p.sees("operator", "("), "OPERATOR")
	switch {
	case t.kind == tokParam:
		number, _ := strconv.Atoi(p.advance().text) // the lexer has checked it
		return &Param{at, number}
	case p.accept("("):
		e := p.exprNoQuery()
		p.refuse(features{",": "a row constructor"})
		p.expect(")")
		p.refuse(features{".": "field selection"})
		return e
	case p.accept("null"):
		return &Literal{at, Null, ""}
	case p.acceptAny("true", "false"):
		return &Literal{at, Boolean, t.text}
	case p.accept("default"):
		return &Default{at}
	case p.acceptAny("current_date", "current_timestamp", "localtimestamp"):
		p.refuse(features{"(": strings.ToUpper(t.text) + " with a precision"})
		return &Call{Pos: at, Name: t.text}
	case p.accept("case"):
		return p.caseExpr(t.pos)
	case p.phrase("cast", "("):
		x := p.expr()
		p.expect("as")
		cast := &Cast{p.above(t.pos), x, p.typeName()}
		p.expect(")")
		return cast
	case p.seesTypedLiteral():
		return p.typedLiteral()
	case p.seesCall():
		return p.callOrTypedLiteral()
	case funcWords[t.spelling()]:
		p.advance() // it could only have begun a call
		p.syntaxError()
	}
	return p.columnRef()
}

func (p *parser) caseExpr(pos Pos) Expr {
	c := &Case{}
	if !p.sees("when") {
		c.X = p.expr()
	}
	for c.Whens == nil || p.sees("when") {
		when := p.take(p.sees("when"))
		cond := p.expr()
		p.expect("then")
		c.Whens = append(c.Whens, When{cond, p.expr(), when.pos})
	}
	if p.accept("else") {
		c.Else = p.expr()
	}
	p.expect("end")
	c.Pos = p.above(pos)
	return c
}

func (p *parser) columnRef() Expr {
	first := p.name()
	at, table, column := first.Pos, "", first.Text
	for p.accept(".") {
		refuseAt(table != "" && table != Public, at, otherSchema)
		table = column
		if p.accept("*") {
			return &Star{at, table}
		}
		column = p.label()
	}
	refuseAt(p.sees("(") && table != "", at, "a function outside pg_catalog and public")
	return &ColumnRef{at, table, column}
}

func (p *parser) seesCall() bool {
	if p.sees("pg_catalog", ".") || p.sees(Public, ".") {
		return p.peek(2).isIdent() && p.peek(3).is("(")
	}
	return p.tok.isIdent() && !reserved[p.tok.spelling()] && p.peek(1).is("(")
}

// callOrTypedLiteral tells f(2) from bpchar(2) 'ab', which only the string does.
func (p *parser) callOrTypedLiteral() Expr {
	start := *p
	call := p.call()
	if p.tok.kind != tokString || call.Args == nil {
		return call
	}
	*p = start
	return p.typedLiteral()
}

// plainCalls are the columnWords that are called like any function.
var plainCalls = wordSet("coalesce nullif greatest least substring")

func (p *parser) call() *Call {
	pos := p.pos()
	word := p.tok.spelling()
	p.refuseIf(columnWords[word] && !plainCalls[word], strings.ToUpper(word))
	p.accept("pg_catalog", ".")
	c := &Call{Public: p.accept(Public, "."), Name: p.label()}
	p.expect("(")
	p.refuse(features{"distinct": "DISTINCT in an aggregate"})
	switch {
	case word == "nullif":
		c.Args = []Expr{p.expr()}
		p.expect(",")
		c.Args = append(c.Args, p.expr())
	case plainCalls[word]:
		c.Args = list(p, p.expr)
		p.refuse(features{"from": "SUBSTRING with FROM", "for": "SUBSTRING with FOR"})
	case p.accept("*"):
		c.Star = true
	case p.accept("all"), !p.sees(")"):
		c.Args = list(p, p.argument)
	}
	p.refuse(features{"order": "ORDER BY", "=>": "a named argument", ":=": "a named argument"})
	p.expect(")")
	p.refuse(features{"over": "a window function", "filter": "", "within": "WITHIN GROUP"})
	c.Pos = p.above(pos)
	return c
}

func (p *parser) argument() Expr {
	p.refuse(features{"variadic": ""})
	return p.expr()
}

// typeWords are the keywords that begin a type, and whether it takes modifiers.
var typeWords = map[string]bool{
	"bigint": false, "boolean": false, "int": false, "integer": false, "json": false, "real": false, "smallint": false,
	"bit": true, "char": true, "character": true, "dec": true, "decimal": true, "float": true, "interval": true,
	"national": true, "nchar": true, "numeric": true, "time": true, "timestamp": true, "varchar": true,
}

// seesTypedLiteral reports whether a type and a string come next: date '2026-01-01'.
func (p *parser) seesTypedLiteral() bool {
	if !p.tok.isIdent() || reserved[p.tok.spelling()] {
		return false
	}
	next := p.peek(1)
	if p.sees("pg_catalog", ".") {
		return p.peek(3).kind == tokString
	}
	if typeWords[p.tok.spelling()] {
		zone := (next.is("with") || next.is("without")) && p.peek(2).is("time")
		if zone || next.is("(") || next.is("varying") || p.sees("national", "char") || p.sees("national", "character") {
			return true
		}
	}
	return next.kind == tokString || p.sees("double", "precision")
}

func (p *parser) typedLiteral() Expr {
	typ := p.typeName()
	if typ.Name == "character" && typ.Mods == nil {
		typ.Name = "bpchar" // char 'abc' is not char(1)
	}
	value := &Literal{p.pos(), String, p.string()}
	if typ.Name == "interval" {
		p.refuseIntervalFields()
	}
	return &Cast{p.above(typ.Pos), value, typ}
}

func (p *parser) refuseIntervalFields() {
	p.refuseIf(p.seesAny("year", "month", "day", "hour", "minute", "second"), "an interval with a field list")
}

func (p *parser) typeName() TypeName {
	p.refuse(features{"setof": ""})
	p.accept("pg_catalog", ".")
	word := p.tok.spelling()
	takesMods, keyword := typeWords[word]
	t := TypeName{Pos: p.pos()}
	t.Name = p.take(keyword || p.tok.isIdent() && !reserved[word] && !columnWords[word]).text
	switch word {
	case "double":
		if p.accept("precision") {
			t.Name = "double precision"
		}
	case "national", "nchar", "char", "character":
		if word == "national" {
			p.takeAny("char", "character")
		}
		t.Name = "character"
		if p.accept("varying") {
			t.Name = "character varying"
		}
	case "bit":
		p.accept("varying")
	case "interval":
		p.refuseIntervalFields()
	case "":
		refuseAt(t.Name == "char", t.Pos, `type "char"`)
	}
	if (takesMods || !keyword) && p.sees("(") {
		t.Mods = parenList(p, p.typeModifier)
	}
	if (word == "timestamp" || word == "time") && p.seesAny("with", "without") && p.peek(1).is("time") {
		if p.advance().is("with") {
			t.Name += " with time zone"
		}
		p.expect("time", "zone")
	}
	p.refuse(features{"[": "an array", "array": "an array", ".": "a type outside pg_catalog"})
	return t
}

func (p *parser) typeModifier() int {
	p.refuseIf(p.tok.kind == tokString || p.sees("("), "a type modifier other than a plain integer")
	sign := 1
	if p.accept("-") {
		sign = -1
	}
	n, err := strconv.ParseInt(p.tok.text, 10, 32)
	p.take(p.tok.kind == tokInteger && err == nil)
	return sign * int(n)
}
