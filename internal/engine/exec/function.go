package exec

import (
	"errors"
	"fmt"
	"strings"

	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/engine/catalog"
	"github.com/tamsim/tamsim/internal/engine/modify"
	"github.com/tamsim/tamsim/internal/engine/query"
	"github.com/tamsim/tamsim/internal/engine/xact"
	"github.com/tamsim/tamsim/internal/sql"
	"github.com/tamsim/tamsim/slot"
)

// A function runs statements inside its caller's. Those of a volatile one get a new
// command number and snapshot, and so see every row that the caller has stored so
// far, but none that waits in its buffer. That is how batching can show.
// PostgreSQL's counterpart is functions.c.

const (
	maxDepth = 1000 // of functions and triggers that call one another
	// Deeper calls are planned each time, lest a recursion keep a plan for each.
	maxDepthKept = 4
	maxContext   = 1000 // bytes, after which an error names no more callers
)

// nested returns the state for the statements of a function that st calls.
func (st *State) nested(vars *query.Variables) *State {
	return &State{
		Statement: st.Statement, Engine: st.Engine, Backend: st.Backend, Settings: st.Settings, Client: st.Client,
		caller: st, depth: st.depth + 1, variables: vars,
	}
}

// enter begins a statement of a function.
func (st *State) enter(volatility sql.Volatility) error {
	if st.depth > maxDepth {
		return pgerr.New(pgerr.StatementTooComplex, "stack depth limit exceeded").
			WithHint("Functions and triggers may call one another up to %d deep.", maxDepth)
	}
	st.Statement = st.caller.Statement
	if volatility != sql.Volatile || st.Context.Err() != nil {
		return st.Context.Err()
	}
	st.Backend.Tx.NextCommand()
	return st.Start(false)
}

// inserting is the table that a statement is filling, whose rows may be waiting.
type inserting struct {
	table *catalog.Table
	path  *modify.Path
	to    modify.Target
}

// touch comes before a statement reads or writes t, and tells each of its callers
// that is filling t. A caller's rows are invisible under its own command number, and
// then do not matter, unless they are frozen or it is the size of t that is read.
func (st *State) touch(t *catalog.Table, size bool) error {
	for outer := st; outer != nil; outer = outer.caller {
		if in := outer.inserting; in != nil && (size || in.path.Freezes() || outer.CID != st.CID) && st.isUnder(t, in.table) {
			if err := in.path.BeforeRead(outer.modify(), in.table.Name, in.to); err != nil {
				return err
			}
		}
	}
	return nil
}

// isUnder reports whether t is the table above, or a partition of it at any depth.
func (st *State) isUnder(t, above *catalog.Table) bool {
	for t.Name != above.Name && t.PartitionOf != nil {
		t = st.Schema(t.Temporary).Table(t.PartitionOf.Parent)
	}
	return t.QualifiedName() == above.QualifiedName()
}

// InFunction adds a line to an error's context. Its position is dropped, since
// that is not in the text which the client sent.
func InFunction(err error, format string, args ...any) error {
	if err == nil || pgerr.IsPanic(err) {
		return err
	}
	e := *pgerr.From(err) // a copy, in case err is shared
	e.Position = 0
	if len(e.Context) < maxContext {
		e.Context = strings.TrimPrefix(e.Context+"\n"+fmt.Sprintf(format, args...), "\n")
	}
	return &e
}

// FindFunction locks a function's name, and returns the function or nil.
func (st *State) FindFunction(name string, mode xact.Mode) (*catalog.Function, error) {
	err := st.Lock(catalog.FunctionKey(name), false, mode)
	return st.Schema(false).Function(name), err
}

func (h host) Function(name string) (*query.Function, error) {
	h.generic.callsFunction = h.generic.callsFunction || h.generic.planning
	def, err := h.FindFunction(name, xact.Share)
	if def == nil || err != nil {
		return nil, err
	}
	if def.IsTrigger {
		return nil, pgerr.New(pgerr.FeatureNotSupported, "trigger functions can only be called as triggers")
	}
	fn := &query.Function{Name: name, Params: def.Params, Result: def.Result, Volatility: def.Volatility}
	fn.Call = h.invocation(fn)
	fn.Body, err = sql.ParseFunction(def.Body)
	return fn, err
}

// CheckFunction binds the body of a function in the language sql.
func (st *State) CheckFunction(name string) error {
	fn, err := host{State: st}.Function(name)
	if err == nil {
		_, _, err = st.planBody(fn)
	}
	return err
}

func (st *State) planBody(fn *query.Function) (body *State, plan *query.Plan, err error) {
	body = st.nested(&query.Variables{Function: fn.Name, Columns: fn.Params})
	plan, err = query.Body(fn, body.Env())
	return body, plan, err
}

// invocation returns fmgr_sql for one place where the statement calls a function. Its
// result is the first row's value, or NULL if there is no row.
func (st *State) invocation(fn *query.Function) func(args []slot.Datum) (slot.Datum, error) {
	var body *State
	var plan *query.Plan // nil until the first call
	var planned int      // the catalog's version then, which DDL moves while a portal is suspended
	var owned []byte
	return func(args []slot.Datum) (result slot.Datum, err error) {
		if version := st.Schema(false).Version + st.Schema(true).Version; plan == nil || version != planned {
			body, plan, err = st.planBody(fn)
			planned = version
		}
		if err != nil {
			return result, InFunction(err, `SQL function "%s" during startup`, fn.Name)
		}
		body.variables.Values = args
		if err := body.enter(fn.Volatility); err != nil {
			return result, err
		}
		plan.Rows(func(row *slot.Slot, failure error) bool {
			if err = failure; err == nil {
				result, err = row.Value(0)
			}
			if len(result.Bytes()) > 0 { // they may be in a page that the scan is about to release
				owned = append(owned[:0], result.Bytes()...)
				result = slot.BytesDatum(owned)
			}
			return false
		})
		err = errors.Join(err, body.closeReads())
		if body.depth > maxDepthKept {
			body, plan = nil, nil
		}
		return result, InFunction(err, `SQL function "%s" statement 1`, fn.Name)
	}
}
