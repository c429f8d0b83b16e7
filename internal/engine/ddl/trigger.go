package ddl

import (
	"cmp"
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
	if err != nil {
		return err
	}
	if r.Kind() != sql.Table {
		return exec.NotFor(r, `relation "%s" cannot have triggers`)
	}
	if _, err := st.TriggerFunction(n.Function); err != nil {
		return err
	}
	tg := catalog.Trigger{Name: n.Name, Timing: catalog.After, Function: n.Function}
	if n.Before {
		tg.Timing = catalog.Before
	}
	return st.alter(r.Table, false, func(a *alteration) error {
		return cmp.Or(addTrigger(a.next, tg), a.handDownTriggers(st.parentOf(a.next)))
	})
}

func addTrigger(t *catalog.Table, tg catalog.Trigger) error {
	if t.Trigger(tg.Name) != nil {
		return pgerr.New(pgerr.DuplicateObject, `trigger "%s" for relation "%s" already exists`, tg.Name, t.Name)
	}
	t.AddTrigger(tg)
	return nil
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
	return st.alter(r.Table, false, func(a *alteration) error {
		a.next.Triggers = slices.DeleteFunc(a.next.Triggers, func(tg catalog.Trigger) bool { return tg.Name == n.Name })
		return a.handDownTriggers(st.parentOf(a.next))
	})
}

// inheritTriggers gives t copies of just those triggers that its parent, if any, has.
func inheritTriggers(t, parent *catalog.Table) error {
	t.Triggers = slices.DeleteFunc(t.Triggers, func(tg catalog.Trigger) bool {
		return tg.Inherited && (parent == nil || parent.Trigger(tg.Name) == nil)
	})
	for i := 0; parent != nil && i < len(parent.Triggers); i++ {
		tg := parent.Triggers[i]
		if own := t.Trigger(tg.Name); own == nil || !own.Inherited {
			tg.Inherited = true
			if err := addTrigger(t, tg); err != nil {
				return err
			}
		}
	}
	return nil
}

// handDownTriggers follows a change to the table's triggers, or to its parent.
func (a *alteration) handDownTriggers(parent *catalog.Table) error {
	if err := inheritTriggers(a.next, parent); err != nil {
		return err
	}
	return a.handDown(func(p *alteration) error { return p.handDownTriggers(a.next) })
}

// enableTriggers carries out ENABLE or DISABLE TRIGGER.
func (a *alteration) enableTriggers(action *sql.EnableTrigger) error {
	if action.Name != "" && a.next.Trigger(action.Name) == nil {
		return noTrigger(action.Name, a.next.Name)
	}
	for _, tg := range a.next.Triggers {
		if tg.Name == action.Name || action.Name == "" && (action.All || tg.Function != "") {
			a.enableTrigger(tg.Name, action.Enable)
		}
	}
	return nil
}

func (a *alteration) enableTrigger(name string, enable bool) {
	a.next.Trigger(name).Disabled = !enable
	for i := 0; i < len(a.partitions) && !a.only; i++ {
		a.partitions[i].enableTrigger(name, enable)
	}
}
