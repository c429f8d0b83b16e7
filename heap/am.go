package heap

import (
	"sync"

	"github.com/tamsim/tamsim/heap/internal/heapwal"
	"github.com/tamsim/tamsim/tam"
	"github.com/tamsim/tamsim/tam/bufmgr"
)

// Open starts the heap for one database. It is a [tam.OpenAM].
func Open(env tam.Env) (tam.AM, error) { return Wrap(env, nil) }

// AM is the heap with each of its optional interfaces. A type that embeds it keeps all
// that it does not replace.
type AM interface {
	tam.AM
	tam.Describer
	tam.Indexable
	tam.Redoer
	tam.RecordDescriber
	tam.Pooled
	tam.Durable
	tam.Sizer
	tam.Locator
	tam.Checker
	tam.Exporter
}

// Wrap starts a heap that passes each table through wrap as it opens it. It
// can run under any name beside the stock heap.
func Wrap(env tam.Env, wrap func(Table) (tam.Table, error)) (AM, error) {
	return &am{env: env, pool: env.Pool, wrap: wrap, lastValue: map[tam.FileNumber]uint32{}}, nil
}

// Table is a heap table as one statement has it open: a [tam.Table] with each of
// the optional interfaces, but for [tam.BatchScanner], which would bypass a wrapper's
// Scan. A type that embeds it keeps all that it does not replace.
//
// It also has the field Options, its [tam.InsertOptions]. The heap reads them anew
// for each page, so a change in mid-statement takes effect.
type Table struct {
	*table
	Statement *tam.Statement
	Relation  tam.Relation
}

type am struct {
	env  tam.Env
	pool *bufmgr.Pool
	wrap func(Table) (tam.Table, error) // or nil

	mu        sync.Mutex
	lastValue map[tam.FileNumber]uint32 // the newest value id in each TOAST relation

	replayed heapwal.Change // its memory serves for every record
}

// The SQLSTATEs of the heap's errors.
const (
	featureNotSupported  = "0A000"
	programLimitExceeded = "54000"
	internalError        = "XX000"
	dataCorrupted        = "XX001"
)

// Create needs no record, since the new file's name is synced before the commit.
func (h *am) Create(_ *tam.Statement, rel tam.Relation) error { return h.pool.Create(rel.File) }

func (h *am) Open(st *tam.Statement, rel tam.Relation, opts tam.InsertOptions) (tam.Table, error) {
	t, err := h.open(st, rel, opts)
	if err != nil {
		return nil, err
	}
	if h.wrap == nil {
		return stockTable{t}, nil
	}
	outer, err := h.wrap(Table{t, st, rel})
	if err != nil {
		t.close()
	}
	return outer, err
}

func (h *am) Drop(file tam.FileNumber) error {
	if err := h.dropToast(toastFile(file)); err != nil {
		return err
	}
	return h.pool.Drop(file)
}

func (h *am) Sync(st *tam.Statement) error { return st.Use(h.pool, tam.Relation{}).Sync() }

func (*am) Pooled() bool { return true }

// Traits promises less of a wrapper, which may flush, log and choose options as it likes.
func (h *am) Traits() tam.Traits {
	stock := h.wrap == nil
	return tam.Traits{Batcher: stock, LogsRows: stock, ChangesOptions: !stock, Pages: true, FusedFill: canFuse, Compresses: true}
}

func (*am) Durable() bool { return true }

func (*am) Path(rel tam.Relation) string { return bufmgr.Path(rel.File) }

func (h *am) Size(rel tam.Relation) (int64, error) { return h.pool.Size(rel.File) }
