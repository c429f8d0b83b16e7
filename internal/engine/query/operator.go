package query

import (
	"math"
	"slices"

	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/pg/pgtype"
	"github.com/tamsim/tamsim/internal/pg/pgtype/numeric"
	"github.com/tamsim/tamsim/internal/sql"
	"github.com/tamsim/tamsim/slot"
)

// comparisons gives each operator's answer when its left operand is less than,
// equal to, and greater than its right.
var comparisons = map[string][3]bool{
	"<": {true, false, false}, "<=": {true, true, false}, "=": {false, true, false},
	"<>": {true, false, true}, ">=": {false, true, true}, ">": {false, false, true},
}

func (b *binder) infix(name string, pos sql.Pos, x, y expr) expr {
	if answers, ok := comparisons[name]; ok {
		x, y, compare := b.comparable(name, pos, x, y)
		return b.apply2(slot.Bool, func(v, w slot.Datum) slot.Datum {
			return slot.BoolDatum(answers[1+max(-1, min(compare(v, w), 1))])
		}, x, y)
	}
	switch name {
	case "||":
		return b.concat(pos, x, y)
	case "+", "-", "*", "/", "%":
		return b.arithmetic(name, pos, x, y)
	}
	return b.fail(pos, pgerr.Unsupported("operator "+name))
}

// operandType returns the type in which an operator works on x and y. A literal
// takes the type of the other side.
func operandType(x, y expr) (slot.Type, bool) {
	s, t := x.typ.Base(), y.typ.Base()
	switch {
	case s == unknown:
		return t, true
	case t == unknown:
		return s, true
	}
	common, ok := wider(s, t)
	if common == slot.Float4 && s != t {
		common = slot.Float8
	}
	return common, ok
}

// comparable converts x and y to one type, and returns its order.
func (b *binder) comparable(name string, pos sql.Pos, x, y expr) (_, _ expr, compare func(v, w slot.Datum) int) {
	t, ok := operandType(x, y)
	switch {
	case isRegclassAndOID(x.typ, y.typ):
		b.fail(pos, pgerr.Unsupported("an integer as a regclass"))
	case !ok || t == slot.JSON:
		b.noOperator(name, pos, x, y)
	case t == regclass && (name == "=" || name == "<>"):
		return b.relationOID(x), b.relationOID(y), slot.Text.Compare
	case t == regclass:
		b.fail(pos, pgerr.Unsupported("ordering regclass"))
	case t == unknown, t == slot.Varchar:
		t = slot.Text
	}
	return b.convert(x, t), b.convert(y, t), comparer(t)
}

// relationOID resolves a regclass, which is otherwise only a name as it was written.
func (b *binder) relationOID(x expr) expr {
	if x.typ == regclass && x.column > 0 { // pg_class's own, which is resolved
		return x
	}
	return b.invoke(pure(regclass, onRelation(Host.RelationOID), regclass), []expr{x})
}

func (b *binder) noOperator(name string, pos sql.Pos, x, y expr) expr {
	return b.fail(pos, pgerr.New(pgerr.UndefinedFunction, "operator does not exist: %s %s %s", TypeName(x.typ), name, TypeName(y.typ)).
		WithHint("No operator matches the given name and argument types. You might need to add explicit type casts."))
}

func (b *binder) ambiguousOperator(pos sql.Pos, signature string) expr {
	return b.fail(pos, pgerr.New(pgerr.AmbiguousFunction, "operator is not unique: %s", signature).
		WithHint("Could not choose a best candidate operator. You might need to add explicit type casts."))
}

// concat joins two byteas, or else a string and anything as text.
func (b *binder) concat(pos sql.Pos, x, y expr) expr {
	t, ok := operandType(x, y)
	if !ok || t != slot.Bytea {
		t = slot.Text
		if !slices.ContainsFunc([]expr{x, y}, func(e expr) bool { return isString(e.typ) || e.typ == unknown }) {
			return b.noOperator("||", pos, x, y)
		}
	}
	f := b.frame
	return b.apply2(t, func(v, w slot.Datum) slot.Datum {
		left, right := v.Bytes(), w.Bytes()
		joined, ok := f.alloc(int64(len(left) + len(right)))
		if !ok {
			return null
		}
		copy(joined[copy(joined, left):], right)
		return slot.BytesDatum(joined)
	}, b.convert(x, t), b.convert(y, t))
}

func (b *binder) arithmetic(name string, pos sql.Pos, x, y expr) expr {
	t, ok := operandType(x, y)
	switch {
	case t == unknown:
		return b.ambiguousOperator(pos, "unknown "+name+" unknown")
	case !ok || !isNumber(t):
		return b.timeArithmetic(name, pos, x, y)
	case isFloat(t) && name == "%":
		return b.noOperator(name, pos, x, y)
	}
	return b.apply2(t, b.frame.arithmetic(name, t), b.convert(x, t), b.convert(y, t))
}

func (b *binder) prefix(name string, pos sql.Pos, x expr) expr {
	t := x.typ.Base()
	switch {
	case name != "+" && name != "-":
		return b.fail(pos, pgerr.Unsupported("operator "+name))
	case t == unknown && name == "-":
		return b.ambiguousOperator(pos, "- unknown")
	case t == unknown:
		return b.convert(x, slot.Float8)
	case name == "+" && isNumber(t):
		return b.apply1(t, identity, x)
	case name == "-" && (isNumber(t) || t == interval):
		f := b.frame
		return b.apply1(t, func(d slot.Datum) slot.Datum { return f.negate(t, d) }, x)
	}
	return b.fail(pos, pgerr.New(pgerr.UndefinedFunction, "operator does not exist: %s %s", name, TypeName(t)).
		WithHint("No operator matches the given name and argument type. You might need to add an explicit type cast."))
}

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
//
//go:noinline // or the compiler inlines nothing into the closure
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
//
//go:noinline // or the compiler inlines nothing into the closure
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
