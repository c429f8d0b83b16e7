package bufmgr

import (
	"errors"
	"io/fs"
	"maps"
	"slices"
	"sync"

	"github.com/tamsim/tamsim/heap/page"
	"github.com/tamsim/tamsim/internal/base/counter"
	"github.com/tamsim/tamsim/internal/base/event"
	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/storage/smgr"
	"github.com/tamsim/tamsim/tam/vfs"
	"github.com/tamsim/tamsim/wal"
)

// minFrames is PostgreSQL's least shared_buffers.
const minFrames = 16

// goldenRatio scatters small numbers over 32 bits.
const goldenRatio = 0x9E3779B9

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

// WAL is the part of the write-ahead log that changes need. See [wal.Log].
type WAL interface {
	Insert(rec *wal.Record, c *counter.Set) (end wal.LSN, err error)
	Flush(upTo wal.LSN) error
}

// Pool caches the pages of every relation in base/. It is safe for concurrent use.
// A database has one, which it opens, syncs and closes itself.
type Pool struct {
	WAL WAL // may be replaced before the pool is in use

	cfg      Config
	dir      *smgr.Dir
	capacity int // in frames
	memory   arena
	faulting sync.WaitGroup // the goroutines that touch it ahead of use

	opening  sync.Mutex // held across the file operations on forks; taken before mu
	forks    map[smgr.ID]*Fork
	skipping map[wal.FileNumber]bool // see minimal.go

	mu          sync.Mutex
	directory   directory
	frames      []*Buffer // those that have ever been used
	spare       []Buffer  // made for frames that have not
	free        []*Buffer // emptied by a drop
	hand        int       // the clock's, in frames
	writer      writer
	ringFlushed wal.LSN // how far rings have had the log flushed

	syncing  sync.Mutex
	recovery recovery
}

// New returns an empty pool. Its memory is reserved, but not touched.
func New(cfg Config) (*Pool, error) {
	p := &Pool{WAL: cfg.WAL, cfg: cfg, dir: smgr.NewDir(cfg.FS, cfg.Dir), capacity: max(int(cfg.Bytes/page.Size), minFrames), forks: map[smgr.ID]*Fork{}}
	p.skipping = map[wal.FileNumber]bool{}
	p.dir.Expect(cfg.Inventory)
	p.writer.finished.L = &p.mu
	p.directory = newDirectory(p.capacity)
	var err error
	p.memory, err = reserve(p.capacity * page.Size)
	adviseHugePages(p.memory.bytes)
	return p, err
}

// Path returns the name of a relation's first file, within the data directory.
func Path(number wal.FileNumber) string { return smgr.ID{Number: number}.String() }

// Has reports whether a relation's first file may be there, sound or not.
func (p *Pool) Has(number wal.FileNumber) bool { return p.dir.Has(number) }

// Size returns the length of a relation's main fork, as pg_relation_size does.
func (p *Pool) Size(number wal.FileNumber) (int64, error) {
	f, err := p.Open(number, Main)
	if err != nil {
		return 0, err
	}
	return int64(f.Blocks()) * page.Size, nil
}

// Open returns a fork that exists, or an error that is [fs.ErrNotExist].
func (p *Pool) Open(number wal.FileNumber, fork wal.Fork) (*Fork, error) {
	return p.open(smgr.ID{Number: number, Fork: fork}, false)
}

// OpenOrCreate returns a fork, which it makes if need be. Redo will find it.
func (p *Pool) OpenOrCreate(number wal.FileNumber, fork wal.Fork) (*Fork, error) {
	f, err := p.open(smgr.ID{Number: number, Fork: fork}, true)
	if err == nil && fork == Main {
		err = p.SyncNames()
	}
	return f, err
}

// SyncNames makes the names of new relations durable, which a commit needs.
func (p *Pool) SyncNames() error { return p.dir.SyncNames() }

// Inventory is what the files are known to hold, by which the pool tells one that
// has lost its end or a page.
type Inventory = smgr.Inventory

