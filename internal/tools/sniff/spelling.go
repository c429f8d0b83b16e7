package sniff

import (
	"bytes"
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/tamsim/tamsim/internal/pg/pgtype"
	"github.com/tamsim/tamsim/slot"
)

// style is one way of writing numbers and dates.
type style struct {
	decimal    byte
	order      string
	shortYears bool // the user has named the order, so 25/03/24 is a date
	rounds     bool // the user lets a time lose what is finer than a microsecond

	// certain says that the column is known to hold numbers, so that none is
	// taken for a code.
	certain bool
	layout  string // of the last date, which the next will likely share
}

// The orders of a date that is all digits.
const (
	dayFirst   = "dmy"
	monthFirst = "mdy"
	yearFirst  = "ymd"
)

// spell appends v as COPY should get it, and returns the narrowest type that
// holds it. If that is text, it appends nothing of use.
func (s *style) spell(dst, v []byte) ([]byte, slot.Type) {
	if out, t := s.spellNumber(dst, v); t != slot.Text {
		return out, t
	}
	switch {
	case isBoolean(string(v)):
		return append(dst, v...), slot.Bool
	case len(v) == len(uuidPattern) && patternLength(v, uuidPattern) > 0:
		return append(dst, v...), slot.UUID
	}
	return s.spellDate(dst, v)
}

func isBoolean(s string) bool {
	return s == "t" || s == "f" || strings.EqualFold(s, "true") || strings.EqualFold(s, "false")
}

// mayBeCode reports whether a whole number is written as a code could be: +44,
// 612 345 678 or 5E3.
func mayBeCode(v []byte) bool {
	return v[0] == '+' || bytes.ContainsAny(v, " eE") && !bytes.Contains(v, []byte("+"))
}

func countDigits(v []byte) int {
	n := 0
	for n < len(v) && pgtype.IsDigit(v[n]) {
		n++
	}
	return n
}

func (s *style) spellNumber(dst, v []byte) ([]byte, slot.Type) {
	const maxLength = 1000
	switch string(v) {
	case "NaN", "Infinity", "-Infinity", "inf", "-inf", "Inf", "-Inf":
		return append(dst, v...), slot.Numeric
	}
	start := len(dst)
	v, plus := bytes.CutPrefix(v, []byte("+"))
	for _, minus := range []string{"-", "−"} {
		if rest, ok := bytes.CutPrefix(v, []byte(minus)); ok && !plus && len(dst) == start {
			dst, v = append(dst, '-'), rest
		}
	}
	if amount, ok := s.cutAccountingMinus(v); ok && !plus && len(dst) == start {
		dst, v = append(dst, '-'), amount
	}
	first := len(dst)
	dst, rest := s.appendGroups(dst, v)
	whole := dst[first:]
	isCode := len(whole) > 1 && whole[0] == '0' || len(rest) == 0 && bytes.Count(v, []byte(".")) == 3 // 007, or an IP address
	switch {
	case len(v) > maxLength, isCode && !s.certain:
		return dst, slot.Text
	case len(rest) == 0 && len(whole) > 0:
		return dst, integerType(dst[start:])
	}
	digits := len(whole)
	if len(rest) > 1 && rest[0] == s.decimal {
		n := countDigits(rest[1:])
		dst, rest, digits = append(append(dst, '.'), rest[1:1+n]...), rest[1+n:], digits+n
	}
	if digits == 0 || len(rest) > 0 && !isExponent(rest) {
		return dst, slot.Text
	}
	return append(dst, rest...), slot.Numeric
}

// cutAccountingMinus reads (18.00) and 18.00-. Without a fraction they are more
// likely a footnote or a range.
func (s *style) cutAccountingMinus(v []byte) (amount []byte, ok bool) {
	switch last := len(v) - 1; {
	case last > 0 && v[last] == '-':
		amount = v[:last]
	case last > 1 && v[0] == '(' && v[last] == ')':
		amount = v[1:last]
	}
	return amount, amount != nil && (s.certain || bytes.IndexByte(amount, s.decimal) > 0)
}

// appendGroups appends the digits that v starts with, leaving out what sets
// their thousands apart.
func (s *style) appendGroups(dst, v []byte) (out, rest []byte) {
	n := countDigits(v)
	out, rest = append(dst, v[:n]...), v[n:]
	if n == 0 || n > 3 || v[0] == '0' || len(rest) < len(",000") {
		return out, rest
	}
	for _, mark := range []string{",", ".", " ", "\u00a0", "\u202f", "'", "’"} {
		for mark[0] != s.decimal && bytes.HasPrefix(rest, []byte(mark)) && countDigits(rest[len(mark):]) == 3 {
			out, rest = append(out, rest[len(mark):][:3]...), rest[len(mark)+3:]
		}
		if len(rest) < len(v)-n {
			break
		}
	}
	return out, rest
}

func isExponent(v []byte) bool {
	digits, _ := pgtype.CutSign(v[1:])
	return v[0]|0x20 == 'e' && len(digits) > 0 && len(digits) <= 3 && countDigits(digits) == len(digits)
}

