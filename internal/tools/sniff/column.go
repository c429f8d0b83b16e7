package sniff

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/pg/pgtype"
	"github.com/tamsim/tamsim/slot"
)

// column is what is known of one column. Every value is read in each way that
// is still possible, and rules out those that cannot read it: 25/04/2022 shows
// that the day comes first.
type column struct {
	name    string
	given   slot.Type // by the table or by --type; 0 if it is inferred
	exact   bool      // the given type must keep all of each value
	ignored bool

	ways     []way
	doubt    *occurrence // the first value on which two ways differ
	code     *occurrence // the first number that may be a code, such as +44
	quantity bool        // some number has a fraction or a minus, as no code has
	spoiler  *occurrence // the value that made a column of numbers or dates text
	settled  slot.Type   // what the column is loaded as
	nulls    int64       // null words met

	shape          slot.Type // whose usual spelling the clean values have; 0 if only empty ones are clean
	isNumber       bool      // the shape is one of numbers
	length, places int       // the most bytes that a clean number has, and digits that a clean fraction has
}

type way struct {
	style
	typ   slot.Type // of the values so far; 0 before the first
	next  slot.Type // with the value in hand
	spelt []byte    // the value in hand
}

type occurrence struct {
	line  int64
	value string
}

// Each family of types is listed narrowest first.
var (
	numbers = []slot.Type{slot.Int4, slot.Int8, slot.Numeric}
	dates   = []slot.Type{slot.Date, slot.Timestamp, slot.TimestampTZ}
)

// widen returns the narrowest type that holds the values of both. A time with
// a zone and one without have none: the missing zone would be a guess.
func widen(a, b slot.Type) slot.Type {
	if a == 0 || a == b {
		return b
	}
	for _, family := range [...][]slot.Type{numbers, dates[:2]} {
		if i, j := slices.Index(family, a), slices.Index(family, b); i >= 0 && j >= 0 {
			return family[max(i, j)]
		}
	}
	return slot.Text
}

// start readies the column for its first value. A given type starts as wide as
// its family goes, and leaves range and precision to COPY.
func (c *column) start(styles [2]style) {
	typ := c.given.Base()
	switch typ {
	case 0, slot.Bool, slot.UUID: // these have no family
	case slot.Int2, slot.Int4, slot.Int8:
		typ = slot.Int8
	case slot.Float4, slot.Float8, slot.Numeric:
		typ = slot.Numeric
	case slot.Date, slot.Timestamp, slot.TimestampTZ:
		typ = slot.TimestampTZ
	default:
		typ = slot.Text
	}
	for _, s := range styles {
		s.certain, s.rounds = c.given != 0, c.given != 0 && !c.exact
		c.ways = append(c.ways, way{style: s, typ: typ})
	}
	c.reshape()
}

func (c *column) typ() slot.Type { return c.ways[0].typ }

func (c *column) mayBeCodes() bool { return c.code != nil && !c.quantity }

// loadedAs returns the type that the values so far call for.
func (c *column) loadedAs() slot.Type {
	if c.typ() == 0 || c.mayBeCodes() {
		return slot.Text
	}
	return c.typ()
}

// read returns v as COPY should get it, and learns from it. It reports false
// for a value that no way can read.
func (c *column) read(v []byte, line int64) ([]byte, bool) {
	readable := false
	for i := range c.ways {
		readable = c.try(&c.ways[i], v) || readable
	}
	if !readable {
		return v, c.given != 0 && c.copyMayJudge(v)
	}
	c.ways = slices.DeleteFunc(c.ways, func(w way) bool { return w.next == slot.Text })
	for i := range c.ways {
		c.ways[i].typ = c.ways[i].next
	}
	if len(c.ways) == 2 && c.doubt == nil && !bytes.Equal(c.ways[0].spelt, c.ways[1].spelt) {
		c.doubt = &occurrence{line, string(v)}
	}
	if spelt := c.ways[0].spelt; c.given == 0 && slices.Contains(numbers, c.typ()) {
		c.quantity = c.quantity || bytes.ContainsAny(spelt, ".-")
		if c.code == nil && !c.quantity && mayBeCode(v) {
			c.code = &occurrence{line, string(v)}
		}
	}
	c.reshape()
	return c.ways[0].spelt, true
}

func (c *column) try(w *way, v []byte) bool {
	var typ slot.Type
	w.spelt, typ = w.spell(w.spelt[:0], v)
	if c.given != 0 && w.typ == slot.Int8 && typ == slot.Numeric {
		// Some programs write 4 as 4.0 once a column has a missing value.
		if whole, ok := bytes.CutSuffix(bytes.TrimRight(w.spelt, "0"), []byte(".")); ok {
			w.spelt, typ = whole, slot.Int8
		}
	}
	if c.given != 0 && slices.Contains(dates, typ) {
		typ = slot.TimestampTZ
	}
	w.next = widen(w.typ, typ)
	if c.given != 0 && w.next != w.typ {
		w.next = slot.Text
	}
	return w.next != slot.Text
}

