package sql

import (
	"iter"

	"github.com/tamsim/tamsim/internal/base/pgerr"
)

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
	p.refuseIf(p.sees("rows", "from"), "ROWS FROM")
	p.refuseIf(keywordCalls[p.tok.spelling()], "a function other than generate_series in FROM")
	switch {
	case p.sees("("):
		f.Query = p.subquery()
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
	_, joined := joins[p.tok.spelling()]
	p.refuseIf(nested && (joined || p.sees("as") || p.tok.isName()), "a join")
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
	ahead.refuseIf(ahead.sees("(") && ahead.peek(2).isIdent(), "a column definition list")
}

// A tree takes twenty times the memory of its text, and a dump may hold millions
// of rows in one VALUES. So only the first rows of a long list are kept. The
// others are checked and dropped, and parsed again whenever they are wanted.
const keptValuesBytes = 256 << 10

// LaterValues are the rows of a VALUES list that have no tree.
type LaterValues struct {
	from    parser // at the comma before the first of them
	entries int
}

// valuesRow parses a row, which is likely to have so many entries.
func (p *parser) valuesRow(width int) []Expr {
	p.expect("(")
	row := make([]Expr, 0, width)
	for more := true; more; more = p.accept(",") {
		if t, next := &p.tok, p.lex.at(0); (next == ',' || next == ')') && (t.kind == tokString || t.isNumber()) {
			row = append(row, &Literal{t.pos, literalKinds[t.kind], t.text}) // no operator can follow
			p.advance()
		} else {
			row = append(row, p.expr())
		}
	}
	p.expect(")")
	return row
}

func (p *parser) values() *Select {
	start := p.tok.start
	s := &Select{Values: [][]Expr{p.valuesRow(8)}}
	width := len(s.Values[0])
	for (len(s.Values) < 2 || p.tok.start-start < keptValuesBytes) && p.accept(",") {
		s.Values = append(s.Values, p.valuesRow(width))
	}
	if !p.sees(",") {
		return s
	}
	s.Later = &LaterValues{from: *p}
	s.Later.from.notice = nil // the client is told once
	for p.accept(",") {
		s.Later.entries += len(p.valuesRow(width))
	}
	return s
}

// AllValues yields every row of a VALUES list.
func (s *Select) AllValues() iter.Seq[[]Expr] {
	return func(yield func([]Expr) bool) {
		for _, row := range s.Values {
			if !yield(row) {
				return
			}
		}
		if s.Later == nil {
			return
		}
		p := s.Later.from
		for p.accept(",") {
			if !yield(p.valuesRow(len(s.Values[0]))) { // it cannot fail, having passed once
				return
			}
		}
	}
}

// Limited reports whether the query has a LIMIT or an OFFSET.
func (s *Select) Limited() bool { return s.Limit != nil || s.Offset != nil }

// CountValues returns the number of entries in all rows of a VALUES list.
func (s *Select) CountValues() (entries int) {
	if s.Later != nil {
		entries = s.Later.entries
	}
	for _, row := range s.Values {
		entries += len(row)
	}
	return entries
}
