package ddl

import (
	"slices"

	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/engine/catalog"
	"github.com/tamsim/tamsim/internal/engine/exec"
	"github.com/tamsim/tamsim/internal/engine/xact"
	"github.com/tamsim/tamsim/internal/sql"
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
	tg := catalog.Trigger{Name: n.Name, Timing: catalog.After, Function: n.Function}
	if n.Before {
		tg.Timing = catalog.Before
	}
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
