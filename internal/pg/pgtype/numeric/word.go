package numeric

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/tamsim/tamsim/internal/pg/pgtype"
)

// A word is a number whose digits fit in one machine word, as nearly every price
// and quantity does. Its value is units × 10,000^last. Each function here reports
// whether it applies, and leaves the rest to the rows of digits.
type word struct {
	units       int64
	last, scale int
}

const (
	wordDigits = 4
	wordBytes  = 2 + 2*wordDigits // of the longest stored form
	// Up to these, the product of two words still has a short header.
	maxWordScale, maxWordWeight = 31, 28
)

func (n Numeric) word() (w word, ok bool) {
	header := binary.LittleEndian.Uint16(n)
	weight, scale := int(int8(header<<1)>>1), int(header>>7&maxShort)
	if header>>14 != shortFlag>>14 || len(n) > wordBytes || scale > maxWordScale || weight > maxWordWeight {
		return w, false
	}
	for i := 2; i+1 < len(n); i += 2 {
		w.units = w.units*base + int64(n[i]) + int64(n[i+1])<<8
	}
	if header&shortNegative != 0 {
		w.units = -w.units
	}
	return word{w.units, weight + 2 - len(n)/2, scale}, true
}

func words(a, b Numeric) (x, y word, ok bool) {
	x, okX := a.word()
	y, okY := b.word()
	return x, y, okX && okY
}

// magnitude is also right for the least int64, which is its own negation.
func (w word) magnitude() uint64 { return uint64(max(w.units, -w.units)) }

// below reports whether the units have at most so many decimal places.
func (w word) below(places int) bool {
	return places >= len(powersOfTen) || w.magnitude() < uint64(powersOfTen[max(places, 0)])
}

func (w word) pack(a pgtype.Allocator) Numeric {
	if w.below(wordDigits * perDigit) {
		return w.appendTo(a.Alloc(wordBytes)[:0])
	}
	d := decimal{class: class(w.units>>63) & negative, weight: w.last + wordDigits, scale: w.scale, digits: make([]uint16, wordDigits+1)}
	for i, rest := wordDigits, w.magnitude(); i >= 0; i, rest = i-1, rest/base {
		d.digits[i] = uint16(rest % base)
	}
	d.trim()
	n, _ := d.pack(a) // a word is far from overflowing
	return n
}

// appendTo appends the stored form of a word of up to four digits. The CPU cannot
// foresee their number, so nothing branches on it: all four are stored, and the
// zeros at either end are counted off.
func (w word) appendTo(dst []byte) []byte {
	high, low := uint32(w.magnitude()/(base*base)), uint32(w.magnitude()%(base*base))
	digits := uint64(high/base) | uint64(high%base)<<16 | uint64(low/base)<<32 | uint64(low%base)<<48
	leading := bits.TrailingZeros64(digits) / 16
	digits >>= 16 * leading & 63
	signAndWeight := uint16(w.units>>63)&shortNegative | uint16(w.last+wordDigits-1-leading)&0x7F
	if digits == 0 {
		signAndWeight = 0
	}
	dst = slices.Grow(dst, wordBytes)
	n := dst[len(dst):][:wordBytes]
	binary.LittleEndian.PutUint16(n, shortFlag|uint16(w.scale)<<7|signAndWeight)
	binary.LittleEndian.PutUint64(n[2:], digits)
	return dst[:len(dst)+2+(bits.Len64(digits)+15)/16*2]
}

// fit gives w a modifier's scale, if that neither rounds it nor overflows.
func (w word) fit(typmod int32) (_ word, ok bool) {
	if typmod == NoTypmod {
		return w, w.scale <= maxShort
	}
	precision, scale := SplitTypmod(typmod)
	return word{w.units, w.last, scale}, w.scale <= scale && scale <= maxShort && w.below(precision-scale-w.last*perDigit)
}

// align returns the units of x and y in one place, with room for their sum.
func align(x, y word) (a, b int64, last int, ok bool) {
	const room = 18
	last = min(x.last, y.last)
	shiftX, shiftY := (x.last-last)*perDigit, (y.last-last)*perDigit
	if shiftX+shiftY > room || !x.below(room-shiftX) || !y.below(room-shiftY) {
		return 0, 0, 0, false
	}
	return x.units * powersOfTen[shiftX], y.units * powersOfTen[shiftY], last, true
}

func (w word) times(y word) (_ word, ok bool) {
	high, low := bits.Mul64(w.magnitude(), y.magnitude())
	return word{w.units * y.units, w.last + y.last, w.scale + y.scale}, high == 0 && low>>63 == 0
}
