package sql

import (
	"slices"
	"strings"

	"github.com/tamsim/tamsim/internal/base/pgerr"
)

// What dumps and connection pools say about things that tamsim lacks: comments,
// roles, notifications.

// Inert is a statement that has no effect here. What it names must still exist.
type Inert struct {
	Tag                string
	Relations          []Name
	Kind               RelationKind // of those, or "" for any
	Column, Constraint string       // of the relation, or ""
}

func (*Inert) statement() {}

// inert parses such a statement if one comes next, and otherwise returns nil.
func (p *parser) inert() *Inert {
	switch {
	case p.phrase("comment", "on"):
		return p.comment()
	case p.seesAny("grant", "revoke"):
		return p.grant(strings.ToUpper(p.advance().text))
	case p.accept("alter", "default", "privileges"):
		p.skipPast("on")
		p.skipRest()
		return &Inert{Tag: "ALTER DEFAULT PRIVILEGES"}
	case p.accept("alter", "schema"):
		p.demand(p.name().Text == Public && p.accept("owner", "to"), "this form of ALTER SCHEMA")
		p.label()
		return &Inert{Tag: "ALTER SCHEMA"}
	case p.accept("alter", "function"):
		p.signature()
		p.demand(p.accept("owner", "to"), "this form of ALTER FUNCTION")
		p.label()
		return &Inert{Tag: "ALTER FUNCTION"}
	case p.accept("create", "extension", "if", "not", "exists", "plpgsql"):
		p.accept("with", "schema", "pg_catalog")
		return &Inert{Tag: "CREATE EXTENSION"}
	case p.accept("set", "session", "authorization"):
		p.take(p.tok.isIdent() || p.tok.kind == tokString)
		return &Inert{Tag: "SET"}
	case p.accept("reset", "session", "authorization"):
		return &Inert{Tag: "RESET"}
	case p.accept("unlisten"):
		p.take(p.sees("*") || p.tok.isName())
		return &Inert{Tag: "UNLISTEN"}
	}
	return nil
}

func (p *parser) comment() *Inert {
	c := &Inert{Tag: "COMMENT"}
	switch {
	case p.accept("column"):
		failIf(!p.peek(1).is("."), 0, pgerr.SyntaxError, "column name must be qualified")
		table, column := p.columnOfTable()
		c.Relations, c.Column = []Name{table}, column
	case p.accept("constraint"):
		c.Constraint = p.name().Text
		p.expect("on")
		c.Relations = []Name{p.tableName()}
	case p.seesAny("table", "index", "sequence", "materialized"):
		c.Kind = p.relationKind("COMMENT ON")
		c.Relations = []Name{p.tableName()}
	}
	p.skipPast("is")
	p.take(p.tok.kind == tokString || p.sees("null"))
	return c
}

// grant parses GRANT or REVOKE.
func (p *parser) grant(tag string) *Inert {
	g := &Inert{Tag: tag}
	if p.skipPast("on", "to", "from") == "on" {
		if p.acceptAny("table", "sequence") || !p.peek(1).isName() {
			g.Relations = list(p, p.tableName)
		}
		p.skipPast("to", "from")
	}
	p.label()
	p.skipRest()
	return g
}

func (p *parser) seesEnd() bool { return p.tok.kind == tokEnd || p.sees(";") }

// skipPast takes tokens up to one of these words, which must come, and returns it.
func (p *parser) skipPast(words ...string) string {
	for {
		if word := p.take(!p.seesEnd()).spelling(); slices.Contains(words, word) {
			return word
		}
	}
}

func (p *parser) skipRest() {
	for !p.seesEnd() {
		p.advance()
	}
}
