package foreignkey

import (
	"slices"

	"github.com/tamsim/tamsim/internal/pg/pgtype"
	"github.com/tamsim/tamsim/internal/pg/pgtype/numeric"
	"github.com/tamsim/tamsim/slot"
)

var (
	integers = []slot.Type{slot.Int2, slot.Int4, slot.Int8}
	texts    = []slot.Type{slot.Text, slot.Varchar, slot.Char}
)

// A cast gives a child's value the type of the parent's column, if it fits that.
type cast func(slot.Datum) (_ slot.Datum, fits bool)

// Comparable reports whether we can look for values of one type among the other's.
func Comparable(child, parent slot.Type) bool { return castOf(child, parent) != nil }

func castOf(from, to slot.Type) cast {
	from, to = from.Base(), to.Base()
	switch both := func(family []slot.Type) bool { return slices.Contains(family, from) && slices.Contains(family, to) }; {
	case from == slot.Char && both(texts):
		return func(d slot.Datum) (slot.Datum, bool) { return slot.BytesDatum(pgtype.TrimPadding(d.Bytes())), true }
	case from == to, both(texts):
		return func(d slot.Datum) (slot.Datum, bool) { return d, true }
	case both(integers):
		return func(d slot.Datum) (slot.Datum, bool) { return d, pgtype.IntFits(d.Int(), 8*to.Len()) }
	case slices.Contains(integers, from) && to == slot.Numeric:
		return func(d slot.Datum) (slot.Datum, bool) {
			return slot.BytesDatum(numeric.FromInt(d.Int(), pgtype.GoHeap{})), true
		}
	}
	return nil
}
