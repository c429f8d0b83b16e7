package sniff

import (
	"bytes"
	"strconv"

	"github.com/tamsim/tamsim/internal/pg/pgtype/numeric"
	"github.com/tamsim/tamsim/slot"
)

// holdsExactly reports whether a type keeps all that a respelt value says. COPY
// would round 1.234 for numeric(5,2), and drop a time of day for a date.
func holdsExactly(t slot.Type, spelt []byte) bool {
	_, fraction, _ := bytes.Cut(spelt, []byte("."))
	fraction = bytes.TrimRight(fraction[:countDigits(fraction)], "0")
	_, clock, _ := bytes.Cut(spelt, []byte(" "))
	switch t.Base() {
	case slot.Float4, slot.Float8:
		return floatKeepsDigits(spelt, 8*t.Len())
	case slot.Numeric:
		var arena slot.Arena
		stored, err := t.Parse(spelt, &arena)
		whole, _ := slot.Numeric.Parse(spelt, &arena)
		return err != nil || slot.Numeric.Compare(stored, whole) == 0 // COPY reports the error
	case slot.Date:
		return len(bytes.Trim(clock, "0:.")) == 0 || string(clock) == "BC"
	case slot.Timestamp:
		if parts := plainClock.FindSubmatch(clock); parts != nil && len(parts[2]) > 0 {
			return false
		}
	}
	return len(fraction) <= placesKept(t)
}

// floatKeepsDigits reports whether the nearest float prints as the number, to as
// many digits as that has.
func floatKeepsDigits(number []byte, bits int) bool {
	digitsOf := func(s []byte) []byte {
		mantissa, _, _ := bytes.Cut(bytes.ToLower(s), []byte("e"))
		return bytes.Trim(bytes.ReplaceAll(mantissa, []byte("."), nil), "-0")
	}
	digits := digitsOf(number)
	nearest, err := strconv.ParseFloat(string(number), bits)
	return err != nil || countDigits(digits) == 0 || bytes.Equal(digits, digitsOf(strconv.AppendFloat(nil, nearest, 'e', len(digits)-1, 64)))
}

// placesKept returns how many decimals a number or a time of the type keeps.
func placesKept(t slot.Type) int {
	switch {
	case t.Mod() < 0 && (t == slot.Timestamp || t == slot.TimestampTZ):
		return 6
	case t.Mod() < 0:
		return longestClean
	case t.Base() == slot.Numeric:
		_, scale := numeric.SplitTypmod(t.Mod())
		return scale
	}
	return int(t.Mod())
}
