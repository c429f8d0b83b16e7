package tamsim

import (
	"context"
	"maps"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tamsim/tamsim/internal/base/disk"
	"github.com/tamsim/tamsim/internal/engine/control"
	"github.com/tamsim/tamsim/internal/engine/exec"
	"github.com/tamsim/tamsim/internal/engine/settings"
	"github.com/tamsim/tamsim/internal/storage/walrec"
	"github.com/tamsim/tamsim/tam"
	"github.com/tamsim/tamsim/tam/vfs"
	"github.com/tamsim/tamsim/wal"
)

// checkpointer moves the point from which recovery starts. It has no goroutine:
// the statement that finds a checkpoint due runs it, while others carry on. So
// a load cannot outrun its checkpoints, and pays for the writes that it causes.
type checkpointer struct {
	engine *exec.Engine
	dir    string
	due    atomic.Uint64 // the LSN at which max_wal_size is reached

	mu   sync.Mutex
	last control.File
}

func (c *checkpointer) remember(last control.File) {
	c.last = last
	c.due.Store(uint64(last.Redo) + uint64(c.engine.Settings.MaxWALSize))
}

func (c *checkpointer) Checkpoint(st *tam.Statement) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.run(st, false)
}

func (c *checkpointer) CheckpointIfDue(st *tam.Statement) error {
	due := func() bool { return uint64(c.engine.WAL.InsertLSN()) >= c.due.Load() }
	if !due() || !c.mu.TryLock() {
		return nil
	}
	defer c.mu.Unlock()
	if !due() { // another has just finished
		return nil
	}
	st.Tracef("checkpoint, because max_wal_size is reached")
	return c.run(st, false)
}

// clean reports whether nothing has been written since a shutdown checkpoint.
// The WAL can tell, because every writer first reserves its id there.
func (c *checkpointer) clean() bool {
	return c.last.Shutdown && c.engine.WAL.InsertLSN() == c.last.End
}

// shutdown writes the checkpoint of a database in which no session is running.
func (c *checkpointer) shutdown() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.clean() {
		return nil
	}
	return c.run(ownStatement(c.engine), true)
}

// ownStatement stands for work that no session asked for.
func ownStatement(e *exec.Engine) *tam.Statement {
	return &tam.Statement{
		Context: context.Background(), Snapshot: e.Transactions.Begin().Snapshot(), Counters: new(Counters),
		Settings: e.Settings, SIMD: e.Settings.SIMD, Observer: e.Observer,
		TargetBlocks: map[tam.FileNumber]uint32{},
	}
}

func (c *checkpointer) run(st *tam.Statement, shutdown bool) error {
	e, next := c.engine, c.last
	if err := e.FS.Err(); err != nil {
		return err
	}

	// 1. Fix the redo pointer, and note the state of things there. From now on
	// the first change to each page logs an image of it.
	e.Barrier.Lock()
	next.Redo, next.Shutdown = e.WAL.BeginCheckpoint(), shutdown
	next.Transactions, next.Catalog = e.Transactions.State(shutdown), e.Catalog.State()
	e.Barrier.Unlock()

	// 2. Make every change before that point durable in its own files.
	for _, name := range slices.Sorted(maps.Keys(e.AMs)) {
		if err := e.AMs[name].Sync(st); err != nil {
			return err
		}
	}
	if err := st.Use(e.Pool, tam.Relation{}).Sync(); err != nil {
		return err
	}
	next.Inventory = e.Files.Inventory()
	if err := e.SyncStores(); err != nil {
		return err
	}
	if _, err := e.FS.Size(filepath.Join(c.dir, pebbleDir)); err == nil && !next.HasPebble {
		if err := e.FS.SyncDir(c.dir); err != nil {
			return err
		}
		next.HasPebble = true
	}
	save := func() error { return e.Transactions.Save(next.Transactions) }
	if err := disk.WithReserve(e.FS, filepath.Join(c.dir, reserveFile), save); err != nil {
		return err
	}

	// 3. Say so. A crash before this recovers from the previous checkpoint.
	if err := finishCheckpoint(e.FS, c.dir, e.WAL, &next, e.Settings, st.Counters); err != nil {
		return err
	}
	c.remember(next)

	// 4. Only now is the older WAL of no use.
	keep := min(wal.LSN(e.Settings.WALKeepSize), next.End)
	return e.WAL.Recycle(min(next.Redo, next.End-keep), e.Settings.MaxWALSize)
}

// finishCheckpoint logs the checkpoint record and points the control file at it.
func finishCheckpoint(fs vfs.FS, dir string, log *wal.Log, next *control.File, set *settings.State, c *Counters) (err error) {
	kind := walrec.CheckpointOnline
	if next.Shutdown {
		kind = walrec.CheckpointShutdown
	}
	main := walrec.Checkpoint(next.Redo, next.Transactions.Reserved, next.Catalog.NextFile, set.FullPageWrites, slices.Index(settings.WALLevels, set.WALLevel), time.Now())
	next.End, err = log.Insert(kind.New(0, main), c)
	if err != nil {
		return err
	}
	if err := log.Flush(next.End); err != nil {
		return err
	}
	return disk.WithReserve(fs, filepath.Join(dir, reserveFile), func() error { return control.Write(fs, dir, *next) })
}
