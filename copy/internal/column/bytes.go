package column

import (
	"math"
	"slices"

	"github.com/tamsim/tamsim/copy/internal/kernel"
	"github.com/tamsim/tamsim/copy/internal/scan"
	"github.com/tamsim/tamsim/internal/pg/pgtype/numeric"
	"github.com/tamsim/tamsim/slot"
)

// asIs describes the fields whose bytes are already their stored value.
type asIs struct {
	least, most int32 // bytes
	ascii       bool  // which makes bytes characters, and needs no check of UTF-8
}

// asIsFor relies on the text formats' input being UTF-8 already.
func asIsFor(t slot.Type, binary bool) asIs {
	const header = 4 // which the modifier of a string counts
	switch base := t.Base(); {
	case t == slot.Text, t == slot.Varchar, t == slot.Char:
		return asIs{0, math.MaxInt32, binary}
	case base == slot.Varchar:
		return asIs{0, t.Mod() - header, binary}
	case base == slot.Char:
		return asIs{t.Mod() - header, t.Mod() - header, true}
	case binary && t == slot.Bytea:
		return asIs{0, math.MaxInt32, false}
	case binary && t == slot.UUID:
		return asIs{16, 16, false}
	}
	return asIs{least: 1} // and at most 0, which no field is
}

// allAsIs reports whether the span's values can all stay where they lie.
func (s *span) allAsIs(fields []scan.Field, input []byte) bool {
	bytes, rule := 0, s.asIs
	for _, f := range fields {
		switch {
		case f.Len == scan.Null:
			s.hasNulls = true
		case f.Len < rule.least, f.Len > rule.most, rule.ascii && !isASCII(f.In(input)):
			return false
		default:
			bytes += int(f.Len)
		}
	}
	s.bytes = bytes
	return true
}

// isASCII reports whether every byte lies in 0x01 to 0x7F. It reads whole words, and
// so up to eight bytes past the end of text.
func isASCII(text []byte) bool {
	const ones, tops = 0x0101010101010101, 0x8080808080808080
	var bad uint64
	for ; len(text) >= wordSize; text = text[wordSize:] {
		w := le.Uint64(text)
		bad |= w | (w - ones) // taking one from a zero sets its top bit
	}
	w := le.Uint64(text[:wordSize])
	bad |= (w | (w - ones)) & (1<<(8*len(text)&63) - 1)
	return bad&tops == 0
}

// An appender appends the stored form of a field to dst, and reports whether it was good.
type appender func(dst, field []byte) ([]byte, bool)

//go:noinline // or the compiler inlines nothing into the closure
func appenderFor(t slot.Type, binary bool) appender {
	input, appendNumeric := t.Parse, numeric.AppendParsed
	if binary {
		input, appendNumeric = t.Receive, numeric.AppendReceived
	}
	if mod := t.Mod(); t.Base() == slot.Numeric {
		return func(dst, field []byte) ([]byte, bool) { return appendNumeric(dst, field, mod) }
	}
	var scratch slot.Arena
	return func(dst, field []byte) ([]byte, bool) {
		scratch.Reset()
		d, err := input(field, &scratch)
		return append(dst, d.Bytes()...), err == nil
	}
}

// pack puts the stored forms in one buffer, in which a kernel may read past each.
func (s *span) pack(fields []scan.Field, input []byte) (ok bool) {
	s.own = sized(s.own, len(fields))
	packed, places := s.packed[:0], s.own
	for i, f := range fields {
		switch start := len(packed); {
		case f.Len >= 0:
			if packed, ok = s.appendStored(packed, f.In(input)); !ok {
				return false
			}
			places[i] = scan.Field{Start: uint32(start), Len: int32(len(packed) - start)}
		case f.Len == scan.Null:
			s.hasNulls = true
		default:
			return false
		}
	}
	s.packed, s.bytes = slices.Grow(packed, kernel.Slack), len(packed)
	s.data, s.places, s.step = s.packed[:s.bytes+kernel.Slack], places, s.width
	return true
}
