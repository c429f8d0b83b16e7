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
	// Each word is checked as it is read, so a bad one wins over a short end.
	has := func(i int) bool { return 2*i+2 <= len(data) }
	word := func(i int) uint16 { return binary.BigEndian.Uint16(data[2*i:]) }
	switch {
	case has(classWord) && !class(word(classWord)).valid():
		return nil, invalidPart("sign")
	case !has(scaleWord):
		return nil, pgtype.LengthError(len(data)%2, 2)
	case word(scaleWord) > maxScale:
		return nil, invalidPart("scale")
	}
	digits, end := make([]uint16, 0, usualDigits), headerWords+int(word(countWord))
	for i := headerWords; i < end; i++ {
		if !has(i) {
			return nil, pgtype.LengthError(len(data)%2, 2)
		}
		if word(i) >= base {
			return nil, invalidPart("digit")
		}
		digits = append(digits, word(i))
	}
	d := decimal{class: class(word(classWord)), weight: int(int16(word(weightWord))), digits: digits}
	if !d.class.special() {
		d.truncate(int(word(scaleWord)))
	}
	n, err := d.fit(typmod, a)
	if err == nil && len(data) > 2*end {
		return nil, pgtype.LengthError(len(data)-2*end, 0)
	}
	return n, err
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
	for _, word := range [headerWords]uint16{uint16(len(d.digits)), uint16(d.weight), uint16(d.class), uint16(d.scale)} {
		dst = binary.BigEndian.AppendUint16(dst, word)
	}
	for _, digit := range d.digits {
		dst = binary.BigEndian.AppendUint16(dst, digit)
	}
	return dst
}
