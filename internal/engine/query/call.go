package query

import (
	"slices"
	"strings"

	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/pg/pgnames"
	"github.com/tamsim/tamsim/internal/sql"
	"github.com/tamsim/tamsim/slot"
)

// function is one signature of a strict function.
type function struct {
	params   []slot.Type
	result   slot.Type
	volatile bool
	run      func(c *callSite) slot.Datum // nil if PostgreSQL has it and we do not

	onSequence func(s Sequence, args []slot.Datum) (int64, error) // in place of run
}

// callSite is what a function runs with.
type callSite struct {
	*frame
	args []slot.Datum
}

// constructs are written like calls, but are no functions.
var constructs = map[string]bool{"coalesce": true, "greatest": true, "least": true, "nullif": true}

func (b *binder) call(e *sql.Call) expr {
	pos := e.Position()
	if e.Public || functions[e.Name] == nil && !pgnames.IsFunction(e.Name) && !constructs[e.Name] {
		return b.userCall(e)
	}
	switch e.Name {
	case "count", "sum", "min", "max":
		return b.aggregateCall(e)
	case "generate_series":
		return b.seriesCall(e)
	}
	args := b.bindAll(e.Args)
	b.env.Uses.Size = b.env.Uses.Size || e.Name == "pg_relation_size"
	switch {
	case e.Name == "pg_size_pretty" && len(args) == 1 && slices.Contains([]slot.Type{slot.Int2, slot.Int4, unknown}, args[0].typ):
		return b.ambiguousFunction(e, args) // neither int8 nor numeric is preferred
	case e.Name == "coalesce" && len(args) > 0:
		return b.coalesce(args)
	case e.Name == "greatest" && len(args) > 0:
		return b.extreme("GREATEST", 1, args)
	case e.Name == "least" && len(args) > 0:
		return b.extreme("LEAST", -1, args)
	case e.Name == "nullif" && len(args) == 2:
		return b.nullIf(pos, args[0], args[1])
	}
	fn, ok := choose(functions[e.Name], args)
	switch {
	case !ok && functions[e.Name] == nil && pgnames.IsFunction(e.Name), ok && fn.run == nil && fn.onSequence == nil:
		return b.fail(pos, pgerr.Unsupported("function "+signature(e.Name, args)))
	case !ok:
		return b.noFunction(e, args)
	case e.Star:
		return b.failf(pos, pgerr.WrongObjectType, "%s(*) specified, but %[1]s is not an aggregate function", e.Name)
	}
	// nextval differs for each row, but cannot look at the table. So PostgreSQL does not
	// count it among the volatile defaults, which keep rows from being buffered.
	fn.volatile = fn.volatile && (e.Name != "nextval" || b.clause != inDefault)
	return b.invoke(fn, args)
}

// choose returns the signature that takes args with the fewest casts. Of
// equals it takes the first, so a list starts with its preferred types.
func choose(signatures []function, args []expr) (best function, found bool) {
	fewest := len(args) + 1
	for _, fn := range signatures {
		casts := 0
		fits := slices.EqualFunc(args, fn.params, func(x expr, param slot.Type) bool {
			if x.typ.Base() != param {
				casts++
			}
			return contextOf(x.typ, param) == implicit
		})
		if fits && casts < fewest {
			best, fewest, found = fn, casts, true
		}
	}
	return best, found
}

func (b *binder) invoke(fn function, args []expr) expr {
	for i, x := range args {
		args[i] = b.convert(x, fn.params[i])
	}
	if result, ok := foldNull(fn.result, args...); ok {
		return result
	}
	t := merge(args...)
	if fn.volatile {
		t.varies, t.volatile = true, true
	}
	if fn.onSequence != nil {
		fn.run, t.varies = b.bindSequence(fn, args[0]), true
	}
	site := &callSite{b.frame, make([]slot.Datum, len(args))}
	return b.derive(fn.result, t, func() slot.Datum {
		anyNull := false
		for i := range args {
			site.args[i] = args[i].eval()
			anyNull = anyNull || site.args[i].IsNull()
		}
		if anyNull || site.err != nil {
			return null
		}
		return fn.run(site)
	})
}

func signature(name string, args []expr) string {
	types := make([]string, len(args))
	for i, x := range args {
		types[i] = TypeName(x.typ)
	}
	return name + "(" + strings.Join(types, ", ") + ")"
}

func (b *binder) noFunction(e *sql.Call, args []expr) expr {
	return b.fail(e.Position(), pgerr.New(pgerr.UndefinedFunction, "function %s does not exist", signature(e.Name, args)).
		WithHint("No function matches the given name and argument types. You might need to add explicit type casts."))
}

func (b *binder) ambiguousFunction(e *sql.Call, args []expr) expr {
	return b.fail(e.Position(), pgerr.New(pgerr.AmbiguousFunction, "function %s is not unique", signature(e.Name, args)).
		WithHint("Could not choose a best candidate function. You might need to add explicit type casts."))
}

// Sequence is a sequence that the statement has open.
type Sequence interface {
	Next() (int64, error)
	Current() (int64, error)
	Set(value int64, called bool) error
}

// onSequence is a function whose first argument names a sequence.
func onSequence(run func(Sequence, []slot.Datum) (int64, error), params ...slot.Type) function {
	return function{params: append([]slot.Type{regclass}, params...), result: slot.Int8, volatile: true, onSequence: run}
}

func nextval(s Sequence, _ []slot.Datum) (int64, error) { return s.Next() }
func currval(s Sequence, _ []slot.Datum) (int64, error) { return s.Current() }

func setval(s Sequence, args []slot.Datum) (int64, error) {
	return args[1].Int(), s.Set(args[1].Int(), len(args) == 2 || args[2].Bool())
}

// bindSequence returns what runs a function of a sequence. A constant name is
// looked up once, now, so that the sequence is locked before the statement runs.
func (b *binder) bindSequence(fn function, name expr) func(*callSite) slot.Datum {
	b.env.Uses.Sequence = true
	b.env.sequenceCalls++
	open := func(text slot.Datum, stored bool) (Sequence, error) {
		name, err := relationName(text)
		if err != nil {
			return nil, err
		}
		return b.env.Sequence(name, stored)
	}
	if text, known := name.known(); known {
		s, err := open(text, b.inCatalog())
		if err != nil && pgerr.From(err).Code == pgerr.WrongObjectType {
			name.pos = 0 // PostgreSQL finds that out only when it runs
		}
		b.check(name.pos, err)
		return func(c *callSite) slot.Datum { return c.integer(fn.onSequence(s, c.args)) }
	}
	return func(c *callSite) slot.Datum {
		s, err := open(c.args[0], false)
		if err != nil {
			return c.fail(err)
		}
		return c.integer(fn.onSequence(s, c.args))
	}
}

// relationName reads the name of a relation, which is quoted as in SQL.
func relationName(text slot.Datum) (sql.Name, error) {
	name, err := sql.ParseName(string(text.Bytes()))
	if err == nil || pgerr.From(err).Code == pgerr.FeatureNotSupported {
		return name, err
	}
	return name, pgerr.New(pgerr.InvalidName, "invalid name syntax")
}
