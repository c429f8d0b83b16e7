package sql

import (
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/tamsim/tamsim/internal/base/pgerr"
)

func (l *lexer) scanQuotedIdent() string {
	for l.sees(`"`) { // a doubled quote closes one part and opens the next
		n := strings.IndexByte(l.src[l.off+1:], '"')
		if n < 0 {
			l.failUnterminated("quoted identifier")
		}
		l.off += n + 2
	}
	name := l.src[l.start+1 : l.off-1]
	l.failIf(name == "", "zero-length delimited identifier")
	return strings.ReplaceAll(name, `""`, `"`)
}

// scanDollar takes a parameter, a $tag$string$tag$, or else a lone dollar sign.
func (l *lexer) scanDollar() (tokenKind, string) {
	l.off++
	if isDigit(l.at(0)) {
		l.skipWhile(isDigit)
		l.refuseJunk(isWordStart, "parameter")
		_, err := strconv.ParseInt(l.taken()[1:], 10, 32)
		l.failIf(err != nil, "parameter number too large")
		return tokParam, l.taken()[1:]
	}
	l.skipWhile(isTagPart)
	if !l.sees("$") {
		l.off = l.start + 1
		return tokPunct, "$"
	}
	l.off++
	tag := l.taken()
	body, _, closed := strings.Cut(l.src[l.off:], tag)
	if !closed {
		l.failUnterminated("dollar-quoted string")
	}
	l.off += len(body) + len(tag)
	return tokString, body
}

// scanString takes a string from its opening quote. With escapes, it is an
// E'string', in which a backslash is special.
func (l *lexer) scanString(escapes bool) string {
	specials := `'`
	if escapes {
		specials = `'\`
	}
	var value []byte // nil while the string is one plain piece of the source
	for l.off++; ; {
		n := strings.IndexAny(l.src[l.off:], specials)
		if n < 0 {
			l.failUnterminated("quoted string")
		}
		piece := l.src[l.off : l.off+n]
		l.off += n
		switch {
		case l.sees(`\`):
			value = l.appendEscape(append(value, piece...))
		case l.sees("''"):
			value = append(append(value, piece...), '\'')
			l.off += 2
		case l.closeOrContinue():
			value = append(value, piece...)
		case value == nil:
			return piece
		default:
			text := string(value) + piece
			checkEncoding(text)
			return text
		}
	}
}

// closeOrContinue takes a closing quote, and reports whether it took an opening
// one too: two strings with a line end between them are one.
func (l *lexer) closeOrContinue() bool {
	l.off++
	ahead := *l
	for ahead.skipWhile(isSpace); ahead.sees("--"); ahead.skipWhile(isSpace) {
		ahead.skipWhile(isInLine)
	}
	if !ahead.sees("'") || !strings.ContainsAny(l.src[l.off:ahead.off], "\n\r") {
		return false
	}
	l.off = ahead.off + 1
	return true
}

func (l *lexer) appendEscape(value []byte) []byte {
	switch c := l.at(1); {
	case c == 0:
		l.failUnterminated("quoted string")
	case c == 'u' || c == 'U':
		return utf8.AppendRune(value, l.scanCodePoint())
	case c == 'x' && isHexDigit(l.at(2)):
		l.off += 2
		n, _ := l.scanDigits(16, 2, isHexDigit)
		return append(value, byte(n))
	case radixes['o'].digit(c):
		l.off++
		n, _ := l.scanDigits(8, 3, radixes['o'].digit)
		return append(value, byte(n))
	}
	c := l.at(1)
	if i := strings.IndexByte("bfnrtv", c); i >= 0 {
		c = "\b\f\n\r\t\v"[i]
	}
	l.off += 2
	return append(value, c)
}

// scanDigits takes a number of at most limit digits, and reports whether it
// had that many.
func (l *lexer) scanDigits(base, limit int, digit func(byte) bool) (n uint64, full bool) {
	from := l.off
	for l.off-from < limit && digit(l.at(0)) {
		l.off++
	}
	n, err := strconv.ParseUint(l.src[from:l.off], base, 32)
	return n, err == nil && l.off-from == limit
}

// scanCodePoint takes \uXXXX, \UXXXXXXXX, or two of them that are a surrogate pair.
func (l *lexer) scanCodePoint() rune {
	from := l.off
	r := l.scanUnicodeEscape()
	if r <= 0 || r > utf8.MaxRune {
		l.narrow(from)
		l.fail("invalid Unicode escape value")
	}
	if !utf16.IsSurrogate(r) {
		return r
	}
	if first := r < 0xDC00; first {
		from = l.off
		if !l.sees(`\u`) && !l.sees(`\U`) {
			_, size := utf8.DecodeRuneInString(l.src[from:])
			l.off += size
		} else if pair := utf16.DecodeRune(r, l.scanUnicodeEscape()); pair != utf8.RuneError {
			return pair
		}
	}
	l.narrow(from)
	l.fail("invalid Unicode surrogate pair")
	return 0
}

func (l *lexer) scanUnicodeEscape() rune {
	from, digits := l.off, 4
	if l.sees(`\U`) {
		digits = 8
	}
	l.off += 2
	n, full := l.scanDigits(16, digits, isHexDigit)
	if !full {
		l.narrow(from)
		failAt(l.pos, pgerr.New(pgerr.InvalidEscapeSequence, "invalid Unicode escape").
			WithHint(`Unicode escapes must be \uXXXX or \UXXXXXXXX.`))
	}
	return rune(n)
}

// narrow makes the token in hand begin at from, where an error will then point.
func (l *lexer) narrow(from int) {
	characters := from - l.start
	if !l.ascii {
		characters = utf8.RuneCountInString(l.src[l.start:from])
	}
	l.start, l.pos = from, l.pos+Pos(characters)
}
