package kv

import (
	"iter"

	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/tam"
	"github.com/tamsim/tamsim/tam/vfs"
)

// Available says that this build has no Pebble, which does not compile to WebAssembly.
const Available = false

// DB has stores that refuse every use.
type DB struct{}

// New returns such a DB.
func New(vfs.FS, string, func(error)) *DB { return new(DB) }

// Store returns a store that refuses every use.
func (*DB) Store(tam.FileNumber) tam.Store { return absent{} }

// Sync has nothing to do.
func (*DB) Sync() error { return nil }

// Close has nothing to do.
func (*DB) Close() error { return nil }

func refusal() error {
	return pgerr.New(pgerr.FeatureNotSupported, "the key-value store is not supported in WebAssembly")
}

type absent struct{}

func (absent) Get([]byte) ([]byte, bool, error) { return nil, false, refusal() }
func (absent) Last() ([]byte, error)            { return nil, refusal() }
func (absent) Set(_, _ []byte) error            { return refusal() }
func (absent) Write([]tam.Entry) error          { return refusal() }
func (absent) Load() (tam.Loader, error)        { return nil, refusal() }
func (absent) Size() (int64, error)             { return 0, refusal() }
func (absent) Drop() error                      { return nil }

func (absent) Scan(_, _ []byte) iter.Seq2[tam.Entry, error] {
	return func(yield func(tam.Entry, error) bool) { yield(tam.Entry{}, refusal()) }
}
