package sql

import (
	"math/big"
	"strings"
	"unicode/utf8"

	"github.com/tamsim/tamsim/internal/base/pgerr"
)

type tokenKind uint8

const (
	tokEnd     tokenKind = iota
	tokWord              // a keyword or a bare identifier, in lower case
	tokQuoted            // a "quoted" identifier
	tokString            // any form of string constant
	tokInteger           // in decimal
	tokDecimal
	tokParam // $1, whose text is the digits
	tokOperator
	tokPunct // :: or any other single character
)

type token struct {
	kind       tokenKind
	text       string // the value: without quotes, escapes or underscores
	start, end int    // in bytes
	pos        Pos
}

// A lexer is a small value, so that a copy of it can look ahead.
type lexer struct {
	src   string
	start int  // of the token in hand
	off   int  // of the first byte not yet taken
	pos   Pos  // of start
	ascii bool // all of src, so that each byte is a character
}

func newLexer(src string) lexer {
	return lexer{src: src, pos: 1, ascii: utf8.RuneCountInString(src) == len(src)}
}

func isSpace(c byte) bool     { return c == ' ' || '\t' <= c && c <= '\r' }
func isDigit(c byte) bool     { return '0' <= c && c <= '9' }
func isHexDigit(c byte) bool  { return isDigit(c) || 'a' <= c|0x20 && c|0x20 <= 'f' }
func isWordStart(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' || c == '_' || c >= 0x80 }
func isTagPart(c byte) bool   { return isWordStart(c) || isDigit(c) }
func isWordPart(c byte) bool  { return isTagPart(c) || c == '$' }
func isOperator(c byte) bool  { return strings.IndexByte("+-*/<>=~!@#%^&|`?", c) >= 0 }
func isInLine(c byte) bool    { return c != '\n' && c != '\r' }

// at returns the byte n places ahead, or 0 past the end.
func (l *lexer) at(n int) byte {
	if l.off+n < len(l.src) {
		return l.src[l.off+n]
	}
	return 0
}

func (l *lexer) sees(s string) bool { return strings.HasPrefix(l.src[l.off:], s) }
func (l *lexer) taken() string      { return l.src[l.start:l.off] }

func (l *lexer) skipWhile(match func(byte) bool) {
	for l.off < len(l.src) && match(l.src[l.off]) {
		l.off++
	}
}

// fail reports a fault in the token taken so far.
func (l *lexer) fail(what string) {
	failAt(l.pos, pgerr.New(pgerr.SyntaxError, `%s at or near "%s"`, what, l.taken()))
}

func (l *lexer) failIf(wrong bool, what string) {
	if wrong {
		l.fail(what)
	}
}

func (l *lexer) failUnterminated(what string) {
	l.off = len(l.src)
	l.fail("unterminated " + what)
}

func (l *lexer) next() token {
	l.skipBlanks()
	kind, text := l.scan()
	return token{kind, text, l.start, l.off, l.pos}
}

func (l *lexer) skipBlanks() {
	for {
		l.skipWhile(isSpace)
		l.narrow(l.off)
		switch {
		case l.sees("--"):
			l.skipWhile(isInLine)
		case l.sees("/*"):
			l.skipComment()
		default:
			return
		}
	}
}

// skipComment skips a /* comment */. Unlike C's, they nest.
func (l *lexer) skipComment() {
	l.off += 2
	for depth := 1; depth > 0; l.off++ {
		switch {
		case l.off >= len(l.src):
			l.failUnterminated("/* comment")
		case l.sees("/*"):
			depth++
			l.off++
		case l.sees("*/"):
			depth--
			l.off++
		}
	}
}

func (l *lexer) scan() (tokenKind, string) {
	switch c := l.at(0); {
	case l.off == len(l.src):
		return tokEnd, ""
	case c == ',', c == '(', c == ')': // half of a long VALUES list, so they come first
	case c == '\'':
		return tokString, l.scanString(false)
	case c == '"':
		return tokQuoted, l.scanQuotedIdent()
	case c == '$':
		return l.scanDollar()
	case isDigit(c), c == '.' && isDigit(l.at(1)):
		return l.scanNumber()
	case isWordStart(c):
		return l.scanWord()
	case isOperator(c):
		return tokOperator, l.scanOperator()
	case l.sees("::"), l.sees(":="), l.sees(".."):
		l.off++
	}
	l.off++
	return tokPunct, l.taken()
}

func (l *lexer) scanWord() (tokenKind, string) {
	l.skipWhile(isWordPart)
	word := lowerASCII(l.taken())
	switch {
	case word == "e" && l.sees("'"):
		return tokString, l.scanString(true)
	case word == "n" && l.sees("'"):
		return tokWord, "nchar" // N'a' is short for nchar 'a'
	case (word == "b" || word == "x") && l.sees("'"):
		failAt(l.pos, pgerr.Unsupported("a bit string"))
	case word == "u" && (l.sees("&'") || l.sees(`&"`)):
		failAt(l.pos, pgerr.Unsupported("U& quoting"))
	}
	return tokWord, word
}

// lowerASCII folds a name as PostgreSQL does in UTF-8: other letters stay.
func lowerASCII(s string) string {
	lower := []byte(s)
	for i, c := range lower {
		if 'A' <= c && c <= 'Z' {
			lower[i] |= 0x20
		}
	}
	return string(lower)
}

// scanOperator takes the longest run of operator characters that starts no
// comment. So that a*-1 works, it gives back trailing signs, unless the run has
// a character that none of standard SQL's operators has.
func (l *lexer) scanOperator() string {
	for isOperator(l.at(0)) && !l.sees("--") && !l.sees("/*") {
		l.off++
	}
	op := l.taken()
	l.failIf(len(op) > MaxNameBytes, "operator too long")
	if !strings.ContainsAny(op, "~!@#%^&|`?") {
		op = op[:max(1, len(strings.TrimRight(op, "+-")))]
		l.off = l.start + len(op)
	}
	if op == "!=" {
		return "<>"
	}
	return op
}

// skipDigits takes digits, each of which may follow one underscore.
func (l *lexer) skipDigits(digit func(byte) bool) {
	for digit(l.at(0)) || l.at(0) == '_' && digit(l.at(1)) {
		l.off++
	}
}

var radixes = map[byte]struct {
	name  string
	digit func(byte) bool
}{
	'x': {"hexadecimal", isHexDigit},
	'o': {"octal", func(c byte) bool { return '0' <= c && c <= '7' }},
	'b': {"binary", func(c byte) bool { return c == '0' || c == '1' }},
}

func (l *lexer) scanNumber() (tokenKind, string) {
	if l.at(0) == '0' && radixes[l.at(1)|0x20].name != "" {
		return tokInteger, l.scanRadix()
	}
	kind := tokInteger
	l.skipWhile(isDigit) // which is quicker, and all that most numbers need
	if c := l.at(0); c == ',' || c == ')' {
		return kind, l.taken()
	}
	l.skipDigits(isDigit)
	if l.sees(".") && !l.sees("..") {
		kind = tokDecimal
		l.off++
		if isDigit(l.at(0)) {
			l.skipDigits(isDigit)
		}
	}
	if signed := l.at(1) == '+' || l.at(1) == '-'; l.at(0)|0x20 == 'e' && (signed || isDigit(l.at(1))) {
		kind = tokDecimal
		l.off += 2
		l.failIf(signed && !isDigit(l.at(0)), "trailing junk after numeric literal")
		l.skipDigits(isDigit)
	}
	l.refuseJunk(isWordStart, "numeric literal")
	return kind, strings.ReplaceAll(l.taken(), "_", "")
}

// maxRadixDigits is past what numeric can hold, even in binary. It bounds the
// cost of converting to decimal.
const maxRadixDigits = 1 << 19

func (l *lexer) scanRadix() string {
	radix := radixes[l.at(1)|0x20]
	l.off += 2
	l.skipDigits(radix.digit)
	if len(l.taken()) == 2 {
		if l.sees("_") {
			l.off++
		}
		l.failIf(!isWordPart(l.at(0)), "invalid "+radix.name+" integer")
	}
	l.refuseJunk(isWordPart, "numeric literal")
	failIf(len(l.taken()) > maxRadixDigits, l.pos, pgerr.NumericValueOutOfRange, "value overflows numeric format")
	n, _ := new(big.Int).SetString(l.taken(), 0) // Go's spelling is PostgreSQL's
	return n.String()
}

// refuseJunk fails if a byte that matches runs into the token.
func (l *lexer) refuseJunk(match func(byte) bool, after string) {
	if match(l.at(0)) {
		l.skipWhile(isWordPart)
		l.fail("trailing junk after " + after)
	}
}
