package heap

import (
	"errors"
	"io/fs"
	"sync"

	"github.com/tamsim/tamsim/heap/internal/heapwal"
	"github.com/tamsim/tamsim/tam"
	"github.com/tamsim/tamsim/tam/bufmgr"
	"github.com/tamsim/tamsim/wal"
)

// Open starts the heap for one database. It is a [tam.OpenAM].
func Open(env tam.Env) (tam.AM, error) { return start(env), nil }

func start(env tam.Env) *am {
	return &am{env: env, pool: env.Pool, lastValue: map[tam.FileNumber]uint32{}}
}

type am struct {
	env  tam.Env
	pool *bufmgr.Pool

	mu        sync.Mutex
	lastValue map[tam.FileNumber]uint32 // the newest value id in each TOAST relation

	replayed heapwal.Change // its memory serves for every record
}

var _ interface {
	tam.Redoer
	tam.RecordDescriber
	tam.Pooled
	tam.Durable
	tam.Sizer
	tam.Locator
	tam.Checker
	tam.Exporter
} = (*am)(nil)

// The SQLSTATEs of the heap's errors.
const (
	featureNotSupported  = "0A000"
	programLimitExceeded = "54000"
	internalError        = "XX000"
	dataCorrupted        = "XX001"
)

// openIfExists returns nil for a fork that is not there.
func (h *am) openIfExists(file tam.FileNumber, fork wal.Fork) (*bufmgr.Fork, error) {
	f, err := h.pool.Open(file, fork)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return f, err
}

// Create needs no record, since the new file's name is synced before the commit.
func (h *am) Create(_ *tam.Statement, rel tam.Relation) error { return h.pool.Create(rel.File) }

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

func (h *am) Sync(st *tam.Statement) error { return st.Use(h.pool, tam.Relation{}).Sync() }

func (*am) Pooled() bool { return true }

func (*am) Traits() tam.Traits {
	return tam.Traits{Batcher: true, Pages: true, FusedFill: true, Compresses: true}
}

func (*am) Durable() bool { return true }

func (*am) Path(rel tam.Relation) string { return bufmgr.Path(rel.File) }

func (h *am) Size(rel tam.Relation) (int64, error) { return h.pool.Size(rel.File) }
