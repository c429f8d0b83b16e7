package ddl

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/engine/catalog"
	"github.com/tamsim/tamsim/internal/engine/exec"
	"github.com/tamsim/tamsim/internal/engine/xact"
	"github.com/tamsim/tamsim/internal/pg/pgnames"
	"github.com/tamsim/tamsim/internal/sql"
	"github.com/tamsim/tamsim/slot"
)

// A trigger fires on the table that stores the row, so each partition has a copy of
// its parent's triggers.

func (st *statement) createTrigger(n *sql.CreateTrigger) error {
	r, err := st.Relation(n.Table, xact.Exclusive)
	switch {
	case err != nil:
		return err
	case r.Kind() != sql.Table:
		return exec.NotFor(r, `relation "%s" cannot have triggers`)
	}
	if _, err := st.TriggerFunction(n.Function); err != nil {
		return err
	}
	tg := catalog.Trigger{Name: n.Name, Timing: n.Timing, Function: n.Function}
	return st.alter(r.Table, func(a *alteration) error { return a.addTrigger(tg) })
}

func (a *alteration) addTrigger(tg catalog.Trigger) error {
	if a.next.Trigger(tg.Name) != nil {
		return pgerr.New(pgerr.DuplicateObject, `trigger "%s" for relation "%s" already exists`, tg.Name, a.next.Name)
	}
	a.next.AddTrigger(tg)
	return a.handDown(func(p *alteration) error { return p.inheritTrigger(tg) })
}

func (a *alteration) inheritTrigger(tg catalog.Trigger) error {
	tg.Inherited = true
	return a.addTrigger(tg)
}

func noTrigger(name, table string) error {
	return pgerr.New(pgerr.UndefinedObject, `trigger "%s" for table "%s" does not exist`, name, table)
}

func (st *statement) dropTrigger(n *sql.DropTrigger) error {
	r, err := st.toAlter(n.Table, n.IfExists)
	if !r.Exists() {
		return err
	}
	switch tg := r.Table.Trigger(n.Name); {
	case (tg == nil || r.Index != nil) && n.IfExists:
		st.Notice(pgerr.SuccessfulCompletion, `trigger "%s" for relation "%s" does not exist, skipping`, n.Name, r.Name())
		return nil
	case tg == nil || r.Index != nil:
		return noTrigger(n.Name, r.Name())
	case tg.Inherited:
		return pgerr.New(pgerr.DependentObjectsStillExist, "cannot drop trigger %s on %s because trigger %[1]s on table %[3]s requires it",
			n.Name, describe(r), sql.QuoteIdent(r.Table.PartitionOf.Parent))
	case tg.Function == "":
		return pgerr.New(pgerr.DependentObjectsStillExist, "cannot drop trigger %s on %s because a constraint requires it", n.Name, describe(r))
	}
	return st.alter(r.Table, func(a *alteration) error { return a.removeTrigger(n.Name) })
}

func (a *alteration) removeTrigger(name string) error {
	a.next.Triggers = slices.DeleteFunc(a.next.Triggers, func(tg catalog.Trigger) bool { return tg.Name == name })
	return a.handDown(func(p *alteration) error { return p.removeTrigger(name) })
}

// enableTriggers carries out ENABLE or DISABLE TRIGGER.
func (a *alteration) enableTriggers(n *sql.EnableTrigger) error {
	if n.Name != "" && a.next.Trigger(n.Name) == nil {
		return noTrigger(n.Name, a.next.Name)
	}
	return each(a.next.Triggers, func(tg catalog.Trigger) error {
		if tg.Name != n.Name && (n.Name != "" || !n.All && tg.Key != nil) {
			return nil
		}
		a.next.Trigger(tg.Name).Disabled = !n.Enable
		return a.handDown(func(p *alteration) error {
			return p.enableTriggers(&sql.EnableTrigger{Name: tg.Name, Enable: n.Enable})
		})
	})
}

// A name has one function at most, so whatever calls that name depends on it.

func (st *statement) createFunction(n *sql.CreateFunction) (err error) {
	name := n.Name.Text
	fn := &catalog.Function{IsTrigger: n.Result == nil, Volatility: n.Volatility, Body: n.Body}
	fn.Params, err = st.parameters(n.Signature)
	if err == nil && !fn.IsTrigger {
		fn.Result, err = st.lookUpType(sql.TypeName{Name: n.Result.Name})
	}
	if err != nil {
		return err
	}
	switch old, err := st.FindFunction(name, xact.Exclusive); {
	case err != nil:
		return err
	case fn.IsTrigger && len(fn.Params) > 0:
		return pgerr.New(pgerr.InvalidFunctionDefinition, "trigger functions cannot have declared arguments")
	case old != nil && signature(name, old.Params) == signature(name, fn.Params), st.Engine.TriggerFunctions[name] != nil:
		return pgerr.New(pgerr.DuplicateFunction, `function "%s" already exists with same argument types`, name)
	case old != nil, !fn.IsTrigger && pgnames.IsFunction(name):
		return pgerr.Unsupported("a second function named " + name)
	}
	st.Schema(false).PutFunction(name, fn)
	switch {
	case fn.IsTrigger:
		_, err = sql.ParseTrigger(fn.Body)
	case st.Settings.CheckFunctionBodies:
		err = st.CheckFunction(name)
	default:
		_, err = sql.ParseFunction(fn.Body)
	}
	return exec.InFunction(err, `body of function "%s"`, name)
}

// parameters resolves their types. As in PostgreSQL, a length or a precision is dropped.
func (st *statement) parameters(s sql.Signature) ([]slot.Column, error) {
	const most = 100
	if len(s.Params) > most {
		return nil, pgerr.New(pgerr.TooManyArguments, "functions cannot have more than %d arguments", most)
	}
	var params []slot.Column
	for _, p := range s.Params {
		typ, err := st.lookUpType(p.Type)
		if err != nil {
			return nil, err
		}
		if p.Name != "" && slices.ContainsFunc(params, func(c slot.Column) bool { return c.Name == p.Name }) {
			return nil, pgerr.New(pgerr.InvalidFunctionDefinition, `parameter name "%s" used more than once`, p.Name)
		}
		params = append(params, slot.Column{Name: p.Name, Type: typ.Base()})
	}
	return params, nil
}

func signature(name string, params []slot.Column) string {
	var types []string
	for _, p := range params {
		types = append(types, p.Type.String())
	}
	return sql.QuoteIdent(name) + "(" + strings.Join(types, ",") + ")"
}

func (st *statement) dropFunctions(n *sql.DropFunction) error {
	err := each(n.Functions, func(s sql.Signature) error {
		name := s.Name.Text
		params, paramErr := st.parameters(s)
		fn, err := st.FindFunction(name, xact.Exclusive)
		exists := fn != nil && (s.Params == nil || signature(name, params) == signature(name, fn.Params))
		switch err := cmp.Or(paramErr, err); {
		case err != nil:
			return err
		case !exists && n.IfExists:
			st.Notice(pgerr.SuccessfulCompletion, "function %s does not exist, skipping", signature(name, params))
			return nil
		case !exists:
			return pgerr.New(pgerr.UndefinedFunction, "function %s does not exist", signature(name, params))
		}
		st.Schema(false).Drop(catalog.FunctionKey(name))
		gone := loss{function: fn, name: name}
		st.named = append(st.named, gone.String())
		return st.cascade(gone, append(st.Schema(false).Tables(), st.Schema(true).Tables()...))
	})
	return st.reportCasualties(n.Cascade, err)
}
