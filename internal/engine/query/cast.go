package query

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/pg/pgtype"
	"github.com/tamsim/tamsim/internal/pg/pgtype/numeric"
	"github.com/tamsim/tamsim/internal/sql"
	"github.com/tamsim/tamsim/slot"
)

// castContext is how firmly a cast must be asked for, as in pg_cast.
type castContext uint8

const (
	implicit   castContext = iota // wherever it is needed
	assignment                    // when a value is stored in a column
	explicit                      // only by CAST
	never
)

func contextOf(from, to slot.Type) castContext {
	from, to = from.Base(), to.Base()
	later, related := wider(from, to)
	switch {
	case from == unknown, related && later == to, isString(from) && isString(to),
		(isString(from) || isInt(from)) && to == regclass:
		return implicit
	case related, isString(to):
		return assignment
	case isString(from), from == slot.Int4 && to == slot.Bool, from == slot.Bool && to == slot.Int4,
		isInt(from) && to == slot.Bytea, (from == slot.Bytea || from == regclass) && isInt(to):
		return explicit
	}
	return never
}

func (b *binder) explicitCast(e *sql.Cast) expr {
	to := b.lookupType(e.Type)
	x := b.bind(e.X)
	if contextOf(x.typ, to) == never {
		return b.failf(e.Position(), pgerr.CannotCoerce, "cannot cast type %s to %s", TypeName(x.typ), TypeName(to))
	}
	return b.cast(x, to, explicit)
}

// cast converts x to a type with its modifier. Only an explicit cast may cut a
// string short.
func (b *binder) cast(x expr, to slot.Type, context castContext) expr {
	if x.typ == to {
		return x
	}
	x = b.convert(x, to.Base())
	if to == to.Base() {
		return x
	}
	f := b.frame
	return b.apply1(to, func(d slot.Datum) slot.Datum {
		if _, ok := f.alloc(0); !ok { // padding counts toward the limit too
			return null
		}
		return f.result(to.Fit(d, context == explicit, &f.arena))
	}, x)
}

// convert converts x to a base type, for which the caller has found a cast.
func (b *binder) convert(x expr, to slot.Type) expr {
	switch from := x.typ.Base(); {
	case from == to:
	case from == unknown && x.param > 0:
		b.inferParam(x, to)
	case from == unknown:
		// A literal is read now, so that its error points at it.
		if d := x.eval(); !d.IsNull() {
			x.eval = constant(to, b.readLiteral(to, d.Bytes(), x.pos)).eval
		}
	case isInt(from) && isInt(to) && from < to:
		x.column = 0 // the same datum, but no longer the same bytes in a tuple
	default:
		fn := b.frame.conversion(from, to)
		if fn == nil {
			return b.fail(x.pos, pgerr.Unsupported("converting "+TypeName(from)+" to "+TypeName(to)))
		}
		// Only a literal is tied to a relation. Text names one anew each time.
		x.varies = x.varies || to == regclass && b.inCatalog()
		return b.apply1(to, fn, x)
	}
	x.typ = to
	return x
}

func identity(d slot.Datum) slot.Datum { return d }

// conversion returns the cast between two base types, or nil if we lack it.
func (f *frame) conversion(from, to slot.Type) unary {
	switch {
	case from == interval, from == regclass:
		return nil
	case from == slot.Char && isString(to):
		return func(d slot.Datum) slot.Datum { return slot.BytesDatum(pgtype.TrimPadding(d.Bytes())) }
	case isString(from) && isString(to), from == slot.Bool && to == slot.Int4:
		return identity
	case isString(to):
		return f.toString(from)
	case isString(from):
		return func(d slot.Datum) slot.Datum { return f.result(parseText(to, d.Bytes(), &f.arena, f.env.Now())) }
	case isTime(from):
		return f.timeConversion(from, to)
	case to == slot.Bool:
		return func(d slot.Datum) slot.Datum { return slot.BoolDatum(d.Int() != 0) }
	case !isNumber(from) || !isNumber(to):
		return nil
	}
	return func(d slot.Datum) slot.Datum { return f.castNumber(d, from, to) }
}

