package bufmgr

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"slices"
	"sync"

	"github.com/tamsim/tamsim/heap/page"
	"github.com/tamsim/tamsim/internal/base/counter"
	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/storage/smgr"
	"github.com/tamsim/tamsim/wal"
)

// goldenRatio scatters small numbers over 32 bits.
const goldenRatio = 0x9E3779B9

// WAL is the part of the write-ahead log that changes need. See [wal.Log].
type WAL interface {
	Insert(rec *wal.Record, c *counter.Set) (end wal.LSN, err error)
	Flush(upTo wal.LSN) error
}

// Pool caches the pages of every relation in base/. It is safe for concurrent use.
// A database has one, and is its [Owner].
type Pool struct {
	WAL WAL // may be replaced before the pool is in use

	cfg      Config
	dir      *smgr.Dir
	capacity int // in frames
	memory   []byte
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

// OpenIfExists is Open, but returns nil for a fork that is not there.
func (p *Pool) OpenIfExists(number wal.FileNumber, fork wal.Fork) (*Fork, error) {
	f, err := p.Open(number, fork)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return f, err
}

// OpenOrCreate returns a fork, which it makes if need be. Redo will find it.
func (p *Pool) OpenOrCreate(number wal.FileNumber, fork wal.Fork) (*Fork, error) {
	f, err := p.open(smgr.ID{Number: number, Fork: fork}, true)
	if err == nil && fork == Main {
		err = p.dir.SyncNames()
	}
	return f, err
}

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
		return cmp.Or(cmp.Compare(a.file.ID.Number, b.file.ID.Number), cmp.Compare(a.file.ID.Fork, b.file.ID.Fork))
	})
}

// Drop forgets a relation's pages, unwritten, and removes its files. Nobody may
// be using it.
func (p *Pool) Drop(number wal.FileNumber) (err error) {
	p.opening.Lock()
	defer p.opening.Unlock()
	for _, f := range p.forksOf(number) {
		delete(p.forks, f.file.ID)
		p.forget(f)
		err = errors.Join(err, f.file.Close())
	}
	return errors.Join(err, p.dir.Remove(number))
}

func (p *Pool) forget(f *Fork) {
	p.mu.Lock()
	defer p.mu.Unlock()
	f.dropped.Store(true)
	p.drain()
	// To look through the fork, and not the pool, makes a small table cheap to drop.
	before := len(p.free)
	for block := range f.Blocks() {
		if b := p.directory.find(f, block); b != nil {
			p.directory.evict(b)
			b.dirty.Store(false)
			p.free = append(p.free, b)
		}
	}
	// Backward, so that frames are reused in order, and many can be read at once.
	slices.SortFunc(p.free[before:], func(a, b *Buffer) int { return b.frame - a.frame })
}
