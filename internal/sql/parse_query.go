package sql

import "github.com/tamsim/tamsim/internal/base/pgerr"

func (t token) startsQuery() bool {
	return t.is("select") || t.is("values") || t.is("table") || t.is("with")
}

func (p *parser) insert() *Insert {
	ins := &Insert{Table: p.tableName()}
	if p.accept("as") {
		ins.Alias = p.name().Text
	}
	if p.sees("(") && !p.peek(1).is("(") && (!p.peek(1).startsQuery() || p.peek(1).is("values") && !p.peek(2).is("(")) {
		ins.Columns = p.optionalNames()
	}
	if p.accept("overriding") {
		ins.Overriding = p.takeAny("system", "user").text
		p.expect("value")
	}
	if ins.Columns != nil || ins.Overriding != "" || !p.phrase("default", "values") {
		ins.Source = p.query()
	}
	p.refuseIf(p.sees("on", "conflict"), "ON CONFLICT")
	if p.accept("returning") {
		p.refuse(features{"with": "RETURNING WITH"})
		ins.Returning = list(p, p.target)
	}
	return ins
}

func (p *parser) query() *Select {
	p.descend()
	defer p.ascend()
	var s *Select
	switch {
	case p.accept("("):
		s = p.query()
		p.expect(")")
	case p.accept("values"):
		s = p.values()
	case p.accept("table"):
		s = &Select{Targets: []Target{{Expr: &Star{}}}, From: &From{Table: p.relation()}}
	default:
		p.refuse(features{"with": ""})
		p.expect("select")
		s = p.selectBody()
	}
	p.limits(s)
	p.refuse(otherClauses)
	return s
}

var endsTargets = wordSet(`; ) from where into limit offset group having window union intersect
	except order fetch for with returning on`)

func (p *parser) selectBody() *Select {
	s := &Select{}
	p.refuse(features{"distinct": ""})
	p.accept("all")
	if p.tok.kind != tokEnd && !endsTargets[p.tok.spelling()] {
		s.Targets = list(p, p.target)
	}
	p.refuse(features{"into": "SELECT INTO"})
	if p.accept("from") {
		s.From = p.from()
	}
	if p.accept("where") {
		s.Where = p.expr()
	}
	return s
}

// limits parses LIMIT and OFFSET, in either order.
func (p *parser) limits(s *Select) {
	for limited, offset := false, false; ; {
		switch pos := p.pos(); {
		case !limited && p.accept("limit"):
			failIf(s.Limit != nil, pos, pgerr.SyntaxError, "multiple LIMIT clauses not allowed")
			limited, s.Limit = true, &Literal{Pos: p.pos(), Kind: Null}
			if !p.accept("all") {
				s.Limit = p.expr()
			}
		case !offset && p.accept("offset"):
			failIf(s.Offset != nil, p.pos(), pgerr.SyntaxError, "multiple OFFSET clauses not allowed")
			offset, s.Offset = true, p.expr()
			p.acceptAny("row", "rows")
		default:
			return
		}
	}
}

func (p *parser) target() Target {
	if pos := p.pos(); p.accept("*") {
		return Target{Expr: &Star{Pos: pos}}
	}
	outer := p.targetDepth
	p.targetDepth = p.depth + 1
	t := Target{Expr: p.expr()}
	p.targetDepth = outer
	if p.accept("as") || p.tok.isIdent() && !needsAs[p.tok.spelling()] {
		t.Alias = p.label()
	}
	return t
}

// seesBareLabel reports whether a word that could be an operator is an output
// column's name instead, because nothing follows it: SELECT 1 like, 2.
func (p *parser) seesBareLabel() bool {
	if p.depth != p.targetDepth || p.tok.kind != tokWord || needsAs[p.tok.text] {
		return false
	}
	next := p.peek(1)
	return next.kind == tokEnd || next.is(",") || endsTargets[next.spelling()]
}

func (p *parser) from() *From {
	f := &From{}
	p.refuse(features{"lateral": ""})
	switch {
	case p.sees("("):
		f.Query = p.subquery()
	case p.sees("rows", "from"):
		p.unsupported("ROWS FROM")
	case keywordCalls[p.tok.spelling()]:
		p.unsupported("a function other than generate_series in FROM")
	case p.seesCall():
		p.height = 0 // an expression begins here
		f.Func = p.call()
		p.refuseColumnDefinitions()
		p.refuseIf(p.sees("with", "ordinality"), "WITH ORDINALITY")
	case p.sees(Catalog, ".", "pg_class"):
		f.Table = Name{Schema: Catalog, Text: "pg_class", Pos: p.pos()}
		p.expect(Catalog, ".", "pg_class")
	default:
		f.Table = p.relation()
	}
	if p.accept("as") || p.tok.isName() {
		f.Alias, f.Columns = p.name().Text, p.optionalNames()
	}
	p.refuse(joins)
	return f
}

// subquery parses a query in parentheses. The only other thing that may stand
// in them is a join.
func (p *parser) subquery() *Select {
	inside := *p
	for inside.accept("(") {
		inside.descend()
	}
	if !inside.tok.startsQuery() {
		inside.from() // which refuses a join
		inside.syntaxError()
	}
	p.expect("(")
	nested := p.sees("(")
	s := p.query()
	if _, joined := joins[p.tok.spelling()]; nested && (joined || p.sees("as") || p.tok.isName()) {
		p.unsupported("a join")
	}
	p.expect(")")
	return s
}

// refuseColumnDefinitions looks for AS [alias] (name type, …) after a function.
func (p *parser) refuseColumnDefinitions() {
	ahead := *p
	ahead.accept("as")
	if ahead.tok.isName() {
		ahead.advance()
	}
	if ahead.sees("(") && ahead.peek(2).isIdent() {
		ahead.unsupported("a column definition list")
	}
}
