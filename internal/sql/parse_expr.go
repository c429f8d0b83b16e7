package sql

import "strings"

// precedence is how tightly an operator binds.
type precedence uint8

const (
	precNone precedence = iota
	precOr
	precAnd
	precNot
	precIs      // IS, ISNULL, NOTNULL
	precCompare // = <> < <= > >=
	precIn      // IN, BETWEEN, LIKE
	precOther   // any other operator, such as ||
	precAdd
	precMultiply
	precPower
	precSign
	precCast
)

var precedences = map[string]precedence{
	"or": precOr, "and": precAnd, "is": precIs, "isnull": precIs, "notnull": precIs,
	"=": precCompare, "<>": precCompare, "<": precCompare, "<=": precCompare, ">": precCompare, ">=": precCompare,
	"in": precIn, "between": precIn, "like": precIn, "ilike": precIn, "similar": precIn,
	"+": precAdd, "-": precAdd, "*": precMultiply, "/": precMultiply, "%": precMultiply,
	"^": precPower, "::": precCast, "=>": precNone,
}

// infixPrecedence returns that of the next token, as one that follows an operand.
func (p *parser) infixPrecedence() precedence {
	if p.tok.is(",") || p.tok.is(")") || p.seesBareLabel() {
		return precNone
	}
	prec, listed := precedences[p.tok.spelling()]
	switch {
	case !listed && p.tok.kind == tokOperator:
		return precOther
	case p.sees("not") && precedences[p.peek(1).spelling()] == precIn:
		return precIn
	case p.sees("at", "time"), p.sees("at", "local"):
		p.unsupported("AT TIME ZONE")
	case p.sees("operator", "("), p.sees("overlaps"), p.sees("collate"):
		p.unsupported(strings.ToUpper(p.tok.text))
	case p.sees("["):
		p.unsupported("subscripting")
	}
	return prec
}

// above counts a node over the operands that have been parsed, and returns its place.
// That limits a+b+c+… too, which the parser does not recurse on.
func (p *parser) above(pos Pos) Pos {
	p.height++
	p.checkDepth(p.height)
	return pos
}

func (p *parser) expr() Expr { return p.exprAbove(precNone) }

// plainExpr parses an expression in a place where AND or NOT means something
// else: after DEFAULT, and after BETWEEN.
func (p *parser) plainExpr() Expr {
	p.require(!p.seesAny("not", "default"))
	e := p.exprAbove(precIs)
	p.refuseIf(p.sees("is", "distinct") || p.sees("is", "not", "distinct"), "IS DISTINCT FROM without parentheses in this place")
	return e
}

// exprAbove parses an expression whose operators all bind tighter than floor.
func (p *parser) exprAbove(floor precedence) Expr {
	p.descend()
	defer p.ascend()
	earlier := p.height
	p.height = 0
	e := p.prefix()
	for prec := p.infixPrecedence(); prec > floor; prec = p.infixPrecedence() {
		e = p.infix(e, prec)
	}
	p.height = max(p.height, earlier)
	return e
}

// rightOperand parses what follows an infix operator. Comparisons and their
// like do not associate: a < b < c is an error.
func (p *parser) rightOperand(prec precedence) Expr {
	p.refuse(features{"any": "", "all": "", "some": ""})
	e := p.exprAbove(prec)
	if precIs <= prec && prec <= precIn {
		p.require(p.infixPrecedence() != prec)
	}
	return e
}

var literalKinds = [...]LiteralKind{tokString: String, tokInteger: Integer, tokDecimal: Decimal}

func (p *parser) prefix() Expr {
	t := p.tok
	if t.kind == tokString || t.isNumber() {
		return &Literal{t.pos, literalKinds[t.kind], p.advance().text}
	}
	_, listed := precedences[t.spelling()]
	switch {
	case p.accept("not"):
		x := p.exprAbove(precNot)
		return &Logic{p.above(t.pos), "NOT", []Expr{x}}
	case p.acceptAny("-", "+"):
		x := p.exprAbove(precSign)
		if n, ok := x.(*Literal); ok && t.text == "-" && (n.Kind == Integer || n.Kind == Decimal) {
			return negate(n, t.pos)
		}
		return &Operator{p.above(t.pos), t.text, nil, x}
	case t.kind == tokOperator && !listed:
		p.advance()
		x := p.exprAbove(precOther)
		return &Operator{p.above(t.pos), t.text, nil, x}
	}
	return p.primary()
}

// negate makes the sign part of a number, so that -2147483648 is an int4.
func negate(n *Literal, pos Pos) *Literal {
	text, negative := strings.CutPrefix(n.Text, "-")
	if !negative {
		text = "-" + text
	}
	return &Literal{pos, n.Kind, text}
}

func (p *parser) infix(left Expr, prec precedence) Expr {
	pos := p.pos()
	switch prec {
	case precOr, precAnd:
		return p.logic(left, prec)
	case precIs:
		return p.isTest(left)
	case precIn:
		return p.membership(left)
	case precCast:
		p.advance()
		return &Cast{p.above(pos), left, p.typeName()}
	}
	if p.sees("=", "any", "(") || p.sees("<>", "all", "(") {
		return p.dumpedIn(left)
	}
	name := p.advance().text
	right := p.rightOperand(prec)
	return &Operator{p.above(pos), name, left, right}
}

// logic parses a whole run of ANDs or of ORs as one node, which keeps it shallow.
func (p *parser) logic(left Expr, prec precedence) Expr {
	op, args := p.tok, []Expr{left}
	for p.accept(op.text) {
		args = append(args, p.exprAbove(prec))
	}
	return &Logic{p.above(op.pos), strings.ToUpper(op.text), args}
}

func (p *parser) isTest(x Expr) Expr {
	t := p.advance()
	if !t.is("is") {
		return &Is{p.above(t.pos), x, t.is("notnull"), "NULL"}
	}
	not := p.accept("not")
	if p.phrase("distinct", "from") {
		y := p.rightOperand(precIs)
		return &Distinct{p.above(t.pos), x, y, not}
	}
	p.refuse(otherTests)
	what := p.takeAny("null", "true", "false", "unknown")
	return &Is{p.above(t.pos), x, not, strings.ToUpper(what.text)}
}

func (p *parser) membership(x Expr) Expr {
	pos, not := p.pos(), p.accept("not")
	p.refuse(features{"like": "", "ilike": "", "similar": "SIMILAR TO"})
	if p.accept("in") {
		items := parenList(p, p.exprNoQuery)
		return &In{p.above(pos), x, items, not}
	}
	p.expect("between")
	p.refuse(features{"symmetric": "BETWEEN SYMMETRIC"})
	p.accept("asymmetric")
	low := p.plainExpr()
	p.expect("and")
	high := p.rightOperand(precIn)
	return &Between{p.above(pos), x, low, high, not}
}

// exprNoQuery parses an expression just inside a parenthesis, where PostgreSQL
// would also take a query.
func (p *parser) exprNoQuery() Expr {
	p.refuseIf(p.tok.startsQuery() && (!p.sees("values") || p.peek(1).is("(")), "a subquery in an expression")
	return p.expr()
}
