package sql

import (
	"cmp"
	"strings"

	"github.com/tamsim/tamsim/internal/base/pgerr"
)

// The columns and constraints of a table.

func (p *parser) tableElements(t *CreateTable) {
	p.expect("(")
	for more := !p.sees(")"); more; more = p.accept(",") {
		switch {
		case p.seesConstraint():
			t.Constraints = append(t.Constraints, p.tableConstraint())
		case t.PartitionOf == nil && p.accept("like"):
			t.Columns = append(t.Columns, ColumnDef{Like: p.like()})
		default:
			t.Columns = append(t.Columns, p.columnDef(t))
		}
	}
	p.expect(")")
}

func (p *parser) seesConstraint() bool {
	return p.seesAny("constraint", "primary", "unique", "check", "foreign") ||
		p.sees("exclude", "(") || p.sees("exclude", "using") || p.sees("not", "null")
}

func (p *parser) tableConstraint() Constraint {
	c := p.constraintHead()
	p.refuse(features{"exclude": "an exclusion constraint", "not": "NOT NULL as a table constraint"})
	p.require(p.constraintBody(&c, nil))
	c.NotValid = c.NotValid || c.Kind == Check && p.accept("not", "valid")
	return c
}

func (p *parser) constraintHead() Constraint {
	c := Constraint{Pos: p.pos()}
	if p.accept("constraint") {
		c.Name = p.name().Text
	}
	p.refuse(otherConstraints)
	return c
}

// constraintBody parses a key or a check, if one comes next. A key lists its
// columns, unless it stands with the one that is given.
func (p *parser) constraintBody(c *Constraint, column []Name) bool {
	switch {
	case p.phrase("check", "("):
		c.Kind, c.Check = Check, p.stored(p.exprNoQuery)
		p.expect(")")
		p.refuseIf(p.sees("no", "inherit") || p.sees("not", "enforced"), "a CHECK constraint that is NO INHERIT or NOT ENFORCED")
		p.accept("enforced")
		return true
	case column == nil && p.phrase("foreign", "key"):
		c.Columns = parenList(p, p.name)
		p.references(c)
		return true
	case column != nil && p.sees("references"):
		c.Columns = column
		p.references(c)
		return true
	case p.phrase("primary", "key"):
		c.Kind = PrimaryKey
	case p.accept("unique"):
		c.Kind = Unique
		p.nullsDistinct()
	default:
		return false
	}
	c.Columns = column
	if column == nil {
		p.refuse(features{"using": "USING INDEX"})
		c.Columns = parenList(p, p.name)
	}
	p.refuse(features{"include": ""})
	c.Parameters = p.withParameters()
	p.refuse(features{"using": "USING INDEX TABLESPACE"})
	p.accept("not", "deferrable")
	p.accept("initially", "immediate")
	p.refuse(otherConstraints)

	seen := make(map[string]bool)
	for _, name := range c.Columns {
		failIf(seen[name.Text], c.Pos, pgerr.DuplicateColumn, `column "%s" appears twice in %s constraint`, name.Text, c.Kind)
		seen[name.Text] = true
	}
	return true
}

// references makes c a foreign key.
func (p *parser) references(c *Constraint) {
	p.expect("references")
	r := &References{Table: p.tableName(), Columns: p.optionalNames(), Timing: After}
	failIf(p.sees("match", "partial"), p.pos(), pgerr.FeatureNotSupported, "MATCH PARTIAL not yet implemented")
	r.MatchFull = !p.accept("match", "simple") && p.phrase("match", "full")
	for p.accept("on") {
		p.takeAny("delete", "update")
		if p.accept("set") {
			p.takeAny("null", "default")
			p.optionalNames()
		} else if !p.acceptAny("cascade", "restrict") {
			p.expect("no", "action")
		}
	}
	c.Kind, c.References = ForeignKey, r
	p.keyAttributes(c)
}

// keyAttributes parses when a foreign key is checked, and whether for old rows.
func (p *parser) keyAttributes(c *Constraint) {
	var notDeferrable bool
	for {
		switch pos := p.pos(); {
		case p.accept("not", "deferrable"):
			notDeferrable = true
		case p.accept("initially", "deferred"):
			c.References.Timing = Deferred
			failIf(notDeferrable, pos, pgerr.SyntaxError, "constraint declared INITIALLY DEFERRED must be DEFERRABLE")
		case p.accept("not", "valid"):
			c.NotValid = true
		case p.sees("not", "enforced"):
			p.unsupported("a foreign key that is NOT ENFORCED")
		case !p.acceptAny("deferrable", "enforced") && !p.phrase("initially", "immediate"):
			return
		}
	}
}

// stored parses an expression by the given rule, and keeps its text.
func (p *parser) stored(rule func() Expr) *StoredExpr {
	first := p.tok
	e := rule()
	return &StoredExpr{e, p.sourceFrom(first.start), first.pos}
}

