// Package hint names the cause of a COPY error whose message hides it.
//
// A file with semicolons fails as
//
//	invalid input syntax for type integer: "1;Kettle;24.90"
//
// which is true, and no help. The error stays as PostgreSQL has it, and gains a
// HINT with the cause and the cure. Nothing here runs before an error does.
//
// A wrong hint is worse than none, so a rule needs evidence. Where it can, it
// tries its cure on the failed line, and speaks only if the line then loads.
//
// PostgreSQL has no counterpart.
package hint

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/slot"
)

// Scene is what is known when a row fails.
type Scene struct {
	Err *pgerr.Error // with its Line and Column

	CSV, Binary, Header      bool
	Delimiter, Quote, Escape byte
	Null, Encoding           string
	Columns                  []slot.Column // those that the input holds

	Head      string // the first bytes of the input, as they came
	Line      string // the failed line, up to the fault unless Whole
	Whole     bool
	After     string      // some of what follows Line
	Column    slot.Column // of Err, if it has one
	Value     string      // the failed value in it
	QuoteLine int64       // where a quote opened that is still open, or 0
}

// rules go from the whole file to one value, so that the widest cause is named.
var rules = []func(*Scene) string{
	(*Scene).notText,
	(*Scene).byteOrderMark,
	(*Scene).windowsPath,
	(*Scene).otherEncoding,
	(*Scene).strayQuote,
	(*Scene).mixedLineEnds,
	(*Scene).notARow,
	(*Scene).quotedRow,
	(*Scene).otherDelimiter,
	(*Scene).header,
	(*Scene).extraField,
	(*Scene).missingField,
	(*Scene).badValue,
}

// For returns a hint, or "" if there is nothing to add to the message.
func For(s *Scene) string {
	if s.Binary {
		return s.textInBinary()
	}
	if !strings.HasPrefix(string(s.Err.Code), "22") && s.Err.Code != pgerr.ProgramLimitExceeded {
		return "" // the data is not at fault
	}
	for _, rule := range rules {
		if hint := rule(s); hint != "" {
			return hint
		}
	}
	return ""
}

func (s *Scene) is(fault error) bool { return errors.Is(s.Err, fault) }

// matches compiles its pattern each time, so that a program that meets no
// error never does.
func matches(pattern, text string) bool { return regexp.MustCompile(pattern).MatchString(text) }

func accepts(t slot.Type, text string) bool {
	_, err := t.Parse([]byte(text), new(slot.Arena))
	return err == nil
}

func isText(t slot.Type) bool       { return isAny(t, slot.Text, slot.Varchar, slot.Char) }
func isInteger(t slot.Type) bool    { return isAny(t, slot.Int2, slot.Int4, slot.Int8) }
func isFractional(t slot.Type) bool { return isAny(t, slot.Numeric, slot.Float4, slot.Float8) }

func isAny(t slot.Type, bases ...slot.Type) bool { return slices.Contains(bases, t.Base()) }

// split cuts a line into fields, well enough to try a cure: it knows quotes,
// but no escapes.
func split(line string, delimiter, quote byte) []string {
	var fields []string
	var field []byte
	quoted := false
	for _, c := range []byte(line) {
		switch {
		case c == quote:
			quoted = !quoted
		case c == delimiter && !quoted:
			fields, field = append(fields, string(field)), field[:0]
		default:
			field = append(field, c)
		}
	}
	return append(fields, string(field))
}

func (s *Scene) fields(line string) []string { return split(line, s.Delimiter, s.Quote) }

// loads reports whether the fields would make a row.
func (s *Scene) loads(fields []string) bool {
	return slices.EqualFunc(fields, s.Columns, func(f string, c slot.Column) bool { return f == s.Null || accepts(c.Type, f) })
}

// firstLine returns text up to its first line end.
func firstLine(text string) string {
	if end := strings.IndexAny(text, "\r\n"); end >= 0 {
		return text[:end]
	}
	return text
}

func (s *Scene) nextLine() string { return firstLine(strings.TrimLeft(s.After, "\r\n")) }
