package scan

import (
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

// search is the state of the search for one line's end.
type search struct {
	pos         int // of the next byte to look at
	inQuote     bool
	escapedPos  int // the byte after the last acting escape in quotes
	quotedLines int64
	firstLine   int64 // of the row before this one
	specials    int   // bytes that stopped the search
	skipped     int   // bytes that vectors passed over
}

// findLine returns where the line at s.start ends, and leaves s.search.pos at
// the start of the next. A step that needs a byte that has not come yet changes
// nothing, and is taken again later.
func (s *Scanner) findLine() (end int, err error) {
	st := &s.search
	buf := s.in.Buf[:min(s.in.Len, s.start+s.MaxRowBytes+1)]
	pos := max(st.pos, s.start)
	for {
		if s.vectored {
			pos = s.skip(buf, pos)
		}
		for uint(pos) < uint(len(buf)) && !s.lineStops[buf[pos]] {
			pos++
		}
		if pos >= len(buf) {
			st.pos = pos
			return pos, s.outOfInput()
		}
		c := buf[pos]
		if pos+1 == s.in.Len && s.looksAhead(c) && !s.in.AtEOF() {
			st.pos = pos
			return pos, s.starved()
		}
		st.specials++

		switch {
		case s.CSV:
			if c == s.Quote && (pos != st.escapedPos || !st.inQuote) {
				st.inQuote = !st.inQuote
			} else if c == s.Escape && st.inQuote && pos != st.escapedPos {
				st.escapedPos = pos + 1
			}
			if isLineEnd(c) {
				if !st.inQuote {
					return pos, s.endLine(pos)
				} else if c == s.style.counted() {
					st.quotedLines++
				}
			}
		case c != '\\':
			return pos, s.endLine(pos)
		case pos+1 == s.in.Len: // the input's last byte escapes nothing
		case s.in.Buf[pos+1] == '.':
			st.pos = pos
			return pos, s.endMarker(pos)
		default:
			pos++
		}
		pos++
	}
}

// skip passes over the vectors from pos that hold nothing special.
func (s *Scanner) skip(buf []byte, pos int) int {
	if s.Method == PG19 && s.search.specials > 0 {
		s.vectored = false
	}
	if !s.vectored || len(buf)-pos < kernel.VectorSize {
		return pos
	}
	n := kernel.Skip(buf[pos:], s.Quote, s.Escape, s.SIMD)
	s.search.skipped += n
	return pos + n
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
func (s *Scanner) starved() error {
	if s.in.Err != nil {
		return s.in.Err
	}
	return ErrStarved
}

// outOfInput decides what it means that the search found no line end.
func (s *Scanner) outOfInput() error {
	switch size := s.search.pos - s.start; {
	case size > s.MaxRowBytes:
		return RowTooLong(s.MaxRowBytes)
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
	s.search.pos = pos + 1
	style := styleLF
	if s.in.Buf[pos] == '\r' {
		style = styleCR
		if next, _ := s.peek(pos + 1); next == '\n' && (s.style == unknownStyle || s.style == styleCRLF) {
			style = styleCRLF
			s.search.pos++
		}
	}
	if s.style != unknownStyle && s.style != style {
		return s.strayLineEnd(style)
	}
	s.style = style
	return nil
}

func (s *Scanner) strayLineEnd(found lineStyle) error {
	name, escape := "newline", `\n`
	if found != styleLF {
		name, escape = "carriage return", `\r`
	}
	if s.CSV {
		return badFormat("unquoted "+name+" found in data").WithHint("Use quoted CSV field to represent %s.", name)
	}
	return badFormat("literal "+name+" found in data").WithHint(`Use "%s" to represent %s.`, escape, name)
}

// endMarker judges the `\.` at pos: io.EOF if it stands alone on a line that
// ends in the file's style.
func (s *Scanner) endMarker(pos int) error {
	const notAlone = "end-of-copy marker is not alone on its line"
	ending := [...]string{unknownStyle: "?", styleLF: "\n", styleCR: "\r", styleCRLF: "\r\n"}[s.style]
	for i := range len(ending) {
		c, err := s.peek(pos + 2 + i)
		switch {
		case err != nil:
			s.search.specials-- // this step may be taken again
			return err
		case !isLineEnd(c):
			return badFormat(notAlone)
		case c != ending[i] && s.style != unknownStyle:
			return badFormat("end-of-copy marker does not match previous newline style")
		}
	}
	if pos > s.start {
		return badFormat(notAlone)
	}
	s.search.pos = pos + 2 + len(ending)
	return io.EOF
}
