package exec

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/engine/catalog"
	"github.com/tamsim/tamsim/internal/engine/foreignkey"
	"github.com/tamsim/tamsim/internal/engine/trigger"
	"github.com/tamsim/tamsim/internal/engine/xact"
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
	onlyKeys := true
	for i, t := range events.Tables() {
		triggers := t.Firing(timing)
		if err := tables[i].open(st, t, triggers); err != nil {
			return err
		}
		onlyKeys = onlyKeys && st.batchesKeys(triggers)
	}
	// The shortcut serves if all that fire are keys. After it has met an orphan, the
	// events must still fire in their order, which finds the server's error.
	if onlyKeys {
		if err := st.checkInBatches(events, tables); !isOrphan(err) {
			return err
		}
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

// fetch returns an event's row, unless the table has nothing to do with it.
func (f *firing) fetch(tid slot.TID) (*slot.Slot, error) {
	if f.rows == nil {
		return nil, nil
	}
	row, _, err := f.rows.Fetch(tid)
	if err == nil && row == nil {
		return nil, pgerr.New(pgerr.InternalError, "failed to fetch the row at %v for AFTER trigger", tid)
	}
	return row, err
}

// fire is AfterTriggerExecute, for all the triggers of one row.
func (f *firing) fire(tid slot.TID) error {
	row, err := f.fetch(tid)
	for i := 0; i < len(f.actions) && err == nil; i++ {
		err = f.actions[i](row)
	}
	return err
}

// openKey opens a key's parent. To validate old rows, the child is locked whole, and no parent row is.
func (st *State) openKey(child *catalog.Table, key *catalog.ForeignKey, validate bool) (*foreignkey.Checker, error) {
	t, err := st.Table(sql.Name{Schema: child.QualifiedName().Schema, Text: key.Parent}, xact.Share)
	if err != nil {
		return nil, err
	}
	table, err := st.openToRead(t)
	if err != nil {
		return nil, err
	}
	def := IndexOf(t, *t.Index(key.Index))
	finder, err := st.Engine.Indexes.OpenFinder(&st.Statement, def, table, validate || st.Settings.KeysInBatch)
	if err != nil {
		return nil, err
	}
	st.atEnd = append(st.atEnd, func() error { finder.Report(); return nil })
	parent := foreignkey.Parent{Desc: t.Desc(), Index: finder, Order: def.Columns, Counts: func(inserter tam.XID) bool {
		return inserter == st.XID || st.Engine.Transactions.Status(inserter) == tam.Committed
	}}
	parent.Rows, _ = table.(tam.Fetcher) // DDL has seen to it
	if !validate {
		parent.Locker, _ = table.(tam.Locker)
	}
	return foreignkey.NewChecker(child, key, parent, st.Settings.Zone), nil
}

// FindOrphan scans a table for a row without its parent, and returns the error
// that its insert would have got.
func (st *State) FindOrphan(t *catalog.Table, key *catalog.ForeignKey) error {
	k, err := st.openKey(t, key, true)
	if err != nil {
		return err
	}
	for row, err := range st.OpenToScan(t).Scan() {
		if err == nil {
			err = cmp.Or(k.Check(row), st.Context.Err())
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func isOrphan(err error) bool { return err != nil && pgerr.From(err).Code == pgerr.ForeignKeyViolation }

// checkKeys reports the first orphan under each of a table's valid keys.
func (st *State) checkKeys(t *catalog.Table, report func(finding string)) error {
	for _, key := range t.ForeignKeys() {
		if key.NotValid {
			continue
		}
		if err := st.FindOrphan(t, key); isOrphan(err) {
			report(fmt.Sprintf(`a row violates foreign key "%s": %s`, key.Name, pgerr.From(err).Detail))
		} else if err != nil {
			return err
		}
	}
	return nil
}

// batchesKeys reports whether the checks of these triggers may be put off, and
// made in any order. A function among them might add a parent between two checks.
func (st *State) batchesKeys(triggers []catalog.Trigger) bool {
	return st.Settings.KeysInBatch && !slices.ContainsFunc(triggers, func(tg catalog.Trigger) bool { return tg.Key == nil })
}

// explainKeys returns EXPLAIN's line about a table's keys, if any is enabled.
func (st *State) explainKeys(t *catalog.Table) []string {
	switch after := t.Firing(sql.After); {
	case !slices.ContainsFunc(t.Triggers, func(tg catalog.Trigger) bool { return tg.Key != nil && !tg.Disabled }):
		return nil
	case st.batchesKeys(after):
		return []string{"  Key checks: sorted, in batches"}
	case st.Settings.KeysInBatch:
		return []string{"  Key checks: by row, because an AFTER trigger may add a parent"}
	}
	return []string{"  Key checks: by row"}
}

// checkInBatches passes every event through a batch for each key of its table.
func (st *State) checkInBatches(events *trigger.Queue, tables []firing) error {
	batches := make([][]*foreignkey.Batch, len(tables))
	for i, f := range tables {
		for _, key := range f.keys {
			batches[i] = append(batches[i], foreignkey.NewBatch(key, f.rows, st.Settings.WorkMem))
		}
	}
	for i, tid := range events.All() {
		if err := cmp.Or(tables[i].addTo(batches[i], tid), st.CheckForInterrupts()); err != nil {
			return err
		}
	}
	for _, b := range slices.Concat(batches...) {
		if err := b.Flush(); err != nil {
			return err
		}
	}
	return nil
}

func (f *firing) addTo(batches []*foreignkey.Batch, tid slot.TID) error {
	row, err := f.fetch(tid)
	for i := 0; i < len(batches) && err == nil; i++ {
		err = batches[i].Add(row, tid)
	}
	// A flush fetches other rows, so it comes when all have read this one.
	for i := 0; i < len(batches) && err == nil; i++ {
		if batches[i].Full() {
			err = batches[i].Flush()
		}
	}
	return err
}
