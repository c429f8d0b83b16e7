package query

import (
	"math"

	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/pg/pgtype"
	"github.com/tamsim/tamsim/internal/pg/pgtype/numeric"
	"github.com/tamsim/tamsim/slot"
)

var numericOperators = map[string]func(a, b numeric.Numeric, alloc pgtype.Allocator) (numeric.Numeric, error){
	"+": numeric.Add, "-": numeric.Sub, "*": numeric.Mul, "/": numeric.Div, "%": numeric.Mod,
}

// arithmetic returns one of + - * / % for a type of number.
func (f *frame) arithmetic(name string, t slot.Type) binary {
	switch {
	case isInt(t):
		return f.intArithmetic(name, bitSize(t))
	case isFloat(t):
		return f.floatArithmetic(name, t)
	}
	op := numericOperators[name]
	return func(x, y slot.Datum) slot.Datum { return f.bytes(op(x.Bytes(), y.Bytes(), &f.arena)) }
}

func (f *frame) negate(t slot.Type, d slot.Datum) slot.Datum {
	switch {
	case isFloat(t):
		return slot.FloatDatum(-d.Float())
	case t == slot.Numeric:
		return slot.BytesDatum(numeric.Neg(d.Bytes(), &f.arena))
	case t == interval:
		return f.scale(d, slot.FloatDatum(-1))
	}
	return f.fitInt(-d.Int(), d.Int() != math.MinInt64, bitSize(t))
}

func (f *frame) divisionByZero() slot.Datum {
	return f.fail(pgerr.New(pgerr.DivisionByZero, "division by zero"))
}

// fitInt returns v, if it is exact and fits in so many bits.
func (f *frame) fitInt(v int64, exact bool, bits int) slot.Datum {
	if !exact || !pgtype.IntFits(v, bits) {
		return f.fail(pgerr.New(pgerr.NumericValueOutOfRange, "%s out of range", pgtype.IntName(bits)))
	}
	return slot.IntDatum(v)
}

// add returns a + b, and whether that did not wrap around.
func add(a, b int64) (int64, bool) { return a + b, (a+b > a) == (b > 0) }

// multiply returns a × b, and whether that did not wrap around.
func multiply(a, b int64) (int64, bool) {
	small := a == int64(int32(a)) && b == int64(int32(b))
	return a * b, small || b == 0 || a*b/b == a && (b != -1 || a != math.MinInt64)
}

// intArithmetic works in 64 bits, and then checks that the result fits in bits.
func (f *frame) intArithmetic(name string, bits int) binary {
	op := name[0]
	return func(x, y slot.Datum) slot.Datum {
		a, b := x.Int(), y.Int()
		v, exact := add(a, b)
		switch {
		case op == '+':
		case op == '-':
			v, exact = a-b, (a-b < a) == (b > 0)
		case op == '*':
			v, exact = multiply(a, b)
		case b == 0:
			return f.divisionByZero()
		case op == '/':
			v, exact = a/b, a != math.MinInt64 || b != -1
		default:
			v, exact = a%b, true
		}
		return f.fitInt(v, exact, bits)
	}
}

// checkFloat refuses an infinity or a zero that the operands do not explain.
func (f *frame) checkFloat(v float64, mayBeInfinite, mayBeZero bool) slot.Datum {
	switch {
	case math.IsInf(v, 0) && !mayBeInfinite:
		return f.fail(pgerr.New(pgerr.NumericValueOutOfRange, "value out of range: overflow"))
	case v == 0 && !mayBeZero:
		return f.fail(pgerr.New(pgerr.NumericValueOutOfRange, "value out of range: underflow"))
	}
	return slot.FloatDatum(v)
}

// floatArithmetic works in float8. For these four operators, rounding that
// result to float4 gives the same as working in float4.
func (f *frame) floatArithmetic(name string, t slot.Type) binary {
	op := name[0]
	return func(x, y slot.Datum) slot.Datum {
		a, b := x.Float(), y.Float()
		v, mayBeZero := a+b, true
		switch op {
		case '-':
			v = a - b
		case '*':
			v, mayBeZero = a*b, a == 0 || b == 0
		case '/':
			if b == 0 && !math.IsNaN(a) {
				return f.divisionByZero()
			}
			v, mayBeZero = a/b, a == 0 || math.IsInf(b, 0)
		}
		if t == slot.Float4 {
			v = float64(float32(v))
		}
		return f.checkFloat(v, math.IsInf(a, 0) || math.IsInf(b, 0), mayBeZero)
	}
}
