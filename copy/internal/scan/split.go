package scan

import (
	"github.com/tamsim/tamsim/copy/internal/kernel"
	"github.com/tamsim/tamsim/internal/pg/pgtype"
)

// Split is CopyReadAttributesText and CopyReadAttributesCSV, and like them tests
// and copies every byte. It appends the fields of the row that [Scanner.Line] has
// just returned, but no more than there are columns, and returns how many it has.
// An error is a [*Fault].
func (s *Scanner) Split(fields []Field, row Row) (_ []Field, count int, err error) {
	pos := int(row.Start)
	line := s.in.Buf[:pos+int(row.Len)]
	for ; pos <= len(line); pos, count = pos+1, count+1 {
		start := pos
		if s.fieldSkipper != nil {
			pos = s.skipField(line, start)
		}
		var f Field
		f, pos, err = s.decode(line, start, pos, count)
		if err != nil {
			located := s.fieldFault(row, err)
			if pos > len(line) {
				located.QuoteLine = s.firstLine
			}
			return nil, 0, located
		}
		if count < len(s.Columns) {
			fields = append(fields, f)
		}
	}
	return fields, count, nil
}

func (s *Scanner) mayBeMarker(raw Field) bool {
	return raw.Len == int32(len(s.Null)) || raw.Len == s.defaultLen
}

// orMarker returns the marker that raw spells, if any, or else value.
func (s *Scanner) orMarker(raw, value Field, column int) (Field, error) {
	switch text := raw.In(s.in.Buf); {
	case string(text) == s.Null:
		return Field{Len: Null}, nil
	case !s.HasDefault || string(text) != s.Default || column >= len(s.Columns):
		return value, nil
	case !s.Columns[column].HasDefault:
		return value, badFormat("unexpected default marker in COPY data").
			WithDetail(`Column "%s" has no default value.`, s.Columns[column].Name)
	}
	return Field{Len: Default}, nil
}

// decode decodes into the mirror the field at start, which is there already up
// to pos. It returns where the field ends: past the line's end if a quote is left
// open.
func (s *Scanner) decode(line []byte, start, pos, column int) (f Field, end int, err error) {
	at := s.in.mirror() + start
	dst, n := s.in.Buf[at:], pos-start
	if s.CSV {
		n, end = s.unquote(dst, n, line, pos)
		f = Field{Start: uint32(at), Len: int32(n)}
		switch {
		case end > len(line):
			err = badFormat("%w", ErrOpenQuote)
		case n == end-start && s.mayBeMarker(f): // anything quoted is data, and never a marker
			f, err = s.orMarker(f, f, column)
		}
		return f, end, err
	}

	n, end, numeric := s.unescape(dst, n, line, pos)
	raw := Field{Start: uint32(start), Len: int32(end - start)}
	if end < len(line) && line[end] == '\\' {
		end++ // a backslash that ends the input is dropped
	}
	f = Field{Start: uint32(at), Len: int32(n)}
	if s.mayBeMarker(raw) {
		f, err = s.orMarker(raw, f, column)
	}
	if numeric && f.Len > 0 && err == nil { // a number can spell any byte
		if valid := kernel.ValidPrefix(dst[:n], s.SIMD); valid < n {
			err = pgtype.InvalidUTF8(dst[valid:n])
		}
	}
	return f, end, err
}

// unquote decodes the CSV field from line[pos:] to dst[n:], and returns where it
// has got to in both.
func (s *Scanner) unquote(dst []byte, n int, line []byte, pos int) (int, int) {
	delimiter, quote, escape := s.Delimiter, s.Quote, s.Escape
	if escape == 0 {
		escape = quote
	}
	for {
		for { // outside quotes
			if uint(pos) >= uint(len(line)) || line[pos] == delimiter {
				return n, pos
			}
			c := line[pos]
			pos++
			if c == quote {
				break
			}
			dst[n] = c
			n++
		}
		for { // inside
			if uint(pos) >= uint(len(line)) {
				return n, pos + 1
			}
			c := line[pos]
			pos++
			if c == escape && pos < len(line) && (line[pos] == quote || line[pos] == escape) {
				c = line[pos]
				pos++
			} else if c == quote {
				break
			}
			dst[n] = c
			n++
		}
	}
}

// unescape is unquote for text. It also reports whether it met a byte written
// as a number.
func (s *Scanner) unescape(dst []byte, n int, line []byte, pos int) (_, _ int, numeric bool) {
	for {
		n, pos = unescapeSimple(dst, n, line, pos, s.Delimiter)
		if pos+1 >= len(line) || line[pos] != '\\' {
			return n, pos, numeric
		}
		dst[n], pos = numericEscape(line, pos+1)
		n, pos, numeric = n+1, pos+1, true
	}
}

// unescapeSimple stops at the field's end, or at a backslash that does not turn
// one byte into another. On its own, its loop keeps to registers.
//
//go:noinline
func unescapeSimple(dst []byte, n int, line []byte, pos int, delimiter byte) (int, int) {
	for {
		for {
			if uint(pos) >= uint(len(line)) || line[pos] == delimiter {
				return n, pos
			}
			c := line[pos]
			if c == '\\' {
				break
			}
			dst[n] = c
			n, pos = n+1, pos+1
		}
		if pos+1 == len(line) {
			return n, pos
		}
		c, simple := kernel.Escaped(line[pos+1])
		if !simple {
			return n, pos
		}
		dst[n] = c
		n, pos = n+1, pos+2
	}
}

// numericEscape reads up to three octal digits at pos, or an x and up to two
// hexadecimal ones. It returns the byte and the position of the last digit.
func numericEscape(line []byte, pos int) (value byte, last int) {
	base, first := byte(8), pos
	if line[pos] == 'x' {
		base, first = 16, pos+1
	}
	next := first
	for ; next < min(pos+3, len(line)) && pgtype.DigitValue(line[next]) < base; next++ {
		value = value*base + pgtype.DigitValue(line[next])
	}
	if next == first {
		return line[pos], pos
	}
	return value, next - 1
}
