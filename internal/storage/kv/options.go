//go:build !wasm

package kv

import (
	"fmt"
	"math"
	"time"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/bloom"
)

const (
	// The memtables are charged to the cache, so this is about all the memory
	// that Pebble takes.
	cacheSize    = 24 << 20
	memTableSize = 4 << 20

	// Pebble retries a failed compaction at once and for ever.
	retryPause = 20 * time.Millisecond
)

func (db *DB) newOptions() *pebble.Options {
	o := &pebble.Options{
		FS:                 db.fs,
		FormatMajorVersion: pebble.FormatVirtualSSTables, // the first that can excise
		Logger:             db.fs,
		CacheSize:          cacheSize,
		MemTableSize:       memTableSize,
		MaxOpenFiles:       256,
		// No writer may wait for a compaction: after a failure none will end.
		L0StopWritesThreshold: math.MaxInt32,
		// They serve to compact tombstones away, and we write none.
		DisableTableStats: true,
		EventListener: &pebble.EventListener{
			BackgroundError: func(err error) {
				db.fs.blow(err)
				time.Sleep(retryPause)
			},
			// The reader gets an error too. By default this would be fatal.
			DataCorruption: func(pebble.DataCorruptionInfo) {},
		},
	}
	// Most keys that an index looks up are not there.
	o.Levels[0].FilterPolicy = bloom.FilterPolicy(10)
	o.Experimental.SpanPolicyFunc = splitAtStores
	// Then a flush only writes, so the fuse can always let it succeed.
	o.Experimental.DisableIngestAsFlushable = func() bool { return true }
	o.EnsureDefaults()
	return o
}

// splitAtStores ends an sstable where its store ends.
func splitAtStores(start []byte) (pebble.SpanPolicy, []byte, error) {
	if len(start) < prefixSize {
		return pebble.SpanPolicy{}, nil, nil
	}
	return pebble.SpanPolicy{}, storeEnd(be.Uint32(start)), nil
}

// The fuse is also Pebble's logger, which keeps it from printing, and from ending the process.

func (*fuse) Infof(string, ...any)                {}
func (*fuse) Errorf(string, ...any)               {}
func (f *fuse) Fatalf(format string, args ...any) { f.blow(fmt.Errorf(format, args...)) }
