package scan

import (
	"bytes"
	"cmp"
	"io"

	"github.com/tamsim/tamsim/copy/internal/kernel"
)

// lineStyle is the line end that the first line had, and all must have.
type lineStyle uint8

const (
	unknownStyle lineStyle = iota
	styleLF
	styleCR
	styleCRLF
)

// counted returns the byte that, within quotes, adds one to the line number.
func (l lineStyle) counted() byte {
	if l == styleLF {
		return '\n'
	}
	return '\r'
}

func isLineEnd(c byte) bool { return c == '\n' || c == '\r' }

// findLine is CopyReadLineText. It returns where the line at s.start ends, and
// leaves s.search.Pos at the start of the next. A step that needs a byte that
// has not come yet changes nothing, and is taken again later.
func (s *Scanner) findLine() (end int, err error) {
	st := &s.search
	buf := s.in.Buf[:min(s.in.Len, s.start+s.MaxRowBytes+1)]
	s.runSearch(buf)
	pos := st.Pos
	if pos == len(buf) {
		return pos, s.outOfInput()
	}
	switch c := buf[pos]; {
	case pos == s.dialect.Last && s.looksAhead(c):
		return pos, s.starved()
	case isLineEnd(c):
		return pos, s.endLine(pos)
	case pos+1 < s.in.Len && s.in.Buf[pos+1] == '.':
		return pos, s.endMarker(pos)
	}
	st.Pos++ // a backslash ends the input, or the room for a row
	return st.Pos, s.outOfInput()
}

// runSearch takes the search to the next byte that findLine must judge.
func (s *Scanner) runSearch(buf []byte) {
	st := &s.search
	s.dialect.Counted, s.dialect.Last = s.style.counted(), s.in.Len-1
	if s.in.AtEOF() {
		s.dialect.Last = -1
	}
	from, lines := st.Pos, st.QuotedLines
	if s.Custom != nil {
		s.skipLine(buf)
	}
	if s.Observer != nil {
		s.noteVectors(buf, from)
	}
	st.Run(buf, &s.dialect, s.loop, s.SIMD)
	if !st.Blind {
		return
	}
	if last := s.dialect.Last; st.Quoted && last == st.Pos-1 && buf[last] == '\r' {
		st.Pos, st.Skipped = last, st.Skipped-1 // a step would have waited for the next byte
	}
	// Every line end before the line's own is a quoted one.
	st.QuotedLines, st.Blind = lines+bytes.Count(buf[from:st.Pos], []byte{s.dialect.Counted}), false
}

// startLine readies the search for a line at pos.
func (s *Scanner) startLine(pos int) {
	s.start, s.search = pos, kernel.Search{Pos: pos, Vectors: s.vectored}
	s.vectors = s.vectors[:0]
}

// looksAhead reports whether PostgreSQL fetches the byte after c before it acts
// on c. That decides which line gets the blame if that byte is invalid.
func (s *Scanner) looksAhead(c byte) bool {
	if c == '\r' {
		return s.CSV || s.style == unknownStyle || s.style == styleCRLF
	}
	return c == '\\' && !s.CSV
}

// starved returns the reason why there is no next byte, the input's end aside.
func (s *Scanner) starved() error { return cmp.Or(s.in.Err, ErrStarved) }

// outOfInput decides what it means that the search found no line end.
func (s *Scanner) outOfInput() error {
	switch size := s.search.Pos - s.start; {
	case size > s.MaxRowBytes:
		return s.rowTooLong()
	case size > 0 && s.in.AtEOF():
		return nil // the last line needs no line end
	}
	return s.starved()
}

// peek returns the byte at pos, which is zero past the input's end.
func (s *Scanner) peek(pos int) (byte, error) {
	switch {
	case pos < s.in.Len:
		return s.in.Buf[pos], nil
	case s.in.AtEOF():
		return 0, nil
	}
	return 0, s.starved()
}

// endLine takes the line end at pos, if it is in the file's style.
func (s *Scanner) endLine(pos int) error {
	s.search.Pos = pos + 1
	style := styleLF
	if s.in.Buf[pos] == '\r' {
		style = styleCR
		if next, _ := s.peek(pos + 1); next == '\n' && (s.style == unknownStyle || s.style == styleCRLF) {
			style = styleCRLF
			s.search.Pos++
		}
	}
	if s.style != unknownStyle && s.style != style {
		return s.strayLineEnd(style)
	}
	s.style = style
	return nil
}

func (s *Scanner) strayLineEnd(found lineStyle) error {
	stray, name, escape := ErrStrayLF, "newline", `\n`
	if found != styleLF {
		stray, name, escape = ErrStrayCR, "carriage return", `\r`
	}
	if s.CSV {
		return badFormat("unquoted %w", stray).WithHint("Use quoted CSV field to represent %s.", name)
	}
	return badFormat("literal %w", stray).WithHint(`Use "%s" to represent %s.`, escape, name)
}

// endMarker judges the `\.` at pos: io.EOF if it stands alone on a line that
// ends in the file's style.
func (s *Scanner) endMarker(pos int) error {
	const notAlone = "%w is not alone on its line"
	ending := [...]string{unknownStyle: "?", styleLF: "\n", styleCR: "\r", styleCRLF: "\r\n"}[s.style]
	for i := range len(ending) {
		c, err := s.peek(pos + 2 + i)
		switch {
		case err != nil:
			return err
		case !isLineEnd(c):
			return badFormat(notAlone, ErrEndMarker)
		case c != ending[i] && s.style != unknownStyle:
			return badFormat("%w does not match previous newline style", ErrEndMarker)
		}
	}
	if pos > s.start {
		return badFormat(notAlone, ErrEndMarker)
	}
	s.search.Pos = pos + 2 + len(ending)
	return io.EOF
}
