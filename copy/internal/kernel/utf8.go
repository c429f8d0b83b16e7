package kernel

import (
	"unicode/utf8"

	"github.com/tamsim/tamsim/internal/base/simd"
	"github.com/tamsim/tamsim/internal/pg/pgtype"
)

// Every fault in UTF-8 but one shows in three nibbles: both of a byte, and the
// high one of the next. So each fault gets a bit, each nibble picks from a table
// the faults that it could be part of, and a bit that all three pick is a fault.
// The last row is no fault by itself: it must hold exactly where a lead byte two
// or three places back asks for it.
var utf8Faults = [8][3]string{
	{"CDEF", anyNibble, "01234567CDEF"}, // a lead without a continuation
	{"01234567", anyNibble, "89AB"},     // a continuation without a lead
	{"C", "01", "89AB"},                 // overlong in two bytes
	{"E", "0", "89"},                    // overlong in three
	{"E", "D", "AB"},                    // a surrogate
	{"F", "056789ABCDEF", "8"},          // overlong in four, or past U+10FFFF
	{"F", "456789ABCDEF", "9AB"},        // past U+10FFFF
	{"89AB", anyNibble, "89AB"},         // two continuations
}

const anyNibble = "0123456789ABCDEF"

var utf8Tables = func() (t [3][16]byte) {
	for bit, fault := range utf8Faults {
		for i, nibbles := range fault {
			for _, digit := range []byte(nibbles) {
				t[i][pgtype.DigitValue(digit)] |= 1 << bit
			}
		}
	}
	return t
}()

// ValidPrefix is [pgtype.ValidPrefix], which is its twin. The level must be
// resolved.
func ValidPrefix(src []byte, level simd.Level) int {
	n := 0
	if level != simd.Off {
		// The vectors stop short of a fault or the end, perhaps within a
		// character, so the last one that they saw is checked again.
		n = verifyVector(src, &utf8Tables)
		for n > 0 {
			n--
			if utf8.RuneStart(src[n]) {
				break
			}
		}
	}
	return n + pgtype.ValidPrefix(src[n:])
}
