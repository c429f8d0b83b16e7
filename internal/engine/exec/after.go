package exec

import (
	"cmp"
	"slices"

	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/engine/catalog"
	"github.com/tamsim/tamsim/internal/engine/foreignkey"
	"github.com/tamsim/tamsim/internal/engine/trigger"
	"github.com/tamsim/tamsim/internal/sql"
	"github.com/tamsim/tamsim/slot"
	"github.com/tamsim/tamsim/tam"
)

// How the events of AFTER ROW triggers are fired. Package trigger says why they wait.

// AfterEvents implements [modify.Executor].
func (st *State) AfterEvents() *trigger.Queue { return &st.events }

// fireAfter is AfterTriggerEndQuery: it leaves the statement's deferred events to
// the transaction, and fires the others.
func (st *State) fireAfter() error {
	events := st.events
	if events.Len() == 0 {
		return nil
	}
	st.events = trigger.Queue{}
	defers := make([]bool, len(events.Tables()))
	for i, t := range events.Tables() {
		defers[i] = len(t.Firing(sql.Deferred)) > 0
	}
	if slices.Contains(defers, true) {
		for i, tid := range events.All() {
			if defers[i] {
				st.Backend.Tx.Deferred.Add(events.Tables()[i], tid)
			}
		}
	}
	return st.fire(&events, sql.After)
}

// FireDeferred is AfterTriggerFireDeferred, the first step of a commit.
func (st *State) FireDeferred() error {
	tx := st.Backend.Tx
	events := tx.Deferred
	if events.Len() == 0 {
		return nil
	}
	tx.Deferred = trigger.Queue{}
	_, err := st.Run(Plan{Writes: true, Run: func() (string, error) { return "", st.fire(&events, sql.Deferred) }})
	return err
}

// firing is a table whose events are being fired.
type firing struct {
	rows tam.Fetcher // nil if no trigger of it fires now
	// actions are what its triggers do with a stored row, which lasts for the call.
	actions []func(row *slot.Slot) error
	keys    []*foreignkey.Checker // of those actions that check a key
}

// fire is afterTriggerInvokeEvents, for the triggers of one timing.
func (st *State) fire(events *trigger.Queue, timing sql.Timing) error {
	tables := make([]firing, len(events.Tables()))
	for i, t := range events.Tables() {
		if err := tables[i].open(st, t, t.Firing(timing)); err != nil {
			return err
		}
	}
	if done, err := st.checkInBatches(events, timing, tables); done || err != nil {
		return err
	}
	for i, tid := range events.All() {
		if err := cmp.Or(tables[i].fire(tid), st.CheckForInterrupts()); err != nil {
			return err
		}
	}
	return nil
}

func (f *firing) open(st *State, t *catalog.Table, triggers []catalog.Trigger) error {
	if len(triggers) == 0 {
		return nil
	}
	for _, tg := range triggers {
		if err := f.add(st, t, tg); err != nil {
			return err
		}
	}
	table, err := st.openToRead(t)
	f.rows, _ = table.(tam.Fetcher)
	if err == nil && f.rows == nil {
		return pgerr.Unsupported("an AFTER trigger or a foreign key on a table that uses access method " + t.Storage.AM).
			WithDetail("It cannot fetch a row by its TID.")
	}
	return err
}

func (f *firing) add(st *State, t *catalog.Table, tg catalog.Trigger) error {
	if tg.Key == nil {
		call, err := st.BeginTrigger(t, tg)
		f.actions = append(f.actions, func(row *slot.Slot) error {
			_, err := call(row)
			return err
		})
		return err
	}
	key, err := st.openKey(t, tg.Key, false)
	f.keys = append(f.keys, key)
	f.actions = append(f.actions, func(row *slot.Slot) error {
		st.Backend.Tx.NextCommand() // a check uses up a command id, as the server's query does
		st.Backend.Tx.UseCID()
		return key.Check(row)
	})
	return err
}

// fire is AfterTriggerExecute, for all the triggers of one row.
func (f *firing) fire(tid slot.TID) error {
	if f.rows == nil {
		return nil
	}
	row, _, err := f.rows.Fetch(tid)
	if err == nil && row == nil {
		return pgerr.New(pgerr.InternalError, "failed to fetch the row at %v for AFTER trigger", tid)
	}
	for i := 0; i < len(f.actions) && err == nil; i++ {
		err = f.actions[i](row)
	}
	return err
}
