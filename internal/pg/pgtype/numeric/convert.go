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

const (
	// NoTypmod is the modifier of a numeric column that takes any number.
	NoTypmod = -1

	maxPrecision = 1000
	typmodOffset = 4 // by history, the size of a varlena header
)

// Typmod encodes numeric(precision, scale) as pg_attribute does.
func Typmod(precision, scale int) (int32, error) {
	if precision < 1 || precision > maxPrecision {
		return 0, pgerr.New(pgerr.InvalidParameterValue, "NUMERIC precision %d must be between 1 and %d", precision, maxPrecision)
	}
	if scale < -maxPrecision || scale > maxPrecision {
		return 0, pgerr.New(pgerr.InvalidParameterValue, "NUMERIC scale %d must be between %d and %d", scale, -maxPrecision, maxPrecision)
	}
	return int32(precision<<16|scale&0x7FF) + typmodOffset, nil
}

// SplitTypmod is the inverse of [Typmod].
func SplitTypmod(typmod int32) (precision, scale int) {
	typmod -= typmodOffset
	return int(typmod >> 16), int(typmod << 21 >> 21) // the scale has 11 bits and a sign
}

// Fit rounds n to the modifier's scale, and checks it against its precision.
func (n Numeric) Fit(typmod int32, a pgtype.Allocator) (Numeric, error) {
	if typmod == NoTypmod {
		return n, nil
	}
	d := n.unpack(make([]uint16, 0, usualDigits))
	return d.fit(typmod, a)
}

func (d *decimal) fit(typmod int32, a pgtype.Allocator) (Numeric, error) {
	if typmod == NoTypmod || d.class == notANumber {
		return d.pack(a)
	}
	precision, scale := SplitTypmod(typmod)
	if d.class.special() {
		return nil, fieldOverflow(precision, scale, "cannot hold an infinite value")
	}
	if scale < d.scale {
		d.round(scale)
	} else {
		d.scale = scale
	}
	if len(d.digits) > 0 && d.magnitude() > precision-scale {
		limit := "1"
		if precision != scale {
			limit = "10^" + strconv.Itoa(precision-scale)
		}
		return nil, fieldOverflow(precision, scale, "must round to an absolute value less than "+limit)
	}
	return d.pack(a)
}

// magnitude returns the least power of ten that exceeds |d|, which is not zero.
func (d *decimal) magnitude() int {
	places := 1
	for int64(d.digits[0]) >= powersOfTen[places] {
		places++
	}
	return d.weight*perDigit + places
}

func fieldOverflow(precision, scale int, rule string) error {
	return pgerr.New(pgerr.NumericValueOutOfRange, "numeric field overflow").
		WithDetail("A field with precision %d, scale %d %s.", precision, scale, rule)
}
