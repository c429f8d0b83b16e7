package numeric

import (
	"math"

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
