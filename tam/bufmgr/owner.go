package bufmgr

import (
	"errors"
	"slices"

	"github.com/tamsim/tamsim/heap/page"
	"github.com/tamsim/tamsim/internal/base/counter"
	"github.com/tamsim/tamsim/internal/base/event"
	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/base/simd"
	"github.com/tamsim/tamsim/internal/storage/smgr"
	"github.com/tamsim/tamsim/tam/vfs"
	"github.com/tamsim/tamsim/wal"
)

// Owner is a pool in the hands of whoever made it, with what commits, checkpoints and
// recovery need. An access method gets only the pool.
type Owner struct{ *Pool }

// Config is what a pool needs.
type Config struct {
	FS        vfs.FS
	Dir       string // the data directory
	Bytes     int64
	Checksums bool
	Logical   bool // wal_level is logical
	WAL       WAL
	Inventory Inventory // as of the last checkpoint

	Observer   event.Observer           // of writes and of redo; or nil
	NameRecord func(*wal.Record) string // for the observers of clients; or nil
}

// New returns an empty pool. Its memory is reserved, but not touched.
func New(cfg Config) (Owner, error) {
	const minFrames = 16 // PostgreSQL's least shared_buffers
	frames := max(int(cfg.Bytes/page.Size), minFrames)
	memory, err := reserve(frames * page.Size)
	if err != nil {
		return Owner{}, pgerr.New(pgerr.OutOfMemory, "could not map %d bytes for shared_buffers: %w", frames*page.Size, err)
	}
	adviseHugePages(memory)
	p := &Pool{
		WAL: cfg.WAL, cfg: cfg, dir: smgr.NewDir(cfg.FS, cfg.Dir, cfg.Inventory), capacity: frames, memory: memory,
		forks: map[smgr.ID]*Fork{}, skipping: map[wal.FileNumber]bool{}, directory: newDirectory(frames),
	}
	p.writer.finished.L = &p.mu
	p.recovery.client = p.NewClient(new(counter.Set), "auto", simd.Auto)
	return Owner{p}, nil
}

// SyncNames makes the names of new relations durable, which a commit needs.
func (o Owner) SyncNames() error { return o.dir.SyncNames() }

// Inventory is what the files are known to hold, by which the pool tells one that
// has lost its end or a page.
type Inventory = smgr.Inventory

// Inventory returns what a checkpoint must remember.
func (o Owner) Inventory() Inventory { return o.dir.Inventory() }

// RemoveFrom removes the files of every relation from a number on. None may be open.
func (o Owner) RemoveFrom(first wal.FileNumber) error { return o.dir.RemoveFrom(first) }

// Close waits for the writer and closes every file. It writes nothing more.
func (o Owner) Close() (err error) {
	forks := o.openForks()
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, f := range forks {
		f.dropped.Store(true)
	}
	o.drain()
	o.faulting.Wait()
	clear(o.directory)
	for _, f := range forks {
		err = errors.Join(err, f.file.Close())
	}
	// If someone still holds a page, a leak is better than a fault.
	if o.memory != nil && !slices.ContainsFunc(o.frames, func(b *Buffer) bool { return b.pins.Load() > 0 }) {
		err = errors.Join(err, release(o.memory))
	}
	o.frames, o.free, o.memory = nil, nil, nil
	return err
}
