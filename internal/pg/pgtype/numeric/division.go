package numeric

import (
	"math/big"

	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/pg/pgtype"
)

// Div returns a ÷ b, rounded to at least 16 significant digits.
func Div(a, b Numeric, alloc pgtype.Allocator) (Numeric, error) {
	x, y := a.unpack(make([]uint16, 0, usualDigits)), b.unpack(make([]uint16, 0, usualDigits))
	if err := checkDivisor(&x, &y); err != nil {
		return nil, err
	}
	if x.class.special() || y.class.special() {
		return FromFloat(x.standIn()/y.standIn(), 64), nil
	}
	// One decimal more than is kept decides the rounding.
	scale := quotientScale(&x, &y)
	var q decimal
	if len(y.digits) < wordDigits {
		q = shortDivision(&x, &y, scale+1, make([]uint16, 0, usualDigits))
	} else {
		shared := max(x.scale, y.scale)
		q = unscaled(new(big.Int).Quo(x.scaled(shared+scale+1), y.scaled(shared)), scale+1)
	}
	q.round(scale)
	return q.pack(alloc)
}

// shortDivision returns x ÷ y to at least scale decimals, appending its digits to buf.
func shortDivision(x, y *decimal, scale int, buf []uint16) decimal {
	var divisor, remainder uint64
	for _, digit := range y.digits {
		divisor = divisor*base + uint64(digit)
	}
	last, _ := locate(-scale)
	for weight := x.weight; weight-y.lastWeight() >= last; weight-- {
		remainder = remainder*base + uint64(x.digit(weight))
		buf = append(buf, uint16(remainder/divisor))
		remainder %= divisor
	}
	return decimal{class: x.class ^ y.class, weight: x.weight - y.lastWeight(), digits: buf}
}

// quotientScale estimates the quotient's weight from the leading digits, and
// allows for 16 decimal digits from there.
func quotientScale(x, y *decimal) int {
	const significant = 16
	weight := x.weight - y.weight
	if x.digit(x.weight) <= y.digit(y.weight) {
		weight--
	}
	return min(max(significant-weight*perDigit, x.scale, y.scale), maxPrecision)
}

// Mod returns the remainder of a ÷ b, with a's sign and the larger scale.
func Mod(a, b Numeric, alloc pgtype.Allocator) (Numeric, error) {
	x, y := a.unpack(nil), b.unpack(nil)
	switch err := checkDivisor(&x, &y); {
	case err != nil:
		return nil, err
	case x.class.special(), y.class == notANumber:
		return notANumber.numeric(), nil
	case y.class.special():
		return a, nil
	}
	scale := max(x.scale, y.scale)
	remainder := unscaled(new(big.Int).Rem(x.scaled(scale), y.scaled(scale)), scale)
	return remainder.pack(alloc)
}

func checkDivisor(x, y *decimal) error {
	if y.standIn() == 0 && x.class != notANumber {
		return pgerr.New(pgerr.DivisionByZero, "division by zero")
	}
	return nil
}

// scaled returns d × 10^scale, for a scale no less than d's own.
func (d *decimal) scaled(scale int) *big.Int {
	n := new(big.Int)
	if len(d.digits) == 0 {
		return n
	}
	text := append(make([]byte, 0, usualDigits*perDigit), "+-"[d.class/negative])
	end := len(text) + (d.weight+1)*perDigit + scale
	for weight := d.weight; len(text) < end; weight-- {
		text = appendDigit(text, d.digit(weight))
	}
	if small, ok := pgtype.ShortInt(text[1:end]); ok {
		return n.SetInt64(small * int64(d.sign()))
	}
	n.SetString(string(text[:end]), 10)
	return n
}

// unscaled returns n ÷ 10^scale.
func unscaled(n *big.Int, scale int) decimal {
	digits, minus := pgtype.CutSign(n.Append(nil, 10))
	return literal{whole: digits, exponent: -scale}.decimal(minus, nil)
}