// Inventory returns what a checkpoint must remember.
func (p *Pool) Inventory() Inventory { return p.dir.Inventory() }

// Create makes the main fork of storage that is new in a transaction. A crash
// before the commit may lose it, so one sync then serves any number of tables.
func (p *Pool) Create(number wal.FileNumber) error {
	_, err := p.open(smgr.ID{Number: number}, true)
	return err
}

func (p *Pool) open(id smgr.ID, create bool) (*Fork, error) {
	if id.Fork >= smgr.Forks {
		return nil, pgerr.New(pgerr.DataCorrupted, "a relation has no fork %d", id.Fork)
	}
	p.opening.Lock()
	defer p.opening.Unlock()
	if f := p.forks[id]; f != nil {
		return f, nil
	}
	file, err := p.dir.Open(id)
	if create && errors.Is(err, fs.ErrNotExist) {
		file, err = p.dir.Create(id)
	}
	if err != nil {
		return nil, err
	}
	f := &Fork{file: file, salt: (uint32(id.Number)*uint32(smgr.Forks) + uint32(id.Fork)) * goldenRatio}
	f.behind.Store(file.Blocks())
	f.skipsWAL.Store(p.skipping[id.Number])
	p.forks[id] = f
	return f, nil
}

func (p *Pool) openForks() []*Fork {
	p.opening.Lock()
	defer p.opening.Unlock()
	return slices.SortedFunc(maps.Values(p.forks), func(a, b *Fork) int {
		return (int(a.file.ID().Number)-int(b.file.ID().Number))*int(smgr.Forks) + int(a.file.ID().Fork) - int(b.file.ID().Fork)
	})
}

// Drop forgets a relation's pages, unwritten, and removes its files. Nobody may
// be using it.
func (p *Pool) Drop(number wal.FileNumber) (err error) {
	p.opening.Lock()
	defer p.opening.Unlock()
	for _, f := range p.forksOf(number) {
		delete(p.forks, f.file.ID())
		p.forget(f)
		err = errors.Join(err, f.file.Close())
	}
	return errors.Join(err, p.dir.Remove(number))
}

// DropFrom removes the files of every relation from a number on. None may be open.
func (p *Pool) DropFrom(first wal.FileNumber) error { return p.dir.RemoveFrom(first) }

func (p *Pool) forget(f *Fork) {
	p.mu.Lock()
	defer p.mu.Unlock()
	f.dropped.Store(true)
	p.drain()
	// Backward, so that frames are reused in order, and many can be read at once.
	for _, b := range slices.Backward(p.cached(f)) {
		p.directory.evict(b)
		b.dirty.Store(false)
		p.free = append(p.free, b)
	}
}

// cached returns the frames that hold f's pages, in order. It looks through the
// fork or the pool, whichever is smaller, so that a small table is cheap to drop.
func (p *Pool) cached(f *Fork) (frames []*Buffer) {
	if int64(f.Blocks()) > int64(len(p.frames)) {
		return slices.DeleteFunc(slices.Clone(p.frames), func(b *Buffer) bool { return b.fork != f })
	}
	for block := range f.Blocks() {
		if b := p.directory.find(f, block); b != nil {
			frames = append(frames, b)
		}
	}
	slices.SortFunc(frames, func(a, b *Buffer) int { return a.frame - b.frame })
	return frames
}

// Close waits for the writer and closes every file. It writes nothing more.
func (p *Pool) Close() (err error) {
	forks := p.openForks()
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, f := range forks {
		f.dropped.Store(true)
	}
	p.drain()
	p.faulting.Wait()
	clear(p.directory)
	for _, f := range forks {
		err = errors.Join(err, f.file.Close())
	}
	// If someone still holds a page, a leak is better than a fault.
	if !slices.ContainsFunc(p.frames, func(b *Buffer) bool { return b.pins.Load() > 0 }) {
		err = errors.Join(err, p.memory.release())
	}
	p.frames, p.free, p.memory = nil, nil, arena{}
	return err
}
