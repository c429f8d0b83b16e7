package sql

import (
	"cmp"
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/pg/pgtype"
)

// The limits on SQL text.
const (
	MaxStatementBytes = 16 << 20 // of the text given to Parse
	MaxDepth          = 1000     // of parentheses, and of the tree
	MaxNameBytes      = 63       // a longer identifier is truncated
)

// Parse parses statements separated by semicolons. Empty ones are dropped.
func Parse(text string) ([]Statement, error) { return ParseNotices(text, nil) }

// ParseNotices is [Parse], and tells notice of each identifier that it truncates.
func ParseNotices(text string, notice func(*pgerr.Error)) ([]Statement, error) {
	return parse(text, notice, (*parser).script)
}

// ParseExpr parses one expression, such as the Text of a [StoredExpr].
func ParseExpr(text string) (Expr, error) { return parse(text, nil, (*parser).expr) }

// ParseSelect parses one query, such as a [CreateTableAs]'s QueryText.
func ParseSelect(text string) (*Select, error) { return parse(text, nil, (*parser).query) }

// ParseName parses the name of a relation, as a function is given it in a string.
func ParseName(text string) (Name, error) { return parse(text, nil, (*parser).nameInString) }

// SameExpr reports whether two texts are one expression, but for spaces, the
// case of words and needless parentheses.
func SameExpr(a, b string) bool {
	unplaced := func(p *parser) Expr {
		p.unplaced, p.tok.pos = true, 0
		return p.expr()
	}
	x, errX := parse(a, nil, unplaced)
	y, errY := parse(b, nil, unplaced)
	return errX == nil && errY == nil && reflect.DeepEqual(x, y)
}

// ReplaceStrings returns text that has been parsed, with new values for the string
// constants at some places. The text itself begins at the place first.
func ReplaceStrings(text string, first Pos, values map[Pos]string) string {
	var out strings.Builder
	lex, done := newLexer(text), 0
	for tok := lex.next(); tok.kind != tokEnd; tok = lex.next() {
		if value, ok := values[first+tok.pos-1]; ok && tok.kind == tokString {
			out.WriteString(text[done:tok.start] + " " + QuoteLiteral(value))
			done = tok.end
		}
	}
	return out.String() + text[done:]
}

// CheckSize refuses a statement of n bytes if that is past the limit.
func CheckSize(n int) error {
	if n > MaxStatementBytes {
		return pgerr.New(pgerr.ProgramLimitExceeded, "statement is longer than the limit of %d MB", MaxStatementBytes>>20).
			WithHint("Use COPY to load many rows.")
	}
	return nil
}

// failure carries the first error out of the recursion, as a panic that parse
// recovers. So each rule reads like the grammar, with no error to pass on.
type failure struct{ err *pgerr.Error }

func failAt(pos Pos, err *pgerr.Error) { panic(failure{At(pos, err)}) }

// At gives an error its place in the statement.
func At(pos Pos, err *pgerr.Error) *pgerr.Error {
	err.Position = int(pos)
	return err
}

// failIf refuses what the grammar allows, and PostgreSQL does not.
func failIf(wrong bool, pos Pos, code pgerr.Code, format string, args ...any) {
	if wrong {
		failAt(pos, pgerr.New(code, format, args...))
	}
}

// checkEncoding refuses what no PostgreSQL string can hold.
func checkEncoding(s string) {
	if !utf8.ValidString(s) || strings.Contains(s, "\x00") { // which spares a copy
		failAt(0, pgerr.From(pgtype.CheckUTF8([]byte(s))))
	}
}

func parse[T any](text string, notice func(*pgerr.Error), rule func(*parser) T) (tree T, err error) {
	if err := CheckSize(len(text)); err != nil {
		return tree, err
	}
	defer func() {
		switch r := recover().(type) {
		case nil:
		case failure:
			err = r.err
		default:
			panic(r)
		}
	}()
	checkEncoding(text)
	p := &parser{lex: newLexer(text), notice: notice}
	p.advance()
	whole := rule(p)
	p.require(p.tok.kind == tokEnd)
	return whole, nil
}

