package sql

import (
	"bytes"
	"strings"
)

// Splitter cuts a script into statements as it arrives, as psql does: at each
// semicolon outside quotes, comments and parentheses. It never goes back, however
// the text is cut into writes. The zero value is ready.
type Splitter struct {
	buf     []byte // from the start of the current statement
	scanned int    // bytes of buf
	// No word, quote mark or comment mark spans a semicolon or a line end. So buf can
	// be scanned through the last of those without knowing what will follow.
	ready int

	closer        []byte // what ends the quote in hand, or nil
	escapes       bool   // that quote is an E'string'
	inLineComment bool
	comments      int // how deep
	parens        int
	begun         bool // the statement has more than blanks and comments
}

// Write adds text, such as a line with its line end.
func (s *Splitter) Write(text string) {
	if last := strings.LastIndexAny(text, ";\n"); last >= 0 {
		s.ready = len(s.buf) + last + 1
	}
	s.buf = append(s.buf, text...)
}

// Next returns the next whole statement, through its semicolon, if there is one.
func (s *Splitter) Next() (statement string, ok bool) {
	for s.scanned < s.ready {
		n, ends := s.scan(s.buf[s.scanned:s.ready])
		s.scanned += n
		// Blanks and comments before a statement are dropped as they pass.
		if ends || !s.begun && s.comments == 0 {
			text := s.buf[:s.scanned]
			s.buf, s.ready, s.scanned, s.begun = s.buf[s.scanned:], s.ready-s.scanned, 0, false
			if ends {
				if len(text) > len(s.buf) {
					s.buf = bytes.Clone(s.buf) // so that a long statement is not held twice while it runs
				}
				return string(text), true
			}
		}
	}
	return "", false
}

// Pending reports whether, after Next has found no more, a statement or a
// comment is still open.
func (s *Splitter) Pending() bool { return len(s.buf) > 0 }

// Len returns the number of bytes held, for [CheckSize].
func (s *Splitter) Len() int { return len(s.buf) }

// Rest returns the text that no semicolon has ended, and starts afresh.
func (s *Splitter) Rest() string {
	s.Write("\n")
	s.Next() // which drops a last comment
	rest := strings.TrimSuffix(string(s.buf), "\n")
	*s = Splitter{}
	return rest
}

// scan takes some bytes from the start of text, and reports whether they end a statement.
func (s *Splitter) scan(text []byte) (n int, ends bool) {
	switch {
	case s.closer != nil:
		return s.scanQuoted(text), false
	case s.inLineComment, s.comments == 0 && bytes.HasPrefix(text, []byte("--")):
		s.inLineComment = isInLine(text[0])
	case bytes.HasPrefix(text, []byte("/*")):
		s.comments++
		return 2, false
	case s.comments > 0 && bytes.HasPrefix(text, []byte("*/")):
		s.comments--
		return 2, false
	case s.comments == 0 && !isSpace(text[0]):
		s.begun = true
		return s.scanCode(text), text[0] == ';' && s.parens == 0
	}
	return 1, false
}

func (s *Splitter) scanCode(text []byte) int {
	switch c := text[0]; {
	case c == '\'', c == '"':
		s.closer, s.escapes = text[:1], false
	case c|0x20 == 'e' && text[1] == '\'':
		s.closer, s.escapes = text[1:2], true
		return 2
	case isWordStart(c):
		return span(text, isWordPart)
	case c == '$' && !isDigit(text[1]):
		if tag := text[:2+span(text[1:], isTagPart)]; tag[len(tag)-1] == '$' {
			s.closer, s.escapes = tag, false
			return len(tag)
		}
	case c == '(':
		s.parens++
	case c == ')':
		s.parens = max(0, s.parens-1)
	}
	return 1
}

func (s *Splitter) scanQuoted(text []byte) int {
	switch {
	case s.escapes && (text[0] == '\\' || bytes.HasPrefix(text, []byte("''"))):
		return 2
	case text[0] == s.closer[0] && bytes.HasPrefix(text, s.closer):
		n := len(s.closer)
		s.closer = nil
		return n
	}
	return 1
}

// span returns how many bytes at the start of text match. Those beyond ASCII all do.
func span(text []byte, match func(byte) bool) int {
	return bytes.IndexFunc(text, func(r rune) bool { return r < 0x80 && !match(byte(r)) })
}
