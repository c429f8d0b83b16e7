package column

import (
	"encoding/binary"
	"math"
	"math/bits"
	"time"

	"github.com/tamsim/tamsim/copy/internal/kernel"
	"github.com/tamsim/tamsim/copy/internal/scan"
	"github.com/tamsim/tamsim/internal/pg/pgtype"
	"github.com/tamsim/tamsim/internal/pg/pgtype/datetime"
	"github.com/tamsim/tamsim/slot"
)

func (c *Converter) readWords(s *span, fields []scan.Field) bool {
	s.words = sized(s.words, len(fields))
	words, parse, input := s.words, s.parse, c.input
	// A kernel reads the short integers of text, and leaves the others negative. No
	// word of another type has been read.
	var limit uint64
	if !c.binary && (s.typ == slot.Int2 || s.typ == slot.Int4 || s.typ == slot.Int8) {
		limit = 1 << (8*s.size - 1)
		if uint64(kernel.Digits(words, input, fields, c.level)) < limit {
			return true
		}
	}
	for i, f := range fields {
		switch {
		case uint64(words[i]) < limit:
		case f.Len >= 0:
			word, ok := parse(f.In(input))
			if !ok {
				return false
			}
			words[i] = word
		case f.Len == scan.Null:
			s.hasNulls = true
		default:
			return false
		}
	}
	return true
}

// A wordParser reads a value of up to eight bytes, and returns the bits that a
// tuple stores. It may look at [kernel.Slack] bytes past the end of text.
type wordParser func(text []byte) (word int64, ok bool)

// parserFor returns nil for a type whose values are bytes.
func parserFor(t slot.Type, now time.Time) wordParser {
	switch t.Base() {
	case slot.Bool:
		return parseBool
	case slot.Int2, slot.Int4, slot.Int8:
		bitSize := 8 * t.Len()
		return func(text []byte) (int64, bool) { return checked(pgtype.ParseInt(text, bitSize)) }
	case slot.Float4:
		return func(text []byte) (int64, bool) {
			f, err := pgtype.ParseFloat(text, 32)
			return checked(int64(math.Float32bits(float32(f))), err)
		}
	case slot.Float8:
		return parseFloat8
	case slot.Date:
		return func(text []byte) (int64, bool) {
			days, err := datetime.ParseDate(text, now)
			return checked(int64(days), err)
		}
	case slot.Timestamp, slot.TimestampTZ:
		parse, precision := datetime.ParseTimestamp, t.Mod()
		if t.Base() == slot.TimestampTZ {
			parse = datetime.ParseTimestampTZ
		}
		return func(text []byte) (int64, bool) {
			micros, err := parse(text, now)
			return checked(datetime.Round(micros, precision), err)
		}
	}
	return nil
}

// receiverFor is parserFor for the binary format, and a type that has words.
func receiverFor(t slot.Type) wordParser {
	switch size := t.Len(); t {
	case slot.Int2, slot.Int4, slot.Int8, slot.Float4, slot.Float8: // any bits are a value
		return func(data []byte) (int64, bool) {
			return int64(binary.BigEndian.Uint64(data[:wordSize])) >> ((64 - 8*size) & 63), len(data) == size
		}
	}
	return func(data []byte) (int64, bool) {
		d, err := t.Receive(data, nil)
		return checked(d.Int(), err)
	}
}

func checked(word int64, err error) (int64, bool) { return word, err == nil }

// boolLetters holds one more than the value of each spelling in one letter. A
// look-up has no branch on the value, which the CPU could not foresee.
var boolLetters = [256]int8{'f': 1, 'F': 1, 'n': 1, 'N': 1, '0': 1, 't': 2, 'T': 2, 'y': 2, 'Y': 2, '1': 2}

func parseBool(text []byte) (int64, bool) {
	if len(text) == 1 && boolLetters[text[0]] != 0 {
		return int64(boolLetters[text[0]] - 1), true
	}
	v, err := pgtype.ParseBool(text)
	return checked(slot.BoolDatum(v).Int(), err)
}

var powersOfTen = [8]float64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7}

// parseFloat8 takes up to eight characters of digits and a point as one word.
// Both parts of the quotient are exact, so it is the nearest float.
func parseFloat8(text []byte) (int64, bool) {
	const zeros, point, notInDigits = 0x3030303030303030, '.' ^ '0', 0x1010101010101010
	if len(text) >= 2 && len(text) <= 8 {
		w := (binary.LittleEndian.Uint64(text[:8]) ^ zeros) << ((64 - 8*uint(len(text))) % 64)
		decimals := uint(0)
		if at := uint(bits.TrailingZeros64(w&notInDigits)) & 56; byte(w>>at) == point {
			before := w & (1<<at - 1)
			w, decimals = w&^(1<<at<<8-1)|before<<8, 7-at/8 // the digits before it move up into its place
		}
		if digits, ok := pgtype.EightDigits(w); ok {
			return int64(math.Float64bits(float64(int64(digits)) / powersOfTen[decimals%8])), true
		}
	}
	f, err := pgtype.ParseFloat(text, 64)
	return checked(int64(math.Float64bits(f)), err)
}
