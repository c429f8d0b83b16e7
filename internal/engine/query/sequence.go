package query

import (
	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/sql"
	"github.com/tamsim/tamsim/slot"
)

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

var nextval = func() function {
	fn := onSequence(func(s Sequence, _ []slot.Datum) (int64, error) { return s.Next() })
	// It differs for each row, but cannot look at the table. So PostgreSQL does not
	// count it among the volatile defaults, which keep rows from being buffered.
	fn.volatile = false
	return fn
}()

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
