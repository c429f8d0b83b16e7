package numeric

import (
	"math"
	"math/big"

	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/pg/pgtype"
)

// Add returns a + b, with the larger of their scales.
func Add(a, b Numeric, alloc pgtype.Allocator) (Numeric, error) { return addTimes(a, b, 1, alloc) }

// Sub returns a - b, with the larger of their scales.
func Sub(a, b Numeric, alloc pgtype.Allocator) (Numeric, error) { return addTimes(a, b, -1, alloc) }

// addTimes returns a + sign × b.
func addTimes(a, b Numeric, sign int, alloc pgtype.Allocator) (Numeric, error) {
	if x, y, ok := words(a, b); ok {
		if left, right, last, ok := align(x, y); ok {
			return word{left + int64(sign)*right, last, max(x.scale, y.scale)}.pack(alloc), nil
		}
	}
	x, y := a.unpack(make([]uint16, 0, usualDigits)), b.unpack(make([]uint16, 0, usualDigits))
	if x.class.special() || y.class.special() {
		return FromFloat(x.standIn()+float64(sign)*y.standIn(), 64), nil
	}
	weight := max(x.weight, y.weight) + 1
	columns := zeroed(make([]int64, usualDigits), weight-min(x.lastWeight(), y.lastWeight())+1)
	accumulate(columns[weight-x.weight:], x.digits, int64(x.sign()))
	accumulate(columns[weight-y.weight:], y.digits, int64(sign*y.sign()))
	return total(columns, weight, max(x.scale, y.scale), alloc)
}

// Mul returns a × b, with the sum of their scales.
func Mul(a, b Numeric, alloc pgtype.Allocator) (Numeric, error) {
	if x, y, ok := words(a, b); ok {
		if product, ok := x.times(y); ok {
			return product.pack(alloc), nil
		}
	}
	x, y := a.unpack(make([]uint16, 0, usualDigits)), b.unpack(make([]uint16, 0, usualDigits))
	switch {
	case x.class.special() || y.class.special():
		return FromFloat(x.standIn()*y.standIn(), 64), nil
	case x.weight+y.weight > maxWeight:
		return nil, overflowError()
	}
	columns, sign := zeroed(make([]int64, usualDigits), len(x.digits)+len(y.digits)), int64(x.sign()*y.sign())
	for i, digit := range x.digits {
		accumulate(columns[i+1:], y.digits, sign*int64(digit))
	}
	return total(columns, x.weight+y.weight+1, x.scale+y.scale, alloc)
}

// zeroed returns n zeros, in buf if that has so many.
func zeroed[T int64 | uint16](buf []T, n int) []T {
	if n > len(buf) {
		return make([]T, n)
	}
	return buf[:n]
}

// accumulate adds factor times each digit to its column.
func accumulate(columns []int64, digits []uint16, factor int64) {
	for i, digit := range digits {
		columns[i] += factor * int64(digit)
	}
}

// total returns the number that columns add up to. The first has the given weight,
// and is there for the carry.
func total(columns []int64, weight, scale int, alloc pgtype.Allocator) (Numeric, error) {
	d := decimal{weight: weight, scale: scale, digits: zeroed(make([]uint16, usualDigits), len(columns))}
	if borrowed := carry(d.digits, columns, 1); borrowed {
		d.class = negative
		carry(d.digits, columns, -1)
	}
	d.trim()
	if scale > maxScale {
		d.round(maxScale)
	}
	return d.pack(alloc)
}

// carry turns sign times the columns into digits, and reports whether they are below zero.
func carry(digits []uint16, columns []int64, sign int64) (borrowed bool) {
	var over int64
	for i := len(columns) - 1; i >= 0; i-- {
		sum := over + sign*columns[i]
		over = sum / base
		if over*base > sum { // Go's division rounds toward zero
			over--
		}
		digits[i] = uint16(sum - over*base)
	}
	return over < 0
}

// Neg returns -n.
func Neg(n Numeric, alloc pgtype.Allocator) Numeric {
	negated, _ := Sub(FromInt(0, alloc), n, alloc) // which is in range if n is
	return negated
}

// standIn returns a float with d's special value, or else just its sign. When
// an operand is special, IEEE arithmetic on these gives the answer.
func (d *decimal) standIn() float64 {
	switch {
	case d.class == notANumber:
		return math.NaN()
	case d.class.special():
		return math.Inf(d.sign())
	}
	return float64(d.sign())
}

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
	if x, y, ok := words(a, b); ok {
		if left, right, last, ok := align(x, y); ok && right != 0 {
			return word{left % right, last, max(x.scale, y.scale)}.pack(alloc), nil
		}
	}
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
