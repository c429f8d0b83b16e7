package column

import (
	"encoding/binary"
	"math"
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
		return func(text []byte) (int64, bool) {
			v, err := pgtype.ParseBool(text)
			return checked(slot.BoolDatum(v).Int(), err)
		}
	case slot.Int2, slot.Int4, slot.Int8:
		bitSize := 8 * t.Len()
		return func(text []byte) (int64, bool) { return checked(pgtype.ParseInt(text, bitSize)) }
	case slot.Float4:
		return func(text []byte) (int64, bool) {
			f, err := pgtype.ParseFloat(text, 32)
			return checked(int64(math.Float32bits(float32(f))), err)
		}
	case slot.Float8:
		return func(text []byte) (int64, bool) {
			f, err := pgtype.ParseFloat(text, 64)
			return checked(int64(math.Float64bits(f)), err)
		}
	case slot.Date:
		return func(text []byte) (int64, bool) {
			days, err := datetime.ParseDate(text, now)
			return checked(int64(days), err)
		}
	case slot.Timestamp, slot.TimestampTZ:
		zoned, precision := t.Base() == slot.TimestampTZ, t.Mod()
		return func(text []byte) (int64, bool) {
			micros, err := datetime.ParseTimestamp(text, zoned, now)
			return checked(datetime.Round(micros, precision), err)
		}
	}
	return nil
}

// receiverFor is parserFor for the binary format, and a type that has words.
//
//go:noinline // or the compiler inlines nothing into the closure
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