type parser struct {
	lex         lexer
	tok         token // the next one, not yet taken
	lastEnd     int   // where the one before it ended
	depth       int
	height      int  // of the tallest operand so far in the expression being parsed
	unplaced    bool // tokens get no position
	targetDepth int  // the depth of the select list's entry that is being parsed, or 0
	notice      func(*pgerr.Error)
}

// advance takes a token.
func (p *parser) advance() token {
	taken := p.tok
	p.lastEnd, p.tok = taken.end, p.lex.next()
	if p.unplaced {
		p.tok.pos = 0
	}
	if p.tok.isIdent() && len(p.tok.text) > MaxNameBytes {
		long := p.tok.text
		p.tok.text = TruncateName(long)
		if p.notice != nil {
			p.notice(pgerr.Notice(pgerr.SeverityNotice, pgerr.NameTooLong,
				`identifier "%s" will be truncated to "%s"`, long, p.tok.text))
		}
	}
	return taken
}

// IsSystemColumn reports whether PostgreSQL keeps a column's name for itself.
func IsSystemColumn(name string) bool {
	return slices.Contains([]string{"ctid", "xmin", "xmax", "cmin", "cmax", "tableoid"}, name)
}

// TruncateName cuts name to [MaxNameBytes], between characters.
func TruncateName(name string) string {
	n := min(len(name), MaxNameBytes)
	for 0 < n && n < len(name) && !utf8.RuneStart(name[n]) {
		n--
	}
	return name[:n]
}

func (p *parser) pos() Pos { return p.tok.pos }

// peek returns the token n places after p.tok.
func (p *parser) peek(n int) token {
	lex, tok := p.lex, p.tok
	for range n {
		tok = lex.next()
	}
	return tok
}

// sourceFrom returns the text from start to the end of the last token taken.
func (p *parser) sourceFrom(start int) string { return p.lex.src[start:p.lastEnd] }

// spelling returns a keyword or a symbol as the rules below write it. Names in
// quotes and constants have none.
func (t token) spelling() string {
	if t.kind == tokWord || t.kind == tokOperator || t.kind == tokPunct {
		return t.text
	}
	return ""
}

func (t token) is(spelling string) bool { return t.spelling() == spelling }
func (t token) isIdent() bool           { return t.kind == tokWord || t.kind == tokQuoted }
func (t token) isNumber() bool          { return t.kind == tokInteger || t.kind == tokDecimal }

// isName reports whether t may name a table or a column.
func (t token) isName() bool {
	return t.isIdent() && !reserved[t.spelling()] && !funcWords[t.spelling()]
}

// sees reports whether the next tokens are these.
func (p *parser) sees(spellings ...string) bool {
	if !p.tok.is(spellings[0]) {
		return false
	}
	for i := 1; i < len(spellings); i++ {
		if !p.peek(i).is(spellings[i]) {
			return false
		}
	}
	return true
}

// accept takes all of these tokens, or none.
func (p *parser) accept(spellings ...string) bool {
	if !p.sees(spellings...) {
		return false
	}
	for range spellings {
		p.advance()
	}
	return true
}

// seesAny reports whether the next token is one of these.
func (p *parser) seesAny(spellings ...string) bool {
	return slices.Contains(spellings, p.tok.spelling())
}

// acceptAny takes one of these tokens, or none.
func (p *parser) acceptAny(spellings ...string) bool {
	return p.seesAny(spellings...) && p.accept(p.tok.text)
}

// phrase takes the first of these tokens if it is there, and then demands the rest.
func (p *parser) phrase(spellings ...string) bool {
	if !p.tok.is(spellings[0]) {
		return false
	}
	p.expect(spellings...)
	return true
}

func (p *parser) expect(spellings ...string) {
	for _, s := range spellings {
		p.take(p.tok.is(s))
	}
}

// take takes a token, which is a syntax error unless ok.
func (p *parser) take(ok bool) token {
	p.require(ok)
	return p.advance()
}

// takeAny takes a token, which must be one of these.
func (p *parser) takeAny(spellings ...string) token { return p.take(p.seesAny(spellings...)) }

