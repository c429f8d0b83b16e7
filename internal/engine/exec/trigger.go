package exec

import (
	"cmp"
	"context"

	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/engine/catalog"
	"github.com/tamsim/tamsim/internal/engine/modify"
	"github.com/tamsim/tamsim/internal/engine/query"
	"github.com/tamsim/tamsim/internal/engine/xact"
	"github.com/tamsim/tamsim/internal/sql"
	"github.com/tamsim/tamsim/slot"
)

// TriggerCall is what a trigger function is given for a row: PostgreSQL's TriggerData.
// It and the row's bytes are valid only during the call.
type TriggerCall struct {
	Context context.Context
	Trigger string
	Table   string
	Before  bool
	Desc    *slot.Desc
	// New is the row. A BEFORE trigger may put in other values of the columns' types.
	New []slot.Datum
	// Skip, if a BEFORE trigger sets it, leaves the row out, as RETURN NULL does.
	Skip bool

	st     *State // of the function's statements
	failed error  // the first error of Run
}

// Run runs an INSERT or a SELECT inside the statement that fired the trigger. It may
// name NEW.column. Rows go to the callback as text, unless that is nil. After an
// error the outer statement fails, whatever the function returns.
func (c *TriggerCall) Run(statement string, row func(fields [][]byte) error) error {
	if c.failed == nil {
		c.failed = InFunction(c.runText(statement, row), `SQL statement "%s"`, statement)
	}
	return c.failed
}

func (c *TriggerCall) runText(statement string, row func([][]byte) error) error {
	if row == nil {
		row = func([][]byte) error { return nil }
	}
	c.st.Client = &Client{Columns: func([]slot.Column) error { return nil }, Row: row, Notice: c.st.Client.Notice}
	nodes, err := sql.Parse(statement)
	if len(nodes) != 1 {
		return cmp.Or[error](err, pgerr.New(pgerr.SyntaxError, "a trigger function runs one statement at a time"))
	}
	run, err := c.bindStatement(nodes[0])
	if err == nil {
		err = c.st.enter(sql.Volatile)
	}
	if err != nil {
		return err
	}
	return run()
}

func (c *TriggerCall) bindStatement(node sql.Statement) (run func() error, err error) {
	var p Plan
	switch n := node.(type) {
	case *sql.Insert:
		p, err = c.st.PlanInsert(n)
	case *sql.Select:
		p, err = c.st.PlanSelect(n)
	default:
		err = pgerr.Unsupported("a statement other than INSERT or SELECT in a trigger function")
	}
	return func() error {
		rows := c.st.Counters.Rows // its work counts as the outer statement's, but not its rows
		_, err := c.st.Run(p)
		c.st.Counters.Rows = rows
		return err
	}, err
}

// TriggerFunction returns a trigger function that a program has added, or one that
// was created in SQL.
func (st *State) TriggerFunction(name string) (func(*TriggerCall) error, error) {
	if added := st.Engine.TriggerFunctions[name]; added != nil {
		return added, nil
	}
	switch def, err := st.FindFunction(name, xact.Share); {
	case err != nil:
		return nil, err
	case def == nil || len(def.Params) > 0:
		return nil, pgerr.New(pgerr.UndefinedFunction, "function %s() does not exist", name)
	case !def.IsTrigger:
		return nil, pgerr.New(pgerr.InvalidObjectDefinition, "function %s must return type trigger", name)
	default:
		return interpret(name, def)
	}
}

// interpret is plpgsql_exec_trigger. Each step is bound when it is first reached.
func interpret(name string, def *catalog.Function) (func(*TriggerCall) error, error) {
	body, err := sql.ParseTrigger(def.Body)
	if err != nil {
		return nil, err
	}
	bound := make([]func() error, len(body.Steps))
	return func(c *TriggerCall) error {
		for i, step := range body.Steps {
			err := c.st.enter(def.Volatility)
			if err == nil && bound[i] == nil {
				bound[i], err = c.bindStep(step, def.Volatility)
			}
			if err == nil {
				err = bound[i]()
			}
			if err != nil {
				kind := map[bool]string{true: "assignment", false: "SQL statement"}[step.Insert == nil]
				return InFunction(err, "PL/pgSQL function %s() line %d at %s", name, step.Line, kind)
			}
		}
		c.Skip = body.ReturnsNull
		return nil
	}, nil
}

func (c *TriggerCall) bindStep(step sql.Step, volatility sql.Volatility) (func() error, error) {
	switch {
	case step.Insert == nil:
		return query.Assignment(step.Column, step.Value, c.st.Env())
	case volatility != sql.Volatile:
		return nil, pgerr.New(pgerr.FeatureNotSupported, "INSERT is not allowed in a non-volatile function")
	}
	return c.bindStatement(step.Insert)
}

// BeginTrigger implements [modify.Executor]. The function is ExecCallTriggerFunc.
func (st *State) BeginTrigger(t *catalog.Table, tg catalog.Trigger) (modify.TriggerFunc, error) {
	function, err := st.TriggerFunction(tg.Function)
	own := make([]slot.Datum, len(t.Columns))
	c := &TriggerCall{
		Context: st.Context, Trigger: tg.Name, Table: t.Name, Before: tg.Timing == sql.Before, Desc: t.Desc(),
		st: st.nested(&query.Variables{Columns: t.Desc().Columns(), Values: own}),
	}
	return func(row *slot.Slot) ([]slot.Datum, error) {
		values, err := row.Values()
		if err != nil {
			return nil, err
		}
		copy(own, values)
		c.New, c.Skip = own, false
		err = function(c)
		if err := cmp.Or(c.failed, err); err != nil || c.Skip {
			return nil, err
		}
		copy(own, c.New) // in case the function gave New another slice
		return own, nil
	}, err
}
