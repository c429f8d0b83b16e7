package query

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/pg/pgtype"
	"github.com/tamsim/tamsim/internal/sql"
	"github.com/tamsim/tamsim/slot"
)

// The types that expressions have but no column does.
const (
	unknown  slot.Type = 0x80 + iota // a string or a NULL whose use has yet to tell its type
	regclass                         // a table's name, as text
	tid                              // an integer: block<<16 | offset
	lsn                              // an integer
	interval                         // a span
)

// catalogNames are the types' names in pg_type.
var catalogNames = map[slot.Type]string{
	slot.Bool: "bool", slot.Int2: "int2", slot.Int4: "int4", slot.Int8: "int8", slot.Float4: "float4",
	slot.Float8: "float8", slot.Numeric: "numeric", slot.Text: "text", slot.Varchar: "varchar",
	slot.Char: "bpchar", slot.Bytea: "bytea", slot.Date: "date", slot.Timestamp: "timestamp",
	slot.TimestampTZ: "timestamptz", slot.UUID: "uuid", slot.JSON: "json",
	unknown: "unknown", regclass: "regclass", tid: "tid", lsn: "pg_lsn", interval: "interval",
}

// TypeName returns a type's name as messages give it, without modifiers.
func TypeName(t slot.Type) string {
	t = t.Base()
	switch {
	case t >= unknown:
		return catalogNames[t]
	case t == slot.Char:
		return "character"
	}
	return t.String()
}

// ComparesAs reports whether PostgreSQL can look for a value among those of an
// indexed column: by a cast, or by an operator of the index's family.
func ComparesAs(value, column slot.Type) bool {
	return contextOf(value, column) == implicit || isTime(value) && isTime(column) || isFloat(value) && isFloat(column)
}

func (b *binder) lookupType(name sql.TypeName) slot.Type {
	for t := regclass; t <= interval; t++ {
		if name.Name == catalogNames[t] && name.Mods == nil {
			return t
		}
	}
	t, err := slot.LookupType(name.Name, name.Mods...)
	if err == nil {
		return t
	}
	if pgerr.From(err).Code == pgerr.UndefinedObject {
		if _, noTable := b.env.Table(sql.Name{Text: name.Name}); noTable == nil {
			err = pgerr.Unsupported("the type of a table's rows")
		}
	}
	return b.fail(name.Pos, err).typ
}

// The categories with more than one type. A number or a time converts by itself
// to any that comes later in its list, and a string to any other.
var (
	numberTypes = []slot.Type{slot.Int2, slot.Int4, slot.Int8, slot.Numeric, slot.Float4, slot.Float8}
	timeTypes   = []slot.Type{slot.Date, slot.Timestamp, slot.TimestampTZ}
	stringTypes = []slot.Type{slot.Varchar, slot.Char, slot.Text}
)

func isNumber(t slot.Type) bool { return slices.Contains(numberTypes, t.Base()) }
func isTime(t slot.Type) bool   { return slices.Contains(timeTypes, t.Base()) }
func isString(t slot.Type) bool { return slices.Contains(stringTypes, t.Base()) }
func isInt(t slot.Type) bool    { return t == slot.Int2 || t == slot.Int4 || t == slot.Int8 }
func isFloat(t slot.Type) bool  { return t == slot.Float4 || t == slot.Float8 }
func bitSize(t slot.Type) int   { return 8 * t.Len() }

// isRegclassAndOID reports whether two types meet only through a table's OID,
// which no table here has.
func isRegclassAndOID(s, t slot.Type) bool {
	return s == regclass && isInt(t) || isInt(s) && t == regclass
}

// wider returns the later of two base types in their category, if they share one.
func wider(a, b slot.Type) (slot.Type, bool) {
	for _, category := range [...][]slot.Type{numberTypes, timeTypes, stringTypes} {
		if i, j := slices.Index(category, a), slices.Index(category, b); i >= 0 && j >= 0 {
			return category[max(i, j)], true
		}
	}
	return a, a == b
}

// comparer returns the order of a type's values.
func comparer(t slot.Type) func(x, y slot.Datum) int {
	switch {
	case t == lsn:
		return func(x, y slot.Datum) int { return cmp.Compare(uint64(x.Int()), uint64(y.Int())) }
	case t == interval:
		return func(x, y slot.Datum) int { return cmp.Compare(spanOf(x).length(), spanOf(y).length()) }
	case t >= unknown && t == t.Base(), isInt(t):
		return func(x, y slot.Datum) int { return cmp.Compare(x.Int(), y.Int()) }
	}
	return t.Compare
}

func tidDatum(t slot.TID) slot.Datum { return slot.IntDatum(int64(t.Block)<<16 | int64(t.Offset)) }

// appendText is the output function of any type but interval and regclass.
func appendText(dst []byte, t slot.Type, d slot.Datum, zone *time.Location) []byte {
	switch t {
	case tid:
		return fmt.Appendf(dst, "(%d,%d)", d.Int()>>16, uint16(d.Int()))
	case lsn:
		return fmt.Appendf(dst, "%X/%X", uint32(d.Int()>>32), uint32(d.Int()))
	}
	return t.AppendTextIn(dst, d, zone)
}

var (
	tidSyntax = regexp.MustCompile(`^\s*\(\s*(\d+),\s*(\d+)\)\s*$`)
	lsnSyntax = regexp.MustCompile(`^([[:xdigit:]]{1,8})/([[:xdigit:]]{1,8})$`)
)

// parseText is the input function of any type.
func parseText(t slot.Type, text []byte, a *slot.Arena, now time.Time) (slot.Datum, error) {
	switch t {
	case unknown, regclass:
		return slot.BytesDatum(text), nil
	case tid:
		return parsePair(t, tidSyntax.FindSubmatch(text), text, 10, 16)
	case lsn:
		return parsePair(t, lsnSyntax.FindSubmatch(text), text, 16, 32)
	case interval:
		return parseInterval(text, a)
	}
	return t.ParseAt(text, a, now)
}

// parsePair joins the two numbers of a tid or an LSN.
func parsePair(t slot.Type, match [][]byte, text []byte, base, lowBits int) (slot.Datum, error) {
	if match != nil {
		high, highErr := strconv.ParseUint(string(match[1]), base, 32)
		low, lowErr := strconv.ParseUint(string(match[2]), base, lowBits)
		if highErr == nil && lowErr == nil {
			return slot.IntDatum(int64(high<<lowBits | low)), nil
		}
	}
	return null, pgtype.SyntaxError(TypeName(t), text)
}
