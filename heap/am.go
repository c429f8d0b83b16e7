package heap

import (
	"errors"
	"io/fs"
	"sync"

	"github.com/tamsim/tamsim/heap/page"
	"github.com/tamsim/tamsim/internal/storage/buffer"
	"github.com/tamsim/tamsim/internal/storage/heapwal"
	"github.com/tamsim/tamsim/internal/storage/smgr"
	"github.com/tamsim/tamsim/tam"
)

// Open starts the heap for one database. It is a [tam.OpenAM], and the AM has
// every optional interface. It uses the pool of env.Pages, or else its own.
func Open(env tam.Env) (tam.AM, error) {
	h, err := start(env)
	if err != nil {
		return nil, err
	}
	return h, nil
}

func start(env tam.Env) (h *am, err error) {
	h = &am{env: env, pool: buffer.Shared(env), lastValue: map[tam.FileNumber]uint32{}}
	if h.pool == nil {
		h.ownsPool = true
		h.pool, err = buffer.Open(env)
	}
	return h, err
}

type am struct {
	env      tam.Env
	pool     *buffer.Pool
	ownsPool bool

	mu        sync.Mutex
	lastValue map[tam.FileNumber]uint32 // the newest value id in each TOAST relation

	replayed heapwal.Change // its memory serves for every record
}

var _ interface {
	buffer.Resident
	tam.Redoer
	tam.Durable
	tam.Sizer
	tam.Locator
	tam.Checker
	tam.Exporter
} = (*am)(nil)

func mainFork(file tam.FileNumber) smgr.ID { return smgr.ID{Number: file, Fork: smgr.Main} }

func (h *am) client(st *tam.Statement) buffer.Client { return h.pool.For(st) }

// openIfExists returns nil for a fork that is not there.
func (h *am) openIfExists(id smgr.ID) (*buffer.Fork, error) {
	f, err := h.pool.Open(id)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return f, err
}

// Create needs no record, since the new file's name is synced before the commit.
func (h *am) Create(_ *tam.Statement, rel tam.Relation) error {
	if err := h.pool.Create(rel.File); err != nil || !h.ownsPool {
		return err
	}
	return h.pool.Dir.SyncNames() // the database syncs only its own pool's
}

func (h *am) Open(st *tam.Statement, rel tam.Relation, opts tam.InsertOptions) (tam.Table, error) {
	t, err := h.open(st, rel, opts)
	if err != nil {
		return nil, err
	}
	return t, nil
}

func (h *am) Drop(file tam.FileNumber) error {
	if err := h.dropToast(toastFile(file)); err != nil {
		return err
	}
	return h.pool.Drop(file)
}

func (h *am) Sync(st *tam.Statement) error { return h.client(st).Sync() }

func (h *am) Close() error {
	if !h.ownsPool {
		return nil
	}
	return h.pool.Close()
}

func (h *am) InSharedPool() bool { return !h.ownsPool }

func (*am) Traits() tam.Traits { return tam.Traits{Pages: true, FusedFill: true} }

func (*am) Durable() bool { return true }

func (*am) Path(rel tam.Relation) string { return mainFork(rel.File).String() }

// Size counts the main fork alone, as pg_relation_size does.
func (h *am) Size(rel tam.Relation) (int64, error) {
	f, err := h.pool.Open(mainFork(rel.File))
	if err != nil {
		return 0, err
	}
	return int64(f.Blocks()) * page.Size, nil
}
