package exec

import (
	"errors"
	"slices"

	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/engine/catalog"
	"github.com/tamsim/tamsim/internal/engine/trigger"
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
	tables := events.Tables()
	defers := make([]bool, len(tables))
	for i, t := range tables {
		defers[i] = len(t.Firing(catalog.Deferred)) > 0
	}
	if slices.Contains(defers, true) {
		for i, tid := range events.All() {
			if defers[i] {
				st.Backend.Tx.Deferred.Add(tables[i], tid)
			}
		}
	}
	return st.fire(&events, catalog.After)
}

// FireDeferred is AfterTriggerFireDeferred, the first step of a commit.
func (st *State) FireDeferred() error {
	tx := st.Backend.Tx
	events := tx.Deferred
	if events.Len() == 0 {
		return nil
	}
	tx.Deferred = trigger.Queue{}
	if err := st.Start(true); err != nil {
		return err
	}
	return st.fire(&events, catalog.Deferred)
}

// action is what one trigger does with the rows of one table.
type action interface {
	// Fire takes a stored row, which lasts for the call.
	Fire(row *slot.Slot) error
	Close() error
}

// firing is a table whose events are being fired.
type firing struct {
	table   tam.Table // nil if no trigger of it fires now
	actions []action
}

// fire is afterTriggerInvokeEvents, for the triggers of one timing.
func (st *State) fire(events *trigger.Queue, timing catalog.Timing) (err error) {
	tables := make([]firing, len(events.Tables()))
	for i, t := range events.Tables() {
		defer func() { err = errors.Join(err, tables[i].close()) }()
		if err := tables[i].open(st, t, t.Firing(timing)); err != nil {
			return err
		}
	}
	if done, err := st.checkInBatches(events, timing, tables); done || err != nil {
		return err
	}
	for i, tid := range events.All() {
		if err := tables[i].fire(tid); err != nil {
			return err
		}
		if err := st.CheckForInterrupts(); err != nil {
			return err
		}
	}
	return nil
}

func (f *firing) open(st *State, t *catalog.Table, triggers []catalog.Trigger) (err error) {
	if len(triggers) == 0 {
		return nil
	}
	for _, tg := range triggers {
		a, err := st.beginAction(t, tg)
		if err != nil {
			return err
		}
		f.actions = append(f.actions, a)
	}
	f.table, err = st.open(t, tam.InsertOptions{})
	if _, fetches := f.table.(tam.Fetcher); err == nil && !fetches {
		return pgerr.Unsupported("an AFTER trigger or a foreign key on a table that uses access method " + t.Storage.AM).
			WithDetail("It cannot fetch a row by its TID.")
	}
	return err
}

func (st *State) beginAction(t *catalog.Table, tg catalog.Trigger) (action, error) {
	switch {
	case tg.Key == nil:
		return st.beginTrigger(t, tg)
	case st.Settings.KeysInBatch:
		return st.openKey(t, tg.Key, checkInBatch)
	}
	return st.openKey(t, tg.Key, checkByRow)
}

// fire is AfterTriggerExecute, for all the triggers of one row.
func (f *firing) fire(tid slot.TID) error {
	if f.table == nil {
		return nil
	}
	row, _, err := f.table.(tam.Fetcher).Fetch(tid)
	if err == nil && row == nil {
		return pgerr.New(pgerr.InternalError, "failed to fetch the row at %v for AFTER trigger", tid)
	}
	for i := 0; i < len(f.actions) && err == nil; i++ {
		err = f.actions[i].Fire(row)
	}
	return err
}

func (f *firing) close() (err error) {
	for _, a := range f.actions {
		err = errors.Join(err, a.Close())
	}
	if f.table != nil {
		err = errors.Join(err, f.table.Close())
	}
	return err
}
