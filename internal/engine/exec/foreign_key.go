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
	return foreignkey.NewChecker(child, key, parent), nil
}

func (st *State) checkKey(k *foreignkey.Checker, row *slot.Slot) error {
	holds, err := k.Holds(row)
	if err == nil && !holds {
		return k.Violation(row, st.Settings.Zone)
	}
	return err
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
			err = cmp.Or(st.checkKey(k, row), st.Context.Err())
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// checkKeys reports the first orphan under each of a table's valid keys.
func (st *State) checkKeys(t *catalog.Table, report func(finding string)) error {
	for _, key := range t.ForeignKeys() {
		if key.NotValid {
			continue
		}
		switch err := st.FindOrphan(t, key); {
		case err == nil:
		case pgerr.From(err).Code == pgerr.ForeignKeyViolation:
			report(fmt.Sprintf(`a row violates foreign key "%s": %s`, key.Name, pgerr.From(err).Detail))
		default:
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
	switch after := t.Firing(catalog.After); {
	case !slices.ContainsFunc(t.Triggers, func(tg catalog.Trigger) bool { return tg.Key != nil && !tg.Disabled }):
		return nil
	case st.batchesKeys(after):
		return []string{"  Key checks: sorted, in batches"}
	case st.Settings.KeysInBatch:
		return []string{"  Key checks: by row, because an AFTER trigger may add a parent"}
	}
	return []string{"  Key checks: by row"}
}

// checkInBatches takes the shortcut, if all that fire are keys. Unless it reports
// that every row holds, the caller must fire the events in their order, which
// finds the server's error.
func (st *State) checkInBatches(events *trigger.Queue, timing catalog.Timing, tables []firing) (holds bool, err error) {
	if slices.ContainsFunc(events.Tables(), func(t *catalog.Table) bool { return !st.batchesKeys(t.Firing(timing)) }) {
		return false, nil
	}
	batches := make([][]*foreignkey.Batch, len(tables))
	for i, f := range tables {
		for _, key := range f.keys {
			batches[i] = append(batches[i], foreignkey.NewBatch(key, f.rows, st.Settings.WorkMem))
		}
	}
	for i, tid := range events.All() {
		if holds, err := st.addToBatches(batches[i], tables[i].rows, tid); !holds {
			return false, err
		}
	}
	for _, b := range slices.Concat(batches...) {
		if holds, err := b.Flush(); !holds {
			return false, err
		}
	}
	return true, nil
}

func (st *State) addToBatches(batches []*foreignkey.Batch, rows tam.Fetcher, tid slot.TID) (holds bool, err error) {
	if len(batches) == 0 {
		return true, nil
	}
	row, _, err := rows.Fetch(tid)
	holds = row != nil
	for i := 0; i < len(batches) && holds; i++ {
		holds, err = batches[i].Add(row, tid)
	}
	// A flush fetches other rows, so it comes when all have read this one.
	for i := 0; i < len(batches) && holds; i++ {
		if batches[i].Full() {
			holds, err = batches[i].Flush()
		}
	}
	err = cmp.Or(err, st.CheckForInterrupts())
	return holds && err == nil, err
}
