package query

import (
	"slices"

	"github.com/tamsim/tamsim/internal/base/pgerr"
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
