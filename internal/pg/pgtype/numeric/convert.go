package numeric

import (
	"strconv"

	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/pg/pgtype"
)

// FromInt returns v with a scale of zero.
func FromInt(v int64, alloc pgtype.Allocator) Numeric { return word{units: v}.pack(alloc) }

// FromFloat returns f rounded to the digits that a float of 32 or 64 bits is
// sure to hold: 6 or 15.
func FromFloat(f float64, bitSize int) Numeric {
	digits := 15
	if bitSize == 32 {
		digits = 6
	}
	// Whatever strconv prints, +Inf and NaN included, is a number in range.
	n, _ := Parse(strconv.AppendFloat(make([]byte, 0, 32), f, 'g', digits, 64), NoTypmod, pgtype.GoHeap{})
	return n
}

// Int rounds n to an integer of 16, 32 or 64 bits.
func (n Numeric) Int(bitSize int) (int64, error) {
	d, name := n.unpack(make([]uint16, 0, usualDigits)), pgtype.IntName(bitSize)
	switch d.class {
	case notANumber:
		return 0, pgerr.New(pgerr.FeatureNotSupported, "cannot convert NaN to %s", name)
	case plusInfinity, minusInfinity:
		return 0, pgerr.New(pgerr.FeatureNotSupported, "cannot convert infinity to %s", name)
	}
	d.round(0)
	// Nineteen places cannot wrap around but to the other sign.
	const maxPlaces = 19
	fits := len(d.digits) == 0 || d.magnitude() <= maxPlaces
	var v int64
	for weight := d.weight; fits && weight >= 0; weight-- {
		v = v*base + int64(d.sign())*int64(d.digit(weight))
	}
	if !fits || (v < 0) != (d.sign() < 0) || !pgtype.IntFits(v, bitSize) {
		return 0, pgerr.New(pgerr.NumericValueOutOfRange, "%s out of range", name)
	}
	return v, nil
}

// Float rounds n to a float of 32 or 64 bits.
func (n Numeric) Float(bitSize int) (float64, error) {
	return pgtype.ParseFloat(n.AppendText(make([]byte, 0, 32)), bitSize)
}
