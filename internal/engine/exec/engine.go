package exec

import (
	"errors"
	"sync"
	"sync/atomic"

	pgcopy "github.com/tamsim/tamsim/copy"
	"github.com/tamsim/tamsim/internal/base/disk"
	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/engine/catalog"
	"github.com/tamsim/tamsim/internal/engine/index"
	"github.com/tamsim/tamsim/internal/engine/sequence"
	"github.com/tamsim/tamsim/internal/engine/settings"
	"github.com/tamsim/tamsim/internal/engine/xact"
	"github.com/tamsim/tamsim/tam"
	"github.com/tamsim/tamsim/tam/bufmgr"
	"github.com/tamsim/tamsim/wal"
)

// Engine is what all sessions of a database share. The root package wires it.
type Engine struct {
	Dir              string
	FS               *disk.Guard
	Temp             *disk.TempDir
	WAL              *wal.Log
	Pool             *bufmgr.Pool
	Files            bufmgr.Owner // of that pool
	Transactions     *xact.Manager
	Records          wal.Describer
	Catalog          *catalog.Catalog
	Indexes          *index.Manager
	AMs              map[string]tam.AM
	Buffers          map[string]tam.NewBuffer
	Scanners         map[pgcopy.Scanner]pgcopy.NewScanner // those that a program adds
	TriggerFunctions map[string]func(*TriggerCall) error  // likewise
	Settings         *settings.State
	Checkpointer     Checkpointer
	Observer         tam.Observer // of every session; may be nil
	// SyncStores makes the key-value stores durable.
	SyncStores func() error

	// Barrier is held shared while a change is in the WAL but not yet in the
	// catalog or the commit log. A checkpoint that began in that gap would
	// neither contain the change nor replay it.
	Barrier sync.RWMutex

	tempSchemas  sync.Map // the set of the sessions' that have had tables
	lastToCommit atomic.Pointer[Backend]
}

// Checkpointer bounds the WAL that recovery would have to replay.
type Checkpointer interface {
	Checkpoint(st *tam.Statement) error
	// CheckpointIfDue is cheap unless max_wal_size has been reached.
	CheckpointIfDue(st *tam.Statement) error
}

// AM returns an access method by name.
func (e *Engine) AM(name string) (tam.AM, error) {
	if am := e.AMs[name]; am != nil {
		return am, nil
	}
	return nil, pgerr.New(pgerr.UndefinedObject, "access method %q does not exist", name)
}

// CatchPanic runs work, which may call an extension, and makes an error of its
// panic. Nobody knows what that left half done, so nothing more is written: the
// next start recovers every commit from the WAL.
func (e *Engine) CatchPanic(work func() error) error {
	err := pgerr.Catch(work)
	if pgerr.IsPanic(err) {
		e.FS.Fail(err)
	}
	return err
}

// RemoveStorage removes a table's rows, an index or a sequence.
func (e *Engine) RemoveStorage(s catalog.Storage) error {
	if s.AM == "" {
		return e.Pool.Drop(s.File)
	}
	am, err := e.AM(s.AM)
	if err != nil {
		return err
	}
	if s.Indexed {
		err = e.Indexes.DropInStore(s.File)
	}
	return errors.Join(err, am.Drop(s.File))
}

// RemoveStrays removes storage that no transaction can claim any more. What
// resists stays on the catalog's list, for the next start to try again.
func (e *Engine) RemoveStrays(strays []catalog.Storage) error {
	var errs []error
	for _, s := range strays {
		if err := e.FS.Err(); pgerr.IsPanic(err) {
			return err // the access method may still hold its own locks
		}
		if err := e.CatchPanic(func() error { return e.RemoveStorage(s) }); err != nil {
			errs = append(errs, err)
			continue
		}
		e.Barrier.RLock()
		e.Catalog.Forget(s)
		e.Barrier.RUnlock()
	}
	return errors.Join(errs...)
}

// Empty starts an unlogged table or sequence again, after a crash has left its
// files in any state.
func (e *Engine) Empty(st *tam.Statement, t *catalog.Table) error {
	if err := e.RemoveStorage(t.Storage); err != nil {
		return err
	}
	if t.Sequence != nil {
		return e.SequenceOf(st, t).Create(sequence.State{Last: t.Sequence.Start})
	}
	if err := e.AMs[t.Storage.AM].Create(st, t.Relation()); err != nil {
		return err
	}
	return e.EmptyIndexes(st, t)
}

// EmptyIndexes starts the indexes of a table again, once that has lost its rows.
func (e *Engine) EmptyIndexes(st *tam.Statement, t *catalog.Table) error {
	for _, def := range indexesOf(t) {
		if err := e.Indexes.Empty(st, def); err != nil {
			return err
		}
	}
	return nil
}
