package exec

import (
	"maps"
	"runtime"
	"slices"
	"time"

	"github.com/tamsim/tamsim/internal/base/event"
	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/engine/catalog"
	"github.com/tamsim/tamsim/internal/engine/settings"
	"github.com/tamsim/tamsim/internal/engine/trigger"
	"github.com/tamsim/tamsim/internal/engine/xact"
	"github.com/tamsim/tamsim/tam"
)

// Transaction is what a commit must publish, or an abort forget.
type Transaction struct {
	*xact.Tx
	began        time.Time
	HasRun       bool            // a statement, and not only prepared one
	public, temp *catalog.Schema // drafts
	UsedTemp     bool            // it has named a temporary table
	Deferred     trigger.Queue   // the events that wait for the commit
	created      map[tam.FileNumber]catalog.Storage
	skipsWAL     []tam.FileNumber // the files of created, under wal_level = minimal
	toSync       []string         // the AMs that it wrote to, unless the WAL covers them
	settings     *settings.State  // as they were when it began
}

// isNew reports whether the transaction made the table's storage, which nobody
// else can then have seen.
func (tx *Transaction) isNew(t *catalog.Table) bool {
	_, created := tx.created[t.Storage.File]
	return created
}

// unclaimed returns the storage that the transaction made and then replaced.
func (tx *Transaction) unclaimed() []catalog.Storage {
	strays := maps.Clone(tx.created)
	for _, draft := range []*catalog.Schema{tx.public, tx.temp} {
		for _, t := range draft.Changes() {
			for _, s := range t.Storages() {
				delete(strays, s.File)
			}
		}
	}
	return catalog.InOrder(strays)
}

// Begin starts a transaction, unless one is open.
func (b *Backend) Begin() {
	if b.Tx == nil {
		b.Tx = &Transaction{
			Tx: b.Engine.Transactions.Begin(), began: time.Now(), settings: b.Settings,
			public: b.Engine.Catalog.Public.Draft(), temp: b.temp.Draft(), created: map[tam.FileNumber]catalog.Storage{},
		}
	}
}

// Abort rolls back the transaction, if there is one.
func (b *Backend) Abort(counters *tam.Counters) {
	tx := b.Tx
	if tx == nil {
		return
	}
	b.Tx, b.Settings = nil, tx.settings
	if tx.XID() != 0 {
		tx.LogAbort(counters)
	}
	tx.End(tam.Aborted)
	b.Engine.Files.SkipWAL(tx.skipsWAL, false)
	_ = b.removeStrays(catalog.InOrder(tx.created)) // there is a first error to report, and the next start tries again
}

// Commit ends the transaction. After an error the caller must abort.
func (st *State) Commit() error {
	b, tx := st.Backend, st.Backend.Tx
	released, err := st.publish(tx)
	if err != nil {
		return err
	}
	b.Tx, b.Settings = nil, b.Settings.AfterCommit()
	for _, storage := range tx.created {
		// As in PostgreSQL, where DDL invalidates what a session has cached.
		delete(b.targetBlocks, storage.File)
	}
	if len(tx.created) > 0 {
		clear(b.parsed)
	}
	if err := b.removeStrays(append(released, tx.unclaimed()...)); err != nil {
		st.Warn(pgerr.Warning, "could not remove storage that is no longer used: %v", err)
	}
	return nil
}

// publish commits a transaction, and returns the storage that its
// DDL has made useless.
func (st *State) publish(tx *Transaction) ([]catalog.Storage, error) {
	e := st.Engine
	if tx.XID() == 0 { // it has not written
		tx.End(tam.Committed)
		return nil, nil
	}

	// 1. Make durable whatever the WAL does not cover. A commit record on disk
	// before the rows would be a promise that a crash could break.
	if err := st.persistSkipped(tx); err != nil {
		return nil, err
	}
	for _, name := range tx.toSync {
		if err := e.AMs[name].Sync(&st.Statement); err != nil {
			return nil, err
		}
	}
	if err := e.Files.SyncNames(); err != nil {
		return nil, err
	}
	if err := e.SyncStores(); err != nil {
		return nil, err
	}

	// 2. Log the DDL, then the commit that makes it count.
	e.Barrier.RLock()
	defer e.Barrier.RUnlock()
	if err := e.FS.Err(); err != nil {
		return nil, err
	}
	if !tx.public.Empty() {
		if err := e.Catalog.Log(tx.XID(), tx.public.Changes(), st.Counters); err != nil {
			return nil, err
		}
	}
	end, err := tx.LogCommit(st.Counters, e.Pool.Logical())
	if err != nil {
		return nil, err
	}

	// 3. Flush. If that fails, nobody can say whether the record is on disk, so
	// nothing may be written that assumes either answer.
	if e.lastToCommit.Swap(st.Backend) != st.Backend {
		runtime.Gosched() // sessions that are ready may then share the flush, as under commit_delay
	}
	if err := e.WAL.Flush(end); err != nil {
		e.FS.Fail(err)
		return nil, pgerr.New(pgerr.From(err).Code, "could not flush the commit record: %w", err).
			WithDetail("Recovery will find the transaction either whole or absent.")
	}
	event.Report(st.Observer, event.Committed{FlushedTo: uint64(end)})

	// 4. Only now let others see it.
	if !tx.temp.Empty() {
		e.tempSchemas.Store(st.Backend.temp, nil)
	}
	released := append(e.Catalog.Apply(tx.public.Changes()), st.Backend.temp.Apply(tx.temp.Changes())...)
	tx.End(tam.Committed)
	return released, nil
}

// persistSkipped makes durable the files that have gone without WAL, as far as they
// are still wanted and are to survive a crash.
func (st *State) persistSkipped(tx *Transaction) error {
	if len(tx.skipsWAL) == 0 {
		return nil
	}
	st.Engine.Files.SkipWAL(tx.skipsWAL, false)
	var files []tam.FileNumber
	for _, t := range tx.public.Changes() {
		for _, s := range t.Storages() {
			if _, isNew := tx.created[s.File]; isNew && !t.Unlogged {
				files = append(files, s.Files()...)
			}
		}
	}
	slices.Sort(files)
	return st.Engine.Files.Persist(st.Use(st.Engine.Pool, tam.Relation{}), tx.XID(), files, st.Settings.WALSkipThreshold)
}

// Allocate numbers new storage, which an abort removes.
func (st *State) Allocate(am string, indexed bool) (catalog.Storage, error) {
	e := st.Engine
	e.Barrier.RLock()
	defer e.Barrier.RUnlock()
	pooled, ok := e.AMs[am].(tam.Pooled)
	inBase := am == "" || ok && pooled.Pooled() && !indexed
	s, err := e.Catalog.NewStorage(&st.Statement, am, indexed, inBase)
	tx := st.Backend.Tx
	tx.created[s.File] = s
	if st.Settings.WALLevel == settings.Minimal {
		tx.skipsWAL = append(tx.skipsWAL, s.Files()...)
		e.Files.SkipWAL(s.Files(), true)
	}
	return s, err
}