func (f *frame) toString(from slot.Type) unary {
	zone := f.env.Now().Location()
	return func(d slot.Datum) slot.Datum {
		if from == slot.Bool { // the cast spells out what the output function abbreviates
			f.scratch = strconv.AppendBool(f.scratch[:0], d.Bool())
		} else {
			f.scratch = appendText(f.scratch[:0], from, d, zone)
		}
		return f.text(f.scratch)
	}
}

func (f *frame) castNumber(d slot.Datum, from, to slot.Type) slot.Datum {
	switch bits := bitSize(to); {
	case isInt(from) && isInt(to):
		return f.fitInt(d.Int(), true, bits)
	case isInt(from) && to == slot.Float4:
		return slot.FloatDatum(float64(float32(d.Int())))
	case isInt(from) && to == slot.Float8:
		return slot.FloatDatum(float64(d.Int()))
	case isInt(from):
		return slot.BytesDatum(numeric.FromInt(d.Int(), &f.arena))
	case isFloat(from) && isInt(to):
		v := math.RoundToEven(d.Float())
		return f.fitInt(int64(v), -(1<<63) <= v && v < 1<<63, bits)
	case isFloat(from) && isFloat(to): // one of the two is float4
		return f.checkFloat(float64(float32(d.Float())), math.IsInf(d.Float(), 0), d.Float() == 0)
	case isFloat(from):
		return slot.BytesDatum(numeric.FromFloat(d.Float(), bitSize(from)))
	case isInt(to):
		return f.integer(numeric.Numeric(d.Bytes()).Int(bits))
	}
	v, err := numeric.Numeric(d.Bytes()).Float(bitSize(to))
	return f.result(slot.FloatDatum(v), err)
}

// require converts x for a construct that takes only one type.
func (b *binder) require(x expr, to slot.Type, construct string) expr {
	if contextOf(x.typ, to) > assignment {
		return b.failf(x.pos, pgerr.DatatypeMismatch, "argument of %s must be type %s, not type %s",
			construct, TypeName(to), TypeName(x.typ))
	}
	return b.convert(x, to)
}

// commonType returns the base type that suits all of list. If there is none, it
// returns the type so far and the first expression that does not go with it.
func commonType(list []expr) (common slot.Type, misfit *expr) {
	common = unknown
	for i, x := range list {
		later, related := wider(common, x.typ.Base())
		switch {
		case x.typ == unknown, related && isString(common):
		case common == unknown:
			common = x.typ.Base()
		case related:
			common = later
		default:
			return common, &list[i]
		}
	}
	if common == unknown {
		common = slot.Text
	}
	return common, nil
}

// unify converts the alternatives of a construct, in place, to their common
// type. It keeps a modifier that they all have.
func (b *binder) unify(construct string, list []expr) slot.Type {
	common, misfit := commonType(list)
	if misfit != nil {
		if isRegclassAndOID(common, misfit.typ) {
			b.fail(misfit.pos, pgerr.Unsupported("an integer as a regclass"))
		}
		// PostgreSQL has these in one category, so it fails a step later.
		if others := []slot.Type{slot.Bytea, slot.UUID, slot.JSON, tid, lsn}; slices.Contains(others, common) && slices.Contains(others, misfit.typ) {
			b.failf(misfit.pos, pgerr.CannotCoerce, "%s could not convert type %s to %s",
				strings.Replace(construct, "CASE", "CASE/WHEN", 1), TypeName(misfit.typ), TypeName(common))
		}
		b.failf(misfit.pos, pgerr.DatatypeMismatch, "%s types %s and %s cannot be matched", construct, TypeName(common), TypeName(misfit.typ))
	}
	if first := list[0].typ; first != unknown && !slices.ContainsFunc(list, func(x expr) bool { return x.typ != first }) {
		return first
	}
	for i, x := range list {
		list[i] = b.convert(x, common)
	}
	return common
}