// copyMayJudge reports whether a spelling that we do not know, such as 0x1F or
// infinity, can be left to the type: not if it would assume a style.
func (c *column) copyMayJudge(v []byte) bool {
	if slices.Contains(dates, c.typ()) {
		return countDigits(v) >= 4 && !bytes.Contains(v, []byte(":")) || bytes.HasSuffix(bytes.ToLower(v), []byte("infinity"))
	}
	return !bytes.ContainsAny(v, ".,")
}

// becomeText gives up on an inferred type.
func (c *column) becomeText(cause *occurrence) {
	if cause != nil && (c.typ() != 0 || countDigits([]byte(cause.value)) > 0) {
		c.spoiler = cause
	}
	c.ways, c.doubt, c.code = []way{{typ: slot.Text}}, nil, nil
	c.reshape()
}

// convention names what a style means for this column, or returns "".
func (c *column) convention(s style) string {
	switch {
	case slices.Contains(numbers, c.typ()):
		return map[byte]string{'.': "decimal point", ',': "decimal comma"}[s.decimal]
	case slices.Contains(dates, c.typ()):
		return map[string]string{dayFirst: "day first", monthFirst: "month first", yearFirst: "year first"}[s.order]
	}
	return ""
}

func (c *column) inDoubt() bool { return c.doubt != nil && len(c.ways) == 2 }

// resolveDoubt settles what a column's values could not. Only 1.234 is kept as it is
// written, and only if nothing in the file speaks for decimal commas, as semicolons do.
func (f *File) resolveDoubt(c *column) error {
	d := c.doubt
	hasCommas := func(c *column) bool { return c.typ() == slot.Numeric && c.ways[0].decimal == ',' }
	if slices.Contains(numbers, c.typ()) && !strings.Contains(d.value, ",") && f.dialect.delimiter != ';' && !slices.ContainsFunc(f.columns, hasCommas) {
		c.ways = c.ways[:1]
		c.reshape()
		return nil
	}
	first, _ := c.ways[0].spell(nil, []byte(d.value))
	second, _ := c.ways[1].spell(nil, []byte(d.value))
	format, flags := "%q could be %s or %s", "Use --decimal point for %s, or --decimal comma for %s."
	if slices.Contains(dates, c.typ()) {
		format, flags = "%q could be month-first (%s) or day-first (%s)", "Use --date-order mdy for %s, or --date-order dmy for %s."
	}
	return c.at(d.line, pgerr.New(pgerr.DataException, format, d.value, first, second).WithHint(flags, first, second))
}

// misfit is the error for a value that the settled type cannot hold.
func (c *column) misfit(v []byte, line int64, needs slot.Type) error {
	e := pgerr.New(pgerr.InvalidTextRepresentation, "%s does not fit the type %s", excerpt(string(v)), cmp.Or(c.given, c.settled))
	switch {
	case c.given == 0:
		e = e.WithDetail("The type was inferred from the rows above.").WithHint("Use %s.", c.typeFlag(needs))
	case slices.Contains(dates, c.typ()) && !c.ways[0].shortYears && len(c.ways) == 2:
		e = e.WithHint("A year of two digits needs --date-order. A time's zone must be Z, UTC or an offset such as +02:00, and a seventh decimal needs --round.")
	case len(c.ways) == 1 && !bytes.ContainsFunc(v, unicode.IsLetter):
		e = e.WithHint("The column is read as %s; see --decimal and --date-order.", c.convention(c.ways[0].style))
	}
	return c.at(line, e)
}

// typeFlag returns the flag that gives the column a type, as a shell takes it.
func (c *column) typeFlag(t slot.Type) string { return "--type " + shellWord(c.name+"="+t.String()) }

func shellWord(s string) string {
	if strings.Trim(strings.ToLower(s), "abcdefghijklmnopqrstuvwxyz0123456789_=,-") == "" {
		return s
	}
	return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'"
}

func (c *column) at(line int64, e *pgerr.Error) error {
	e.Line, e.Column, e.Context = line, c.name, fmt.Sprintf("line %d, column %s", line, c.name)
	return e
}

func atLine(line int64, e *pgerr.Error) error {
	e.Line, e.Context = line, fmt.Sprint("line ", line)
	return e
}

// excerpt quotes the start of a value.
func excerpt(s string) string {
	const maxLength = 60
	if len(s) > maxLength {
		s = string(pgtype.Truncate([]byte(s), maxLength)) + "..."
	}
	return fmt.Sprintf("%q", s)
}
