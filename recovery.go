package tamsim

import (
	"fmt"
	"maps"
	"slices"

	"github.com/tamsim/tamsim/internal/engine/catalog"
	"github.com/tamsim/tamsim/internal/engine/control"
	"github.com/tamsim/tamsim/internal/engine/sequence"
	"github.com/tamsim/tamsim/internal/rmgr"
	"github.com/tamsim/tamsim/internal/storage/walrec"
	"github.com/tamsim/tamsim/tam"
	"github.com/tamsim/tamsim/wal"
)

// Recovery is the part of the WAL that [Open] replayed.
type Recovery struct {
	From, To         wal.LSN
	Records, Commits int
}

func (r Recovery) String() string {
	return fmt.Sprintf("the database was not closed; recovery replayed the WAL from %v to %v (records: %d, commits: %d)",
		r.From, r.To, r.Records, r.Commits)
}

// Recovery returns what Open replayed, or false if the database had been closed.
func (db *DB) Recovery() (Recovery, bool) { return db.recovery, db.recovery != Recovery{} }

// recover brings the database from its last checkpoint to the end of the WAL.
// Each step can be repeated, and the control file changes only after the last,
// so a crash in here just starts it over.
func (db *DB) recover(last control.File) error {
	e := &db.engine

	// 1. Repeat history: that of failed transactions too, since later records
	// build on the pages that they changed.
	replayed, imaged := Recovery{From: last.Redo}, map[tam.FileNumber]bool{}
	err := e.WAL.Replay(last.Redo, last.End, func(rec *wal.Record) error {
		replayed.Records++
		replayed.To = rec.End
		if kind := walrec.KindOf(rec); kind == walrec.Commit {
			replayed.Commits++
		} else if kind == walrec.PageImages && len(rec.Blocks) > 0 {
			imaged[rec.Blocks[0].File] = true
		}
		return db.managers.Redo(rec)
	})
	if err != nil {
		return err
	}

	// 2. Whatever did not commit is aborted. That is all the undo there is.
	e.Transactions.EndRecovery()
	crashed := !db.checkpointer.clean()
	if crashed {
		db.recovery = replayed
	}

	// 3. Remove the storage of unfinished and superseded DDL. That of an
	// access method which this program lacks waits for one that has it.
	state := e.Catalog.State()
	strays := slices.DeleteFunc(state.Strays, func(s catalog.Storage) bool { return s.AM != "" && e.AMs[s.AM] == nil })
	if err := e.RemoveStrays(strays); err != nil {
		return err
	}
	if crashed {
		if err := e.Files.RemoveFrom(state.NextFile); err != nil {
			return err
		}
	}

	// 4. Unlogged tables may be in any state, so they start again empty. And an
	// access method that is not durable may have lost rows whose keys were kept.
	st := ownStatement(e)
	for _, t := range state.Tables {
		if crashed && t.Unlogged {
			err = e.Empty(st, t)
		} else if t.Sequence != nil && imaged[t.Storage.File] {
			err = e.SequenceOf(st, t).SkipSpare()
		} else if len(t.Indexes) > 0 && t.PartitionKey == nil && forgot(e.AMs[t.Storage.AM], st, t) {
			err = e.EmptyIndexes(st, t)
		}
		if err != nil {
			return err
		}
	}

	// 5. Start from a checkpoint. For a directory of an older format, that is also
	// what marks it as ours, before a session writes what its release cannot read.
	if !crashed && len(strays) == 0 && last.Format == control.Format && maps.Equal(last.Lengths, e.Files.Inventory().Lengths) {
		return nil
	}
	return db.checkpointer.run(st, true)
}

// forgot reports whether the table's access method makes no claim to be durable,
// and indeed has no row of it. A table that cannot be read is left as it is.
func forgot(am tam.AM, st *tam.Statement, t *catalog.Table) bool {
	if d, ok := am.(tam.Durable); am == nil || ok && d.Durable() {
		return false
	}
	table, err := am.Open(st, t.Relation(), tam.InsertOptions{})
	if err != nil {
		return false
	}
	empty := true
	for range table.Scan() {
		empty = false
		break
	}
	return table.Close() == nil && empty
}

// listManagers starts the table of resource managers with the engine's own.
func (db *DB) listManagers() {
	e := &db.engine
	db.managers = rmgr.New(e.Pool, func(rec *wal.Record) error {
		e.Transactions.Redo(rec)
		return e.Catalog.Redo(rec)
	})
	sequences := db.managers[sequence.Rmgr]
	sequences.Redo = func(rec *wal.Record) error { return sequence.Redo(e.Pool, rec) }
	sequences.Records = sequence.Records{}
	e.Records = db.managers
	if db.codec != nil {
		e.Records = struct {
			rmgr.Table
			wal.Codec
		}{db.managers, db.codec}
	}
}

// Records names and describes any WAL record, those of the database's access
// methods included. If the log has a [wal.Codec], it is that too. It stays valid after Close.
func (db *DB) Records() wal.Describer { return db.engine.Records }