// likeOptions are what LIKE may include. Some name things that no table has here.
var likeOptions = wordSet("all comments compression constraints defaults generated identity indexes statistics storage")

func (p *parser) like() *Like {
	like := &Like{Table: p.tableName()}
	parts := map[string]*bool{
		"constraints": &like.Constraints, "defaults": &like.Defaults, "identity": &like.Identity, "indexes": &like.Indexes,
	}
	for p.seesAny("including", "excluding") {
		include := p.advance().is("including")
		what := p.take(likeOptions[p.tok.spelling()]).text
		for name, part := range parts {
			if what == name || what == "all" {
				*part = include
			}
		}
	}
	return like
}

var serialTypes = map[string]string{
	"smallserial": "smallint", "serial2": "smallint", "serial": "integer", "serial4": "integer",
	"bigserial": "bigint", "serial8": "bigint",
}

// columnDef parses a column, and adds its keys and checks to the table's.
func (p *parser) columnDef(t *CreateTable) ColumnDef {
	c := ColumnDef{Name: p.name()}
	if t.PartitionOf == nil {
		c.Type = p.typeName()
	} else {
		p.phrase("with", "options")
	}
	conflictIf := func(conflict bool, pos Pos, what string) {
		failIf(conflict, pos, pgerr.SyntaxError, `%s for column "%s" of table "%s"`, what, c.Name.Text, t.Name.Text)
	}
	const (
		twoDefaults        = "multiple default values specified"
		defaultAndIdentity = "both default and identity specified"
		nullAndNotNull     = "conflicting NULL/NOT NULL declarations"
	)
	var nullAt Pos
	for more := true; more; {
		constraint := p.constraintHead()
		p.refuse(features{"collate": "", "storage": "", "compression": ""})
		switch {
		case p.phrase("not", "null"):
			c.NotNull, c.NotNullName = true, cmp.Or(c.NotNullName, constraint.Name)
			p.refuse(features{"no": "NO INHERIT"})
		case p.accept("null"):
			nullAt = constraint.Pos
		case p.accept("default"):
			conflictIf(c.Default != nil, constraint.Pos, twoDefaults)
			c.Default = p.stored(p.plainExpr)
		case p.sees("generated"):
			conflictIf(c.Identity != nil, constraint.Pos, "multiple identity specifications")
			c.Identity, c.NotNull = new(p.identity()), true
		case p.constraintBody(&constraint, []Name{c.Name}):
			t.Constraints = append(t.Constraints, constraint)
			c.NotNull = c.NotNull || constraint.Kind == PrimaryKey
		default:
			p.require(constraint.Name == "")
			more = false
		}
		conflictIf(nullAt != 0 && c.NotNull, constraint.Pos, nullAndNotNull)
		conflictIf(c.Default != nil && c.Identity != nil, constraint.Pos, defaultAndIdentity)
	}
	if integer, ok := serialTypes[c.Type.Name]; ok {
		conflictIf(c.Default != nil, 0, twoDefaults)
		conflictIf(c.Identity != nil, 0, defaultAndIdentity)
		conflictIf(nullAt != 0, nullAt, nullAndNotNull)
		c.Type.Name, c.Serial, c.NotNull = integer, true, true
	}
	return c
}

func (p *parser) identity() Identity {
	p.expect("generated")
	id := Identity{When: "by default"}
	if !p.phrase("by", "default") {
		id.When = Generated(p.takeAny("always").text)
	}
	p.expect("as")
	p.refuse(features{"(": "a generated column"})
	p.expect("identity")
	if p.accept("(") {
		id.Options = p.someSequenceOptions()
		p.expect(")")
	}
	return id
}

// dumpedIn parses x = ANY (ARRAY[…]) and x <> ALL (ARRAY[…]), which is how a dump
// spells the IN and NOT IN of a CHECK constraint. We have no other use for arrays.
func (p *parser) dumpedIn(x Expr) Expr {
	operator, quantifier := p.advance(), p.advance()
	p.expect("(")
	cast := p.sees("(", "array") && p.accept("(")
	isList := p.accept("array", "[") && !p.seesAny("]", "[")
	refuseAt(!isList, quantifier.pos, strings.ToUpper(quantifier.text))
	items := list(p, p.expr)
	p.expect("]")
	if cast {
		p.expect(")")
	}
	if pos := p.pos(); p.accept("::") {
		element := TypeName{Pos: p.pos(), Name: p.label()}
		p.demand(p.accept("[", "]"), "an array")
		p.above(pos)
		for i, item := range items {
			items[i] = &Cast{pos, item, element}
		}
	}
	p.demand(p.accept(")"), "an array")
	return &In{p.above(operator.pos), x, items, operator.is("<>")}
}
