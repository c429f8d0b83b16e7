package numeric

import (
	"encoding/binary"

	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/pg/pgtype"
)

// The binary form is big-endian 16-bit words: these four, then the digits.
const (
	countWord = iota
	weightWord
	classWord
	scaleWord
	headerWords
)

// Receive reads the binary form and fits it to typmod.
func Receive(data []byte, typmod int32, a pgtype.Allocator) (Numeric, error) {
	if w, ok := receiveWord(data, typmod); ok {
		return w.pack(a), nil
	}
	// Each word is checked as it is read, so a bad one wins over a short end.
	has := func(i int) bool { return 2*i+2 <= len(data) }
	at := func(i int) uint16 { return binary.BigEndian.Uint16(data[2*i:]) }
	switch {
	case has(classWord) && !class(at(classWord)).valid():
		return nil, invalidPart("sign")
	case !has(scaleWord):
		return nil, pgtype.LengthError(len(data)%2, 2)
	case at(scaleWord) > maxScale:
		return nil, invalidPart("scale")
	}
	digits, end := make([]uint16, 0, usualDigits), headerWords+int(at(countWord))
	for i := headerWords; i < end; i++ {
		if !has(i) {
			return nil, pgtype.LengthError(len(data)%2, 2)
		}
		if at(i) >= base {
			return nil, invalidPart("digit")
		}
		digits = append(digits, at(i))
	}
	d := decimal{class: class(at(classWord)), weight: int(int16(at(weightWord))), digits: digits}
	if !d.class.special() {
		d.truncate(int(at(scaleWord)))
	}
	n, err := d.fit(typmod, a)
	if err == nil && len(data) > 2*end {
		return nil, pgtype.LengthError(len(data)-2*end, 0)
	}
	return n, err
}

// AppendReceived appends what [Receive] returns, and reports whether the data was good.
func AppendReceived(dst, data []byte, typmod int32) ([]byte, bool) {
	if w, ok := receiveWord(data, typmod); ok {
		return w.appendTo(dst), true
	}
	n, err := Receive(data, typmod, pgtype.GoHeap{})
	return append(dst, n...), err == nil
}

// receiveWord reads a sound binary form that has nothing beyond its scale, and
// fits typmod without rounding.
func receiveWord(data []byte, typmod int32) (w word, ok bool) {
	const longest = 2 * (headerWords + wordDigits)
	if len(data) < 2*headerWords || len(data) > longest || cap(data) < longest {
		return w, false
	}
	header := binary.BigEndian.Uint64(data)
	count, weight, sign, scale := int(header>>48), int(int16(header>>32)), class(header>>16), int(uint16(header))
	ok = len(data) == 2*(headerWords+count) && sign&^negative == 0 && weight <= maxWordWeight
	// One load and a shift take any number of digits, where a loop's end could not be foreseen.
	digits := binary.BigEndian.Uint64(data[2*headerWords:longest]) >> uint(64-16*count)
	first, second, third, digit := uint16(digits>>48), uint16(digits>>32), uint16(digits>>16), uint16(digits)
	w.units = (int64(first)*base+int64(second))*(base*base) + int64(third)*base + int64(digit)
	ok = ok && max(first, second, third, digit) < base
	if sign == negative {
		w.units = -w.units
	}
	w.last, w.scale = weight-count+1, scale
	last, unit := locate(-scale)
	w, fits := w.fit(typmod)
	return w, ok && fits && (w.last > last || w.last == last && digit%unit == 0)
}

func invalidPart(part string) error {
	return pgerr.New(pgerr.InvalidBinaryRepresentation, `invalid %s in external "numeric" value`, part)
}

// AppendBinary appends the binary form of n.
func (n Numeric) AppendBinary(dst []byte) []byte {
	d := n.unpack(make([]uint16, 0, usualDigits))
	if d.class.special() {
		// PostgreSQL reads a scale out of these headers as if they were short.
		d.scale = int(d.class >> 7 & maxShort)
	}
	for _, field := range [headerWords]uint16{uint16(len(d.digits)), uint16(d.weight), uint16(d.class), uint16(d.scale)} {
		dst = binary.BigEndian.AppendUint16(dst, field)
	}
	for _, digit := range d.digits {
		dst = binary.BigEndian.AppendUint16(dst, digit)
	}
	return dst
}
