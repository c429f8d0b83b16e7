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

// checkInBatches takes the shortcut, if all that fire are keys. Unless it reports
// that every row holds, the caller must fire the events in their order, which
// finds the server's error.
func (st *State) checkInBatches(events *trigger.Queue, timing sql.Timing, tables []firing) (holds bool, err error) {
	if slices.ContainsFunc(events.Tables(), func(t *catalog.Table) bool { return !st.batchesKeys(t.Firing(timing)) }) {
		return false, nil
	}
	err = st.passThroughBatches(events, tables)
	if isOrphan(err) {
		return false, nil
	}
	return err == nil, err
}

func (st *State) passThroughBatches(events *trigger.Queue, tables []firing) error {
	batches := make([][]*foreignkey.Batch, len(tables))
	for i, f := range tables {
		for _, key := range f.keys {
			batches[i] = append(batches[i], foreignkey.NewBatch(key, f.rows, st.Settings.WorkMem))
		}
	}
	for i, tid := range events.All() {
		if err := cmp.Or(addToBatches(batches[i], tables[i].rows, tid), st.CheckForInterrupts()); err != nil {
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

func addToBatches(batches []*foreignkey.Batch, rows tam.Fetcher, tid slot.TID) error {
	if len(batches) == 0 {
		return nil
	}
	row, _, err := rows.Fetch(tid)
	if row == nil {
		return cmp.Or[error](err, pgerr.New(pgerr.InternalError, "failed to fetch the row at %v for a foreign key", tid))
	}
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