// require makes the next token a syntax error unless ok.
func (p *parser) require(ok bool) {
	if !ok {
		p.syntaxError()
	}
}

func (p *parser) syntaxError() {
	failIf(p.tok.kind == tokEnd, p.pos(), pgerr.SyntaxError, "syntax error at end of input")
	p.lex.fail("syntax error")
}

func (p *parser) unsupported(feature string) { failAt(p.pos(), pgerr.Unsupported(feature)) }

// features maps a token to the feature of PostgreSQL that it begins. An empty
// name stands for the keyword itself.
type features map[string]string

// refuse fails if the next token begins one of these features.
func (p *parser) refuse(beyond features) {
	if name, ok := beyond[p.tok.spelling()]; ok {
		p.unsupported(cmp.Or(name, strings.ToUpper(p.tok.text)))
	}
}

// refuseIf fails for a feature that one token does not tell.
func (p *parser) refuseIf(seen bool, feature string) { refuseAt(seen, p.pos(), feature) }

// refuseAt is refuseIf for a feature that began at an earlier token.
func refuseAt(seen bool, pos Pos, feature string) {
	if seen {
		failAt(pos, pgerr.Unsupported(feature))
	}
}

// demand refuses whatever else PostgreSQL would take, unless ok.
func (p *parser) demand(ok bool, feature string) { p.refuseIf(!ok, feature) }

// descend counts a level of recursion; ascend undoes it.
func (p *parser) descend() {
	p.checkDepth(p.depth)
	p.depth++
}

func (p *parser) ascend() { p.depth-- }

func (p *parser) checkDepth(depth int) {
	failIf(depth > MaxDepth, p.pos(), pgerr.StatementTooComplex, "statement is nested deeper than the limit of %d levels", MaxDepth)
}

// list parses one or more items, separated by commas.
func list[T any](p *parser, item func() T) []T {
	items := []T{item()}
	for p.accept(",") {
		items = append(items, item())
	}
	return items
}

// parenList parses a list in parentheses.
func parenList[T any](p *parser, item func() T) []T {
	p.expect("(")
	items := list(p, item)
	p.expect(")")
	return items
}

func (p *parser) name() Name {
	t := p.take(p.tok.isName())
	return Name{Text: t.text, Pos: t.pos}
}

// label parses a name in a place where any keyword will do.
func (p *parser) label() string { return p.take(p.tok.isIdent()).text }

func (p *parser) string() string { return p.take(p.tok.kind == tokString).text }

// optionalNames parses a list of columns, if there is one.
func (p *parser) optionalNames() []Name {
	if !p.sees("(") {
		return nil
	}
	return parenList(p, p.name)
}

func (p *parser) tableName() Name { return p.qualified(p.name()) }

// nameInString is tableName where even a reserved word needs no quotes.
func (p *parser) nameInString() Name { return p.qualified(Name{Text: p.label()}) }

// qualified parses the rest of a relation's name, if name is only its schema.
func (p *parser) qualified(name Name) Name {
	if p.accept(".") {
		name = inSchema(name, p.label())
		refuseAt(p.sees("."), name.Pos, otherSchema) // the first name was a database's
	}
	return name
}

const otherSchema = "a schema other than public"

func inSchema(schema Name, relation string) Name {
	refuseAt(schema.Text != Public && schema.Text != Temp, schema.Pos, otherSchema)
	return Name{Schema: schema.Text, Text: relation, Pos: schema.Pos}
}

// columnOfTable parses [schema.]table.column.
func (p *parser) columnOfTable() (table Name, column string) {
	table = p.name()
	if p.peek(2).is(".") {
		p.expect(".")
		table = inSchema(table, p.label())
	}
	p.expect(".")
	return table, p.label()
}

// relation parses a table that might have heirs.
func (p *parser) relation() Name {
	only := p.accept("only")
	enclosed := only && p.accept("(")
	name := p.tableName()
	name.Only = only
	if enclosed {
		p.expect(")")
	} else if !only {
		p.accept("*")
	}
	return name
}
