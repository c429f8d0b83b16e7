package copytest

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"

	"github.com/tamsim/tamsim/internal/testing/valuegen"
	"github.com/tamsim/tamsim/slot"
)

// The inputs are not written by package copy, which only ever picks one of the
// many ways to spell a field.

func (s *scenario) textInput(d dialect, columns []slot.Column, rows int) (input []byte) {
	lineEnd := s.Of("\n|\n|\n|\r\n|\r")
	addLine := func(fields []string) {
		line := []byte(strings.Join(fields, d.delimiter) + lineEnd)
		if d.encoding == "LATIN1" || d.encoding == "WIN1252" {
			line, _ = encoding.ReplaceUnsupported(charmap.Windows1252.NewEncoder()).Bytes(line)
		}
		input = append(input, s.damage(line, "\n", "\r", "\r\n", d.delimiter, d.quote, d.escape, `\`, `\.`, "\\.\n",
			"\x00", "\xff", "\xe2\x82", "\x81", `\0`, `\xe9`, `\x`, "\\\n", "\\\r", "")...)
	}
	if d.header {
		addLine(names(columns))
	}
	fields := make([]string, len(columns))
	for range rows {
		for i, c := range columns {
			fields[i] = s.field(d, c)
		}
		addLine(fields)
	}
	switch {
	case s.OneIn(6):
		return input[:max(len(input)-1-s.IntN(2), 0)]
	case s.OneIn(10):
		return append(input, `\.`+valuegen.Pick(s.Gen, lineEnd, lineEnd+"junk\xff", "", "\r", "\n")...)
	}
	return input
}

// damage now and then puts one of the snippets into a row, or over a byte of it.
func (s *scenario) damage(row []byte, snippets ...string) []byte {
	for n := 0; n < 3 && s.OneIn(s.damageOneIn); n++ {
		at := valuegen.Pick(s.Gen, 0, s.IntN(len(row)+1), s.IntN(len(row)+1), max(len(row)-1, 0))
		row = slices.Replace(row, at, min(at+s.IntN(2), len(row)), []byte(valuegen.Pick(s.Gen, snippets...))...)
	}
	return row
}

func (s *scenario) field(d dialect, c slot.Column) string {
	switch {
	case s.null(c):
		return d.null
	case d.useDefault != "" && s.OneIn(30):
		return d.useDefault
	case d.format == "csv":
		return s.quoted(d, s.value(c.Type))
	}
	return s.escaped(d, s.value(c.Type))
}

// quoted may close and reopen the quotes in mid-field, which PostgreSQL allows.
func (s *scenario) quoted(d dialect, value string) string {
	special := d.delimiter + d.quote + "\r\n"
	if !strings.ContainsAny(value, special) && !s.OneIn(6) {
		return value
	}
	var b strings.Builder
	b.WriteString(d.quote)
	for _, r := range value {
		switch c := string(r); {
		case c == d.quote, c == d.escape:
			b.WriteString(d.escape + c)
		case !strings.Contains(special, c) && s.OneIn(40):
			b.WriteString(d.quote + c + d.quote)
		default:
			b.WriteString(c)
		}
	}
	return b.String() + d.quote
}

func (s *scenario) escaped(d dialect, value string) string {
	var b strings.Builder
	for _, r := range value {
		switch c := string(r); {
		case r < 0x80 && s.OneIn(50):
			fmt.Fprintf(&b, s.Of(`\%03o|\x%02x|\x%02X`), r)
		case r == '\n' && !s.OneIn(4):
			b.WriteString(`\n`)
		case r == '\r' && !s.OneIn(4):
			b.WriteString(`\r`)
		case strings.Contains("\\\r\n"+d.delimiter, c), r >= 0x80 && s.OneIn(10):
			b.WriteString(`\` + c)
		default:
			b.WriteString(c)
		}
	}
	return b.String()
}

func (s *scenario) binaryInput(columns []slot.Column, rows int) []byte {
	snippets := []string{"\x00", "\x01", "\x7f", "\x80", "\xff", "\xff\xff", ""}
	input := s.damage([]byte("PGCOPY\n\xff\r\n\x00"+s.Of("\x00\x00\x00\x00\x00\x00\x00\x00|\x00\x00\x00\x01\x00\x00\x00\x02hi")), snippets...)
	for range rows {
		row := binary.BigEndian.AppendUint16(nil, uint16(len(columns)))
		for _, c := range columns {
			row = s.binaryField(row, c, snippets)
		}
		input = append(input, s.damage(row, snippets...)...)
	}
	return append(input, s.Of("\xff\xff|\xff\xff|\xff\xff|\xff\xff||\xff|\xff\xff\x00")...)
}

func (s *scenario) binaryField(row []byte, c slot.Column, snippets []string) []byte {
	t := c.Type
	// Without the modifier, so that the load has some rounding to do.
	d, err := t.Base().Parse([]byte(s.value(t)), new(slot.Arena))
	if err != nil || s.null(c) {
		return append(row, "\xff\xff\xff\xff"...)
	}
	value := t.AppendBinary(nil, d)
	if s.OneIn(2) {
		value = s.damage(value, snippets...)
	}
	return append(binary.BigEndian.AppendUint32(row, uint32(len(value))), value...)
}
