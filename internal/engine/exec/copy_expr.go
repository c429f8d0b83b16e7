package exec

import (
	"slices"

	pgcopy "github.com/tamsim/tamsim/copy"
	"github.com/tamsim/tamsim/internal/engine/catalog"
	"github.com/tamsim/tamsim/internal/engine/modify"
	"github.com/tamsim/tamsim/internal/engine/query"
	"github.com/tamsim/tamsim/internal/engine/sequence"
	"github.com/tamsim/tamsim/internal/engine/settings"
	"github.com/tamsim/tamsim/internal/sql"
	"github.com/tamsim/tamsim/slot"
)

// copyExpressions are the defaults and the WHERE of a COPY FROM.
//
// The reader computes defaults, perhaps many rows ahead of the inserts. nextval
// must not run ahead: its WAL records would move, and a failed COPY would use up
// more numbers. So a serial column is filled late, just before its row's turn.
// Where that cannot be, the reader takes turns with the inserts, a row each.
type copyExpressions struct {
	forReader []func() (slot.Datum, error) // by column
	late      []lateDefault
	where     *query.Condition // or nil
	row       *slot.Slot       // for where

	volatileDefault bool
	whyInTurn       string // or "" if the reader may run ahead
}

type lateDefault struct {
	column int
	value  func() (slot.Datum, error)
}

// bindCopyExpressions binds the WHERE, and the defaults that the COPY can need: of the
// columns that it leaves out, or of all if the input may ask for them.
func (st *State) bindCopyExpressions(t *catalog.Table, n *sql.Copy, options pgcopy.Options) (_ *copyExpressions, err error) {
	x, listed := &copyExpressions{forReader: make([]func() (slot.Datum, error), len(t.Columns))}, sql.Texts(n.Columns)
	for i, c := range t.Columns {
		inInput := len(listed) == 0 || slices.Contains(listed, c.Name)
		if c.Default == "" || inInput && !options.HasDefault {
			continue
		}
		env := st.Env()
		value, volatile, err := query.Default(c.Default, t.Desc().Column(i), env)
		if err != nil {
			return nil, err
		}
		x.forReader[i], x.volatileDefault = value, x.volatileDefault || volatile
		switch {
		case env.Uses.Function || env.Uses.Size:
			x.whyInTurn = "a default may read a table"
		case !env.Uses.Sequence:
		case inInput || options.IgnoreErrors || !sequence.Counts(c.Type):
			// Only the reader knows of a DEFAULT in the input and of a row that is
			// skipped, which takes its number too. Only it can keep a value's bytes.
			x.whyInTurn = "the reader calls nextval"
		default:
			x.late = append(x.late, lateDefault{i, value})
		}
	}
	if x.volatileDefault && st.Settings.BatchWhen != settings.OnRead {
		x.whyInTurn = modify.WhyVolatile
	}
	if x.whyInTurn != "" {
		x.late = nil
	}
	for _, d := range x.late {
		x.forReader[d.column] = nil
	}
	if n.Where != nil {
		x.row = slot.New(t.Desc(), st.Counters)
		x.where, err = query.CopyWhere(n.Where, t.Name, t.Desc(), st.Env())
	}
	return x, err
}

// completer returns [modify.Copy.Complete], which is nil if it has nothing to do.
func (x *copyExpressions) completer() func([]slot.Datum) (bool, error) {
	if x.late == nil && x.where == nil {
		return nil
	}
	return func(values []slot.Datum) (keep bool, err error) {
		for _, d := range x.late {
			values[d.column], err = d.value()
			if err != nil {
				return false, err
			}
		}
		if x.where == nil {
			return true, nil
		}
		x.row.StoreVirtual(values)
		return x.where.Holds(x.row)
	}
}
