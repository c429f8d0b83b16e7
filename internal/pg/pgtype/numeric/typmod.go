package numeric

import (
	"strconv"

	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/pg/pgtype"
)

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
