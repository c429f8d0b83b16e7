package sql

import "iter"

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
