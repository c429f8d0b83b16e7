package query

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/pg/pgtype"
	"github.com/tamsim/tamsim/internal/sql"
	"github.com/tamsim/tamsim/slot"
)

// maxParams is as many as the protocol can count.
const maxParams = 1<<16 - 1

// Params are a statement's $1, $2 and so on.
//
// A prepared statement is bound once without values, to learn the types: a
// parameter is then like a NULL, whose use tells its type. When it is bound
// again, each parameter is a constant, unless the plan is [Env.Generic].
type Params struct {
	types    []slot.Type
	values   []slot.Datum // nil while the types are being learnt
	prepared time.Time
}

// otherOIDs are the numbers in pg_type of the types that no column has.
var otherOIDs = map[slot.Type]uint32{unknown: 705, regclass: 2205, tid: 27, lsn: 3220, interval: 1186}

var allTypes = slices.Collect(maps.Keys(catalogNames))

func oidOf(t slot.Type) uint32 {
	if t >= unknown {
		return otherOIDs[t]
	}
	return t.OID()
}

// DeclareParams returns parameters of the types that a client names. Binding a
// statement gives a type to each that is named 0, or is left out.
func DeclareParams(oids []uint32, now time.Time) (*Params, error) {
	p := &Params{prepared: now, types: make([]slot.Type, len(oids))}
	for i, oid := range oids {
		j := slices.IndexFunc(allTypes, func(t slot.Type) bool { return oidOf(t) == cmp.Or(oid, oidOf(unknown)) })
		if j < 0 {
			return nil, pgerr.New(pgerr.FeatureNotSupported, "the type of parameter $%d, OID %d, is not supported", i+1, oid)
		}
		p.types[i] = allTypes[j]
	}
	return p, nil
}

// OIDs returns the parameters' types, and fails if binding has left one without.
func (p *Params) OIDs() ([]uint32, error) {
	oids := make([]uint32, len(p.types))
	for i, t := range p.types {
		if t == unknown {
			return nil, pgerr.New(pgerr.IndeterminateDatatype, "could not determine data type of parameter $%d", i+1)
		}
		oids[i] = oidOf(t)
	}
	return oids, nil
}

// Argument is a parameter's value as a client sends it.
type Argument struct {
	Data   []byte // nil for NULL
	Binary bool
}

// With returns the parameters with values, one argument for each. It keeps none
// of the arguments' bytes.
func (p *Params) With(args []Argument, now time.Time) (*Params, error) {
	bound := &Params{prepared: p.prepared, types: p.types, values: make([]slot.Datum, len(args))}
	var arena slot.Arena
	for i, arg := range args {
		value, err := arg.read(p.types[i], &arena, now)
		if err != nil {
			return nil, pgerr.From(err).WithContext("parameter $%d", i+1)
		}
		bound.values[i] = value
	}
	return bound, nil
}

// read calls the text or binary input function of any type.
func (arg Argument) read(t slot.Type, a *slot.Arena, now time.Time) (slot.Datum, error) {
	const tidBytes = 6
	switch data := a.Copy(arg.Data); {
	case arg.Data == nil:
		return null, nil
	case !arg.Binary:
		if err := pgtype.CheckUTF8(data); err != nil {
			return null, err
		}
		return parseText(t, data, a, now)
	case t < unknown:
		return t.Receive(data, a)
	case t == lsn:
		return slot.Int8.Receive(data, a)
	case t == tid && len(data) == tidBytes: // the block, then the offset
		return slot.Int8.Receive(append([]byte{0, 0}, data...), a)
	case t == tid:
		return null, pgtype.LengthError(len(data), tidBytes)
	case t == interval:
		return receiveInterval(data)
	}
	return null, pgerr.Unsupported("a binary parameter of type " + TypeName(t))
}

func (b *binder) param(e *sql.Param) expr {
	p, n := b.env.Params, e.Number
	if v := b.vars; v != nil {
		if v.Function != "" && 1 <= n && n <= len(v.Columns) {
			return v.value(n - 1)
		}
		p = nil // the caller's are not the function's
	}
	if p == nil || n < 1 || n > maxParams {
		return b.failf(e.Position(), pgerr.UndefinedParameter, "there is no parameter $%d", n)
	}
	if b.env.Generic {
		return expr{typ: p.types[n-1], traits: traits{varies: true}, eval: func() slot.Datum { return p.values[n-1] }}
	}
	if p.values != nil {
		return constant(p.types[n-1], p.values[n-1])
	}
	for len(p.types) < n {
		p.types = append(p.types, unknown)
	}
	x := constant(p.types[n-1], null)
	x.param = n
	return x
}

// inferParam gives the parameter x the type that its use calls for.
func (b *binder) inferParam(x expr, t slot.Type) {
	types := b.env.Params.types
	if before := types[x.param-1]; before != unknown && before != t {
		b.fail(x.pos, pgerr.New(pgerr.AmbiguousParameter, "inconsistent types deduced for parameter $%d", x.param).
			WithDetail("%s versus %s", TypeName(before), TypeName(t)))
	}
	types[x.param-1] = t
}