func integerType(digits []byte) slot.Type {
	switch n, err := strconv.ParseInt(string(digits), 10, 64); {
	case err != nil:
		return slot.Numeric
	case pgtype.IntFits(n, 32):
		return slot.Int4
	}
	return slot.Int8
}

// The spellings of a date, as layouts for package time.
var (
	plainLayouts = []string{
		"2006-1-2", "2006/1/2", "2006.1.2", "2006-Jan-2", "2-Jan-2006", "2/Jan/2006", "2Jan2006",
		"2 Jan 2006", "2 January 2006", "2. January 2006", "2-January-2006",
		"Jan 2, 2006", "Jan 2 2006", "Jan. 2, 2006", "January 2, 2006", "January 2 2006",
		"Mon, 2 Jan 2006", "Mon Jan 2 2006", "Mon, Jan 2, 2006", "Monday, January 2, 2006", "Monday, 2 January 2006",
	}
	orderedLayouts = map[string][]string{
		dayFirst:   {"2/1/2006", "2.1.2006", "2-1-2006", "2. 1. 2006"},
		monthFirst: {"1/2/2006", "1.2.2006", "1-2-2006", "1. 2. 2006"},
	}
	// Without slashes, day and month need two digits too: 1.2.10 is a version.
	shortYearLayouts = map[string][]string{
		dayFirst:   {"2/1/06", "02.01.06", "02-01-06", "2-Jan-06", "2 Jan 06"},
		monthFirst: {"1/2/06", "01.02.06", "01-02-06", "2-Jan-06", "2 Jan 06"},
		yearFirst:  {"06/1/2", "06.01.02", "06-01-02", "06-Jan-2"},
	}
)

func (s *style) parseDay(day string) (time.Time, bool) {
	var short []string
	if s.shortYears {
		short = shortYearLayouts[s.order]
	}
	for _, layouts := range [...][]string{{cmp.Or(s.layout, time.DateOnly)}, plainLayouts, orderedLayouts[s.order], short} {
		for _, layout := range layouts {
			if t, err := time.Parse(layout, day); err == nil {
				s.layout = layout
				return t, true
			}
		}
	}
	return time.Time{}, false
}

// plainClock matches the times of day that have one reading, and captures the
// fraction and the zone. GMT+2 has two, since PostgreSQL counts it westwards, and
// so have CST and a leap second.
var plainClock = regexp.MustCompile(`^\d\d?:\d\d(?::[0-5]\d(\.\d+)?)? ?(?i:am|pm)? ?(Z|UTC|GMT|[-+]\d\d(?::?\d\d){0,2})?$`)

// spellDate rewrites the day, and leaves the time to the type's input function.
func (s *style) spellDate(dst, v []byte) ([]byte, slot.Type) {
	const maxLength = 64
	if len(v) > maxLength {
		return dst, slot.Text
	}
	day, clock := v, v[:0]
	if colon := bytes.IndexByte(v, ':'); colon >= 0 {
		day = bytes.TrimRight(v[:colon], "0123456789")
		day, clock = bytes.TrimRight(day, "T, "), v[len(day):]
	}
	date, ok := s.parseDay(string(day))
	if !ok || date.Year() == 0 {
		return dst, slot.Text
	}
	start := len(dst)
	dst = date.AppendFormat(dst, time.DateOnly)
	if len(clock) == 0 {
		return dst, slot.Date
	}
	dst = append(append(dst, ' '), clock...)
	parts := plainClock.FindSubmatch(clock)
	if parts == nil || !s.rounds && len(bytes.TrimRight(parts[1], "0")) > len(".999999") {
		return dst, slot.Text
	}
	if _, err := slot.Timestamp.Parse(dst[start:], nil); err != nil {
		return dst, slot.Text
	}
	if len(parts[2]) == 0 {
		return dst, slot.Timestamp
	}
	return dst, slot.TimestampTZ
}

// isNullWord reports whether v is a usual way of saying that a number or a
// date is missing. In a text column it is just text.
func isNullWord(v []byte) bool {
	switch string(v) { // which, unlike a call, makes no copy of a long value
	case `\N`, "NULL", "null", "Null", "NA", "N/A", "n/a", "#N/A", "None", "nan", "-":
		return true
	}
	return false
}

// isNumber reports whether a cell is a number in either style.
func isNumber(cell string) bool {
	return slices.ContainsFunc([]style{{decimal: '.', certain: true}, {decimal: ',', certain: true}}, func(s style) bool {
		_, t := s.spellNumber(nil, []byte(cell))
		return t != slot.Text
	})
}

// isValue reports whether a cell looks like data rather than like a name.
func isValue(cell string) bool {
	if !strings.ContainsAny(cell, "0123456789") {
		return strings.EqualFold(cell, "true") || strings.EqualFold(cell, "false")
	}
	if !strings.ContainsFunc(cell, unicode.IsLetter) {
		return true // a number, a code, a time, a price
	}
	start, _, _ := strings.Cut(cell, " ") // a date's time may be in any zone
	return slices.ContainsFunc([]string{cell, start}, func(v string) bool {
		_, t := (&style{decimal: '.', order: dayFirst, shortYears: true, rounds: true}).spell(nil, []byte(v))
		return t != slot.Text && (v == cell || t == slot.Date)
	})
}
