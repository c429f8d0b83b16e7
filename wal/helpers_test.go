package wal

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/tam/vfs"
)

const (
	testSegment     = 1 << 20
	origin      LSN = testSegment // where a new log starts
	testRmgr        = 128
)

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// config puts the log in the file system's root, whose name needs no sync.
func config(fs vfs.FS) Config {
	return Config{FS: fs, Dir: "/", SystemID: 42, SegmentSize: testSegment}
}

func create(t testing.TB, cfg Config) *Log {
	l := must(Create(cfg))
	t.Cleanup(func() { _ = l.Close() })
	return l
}

// reopen replays a log from its origin, and returns the records' main data.
func reopen(t testing.TB, fs vfs.FS, through LSN) (l *Log, mains [][]byte, err error) {
	l = must(Open(config(fs)))
	t.Cleanup(func() { _ = l.Close() })
	err = l.Replay(origin, through, func(r *Record) error {
		mains = append(mains, bytes.Clone(r.Main))
		return nil
	})
	return l, mains, err
}

func insert(l *Log, main []byte) *Record {
	r := &Record{Rmgr: testRmgr, Main: main}
	must(l.Insert(r, nil))
	return r
}

func readAll(cfg Config, visit func(*Record)) error {
	r, err := NewReader(cfg, 0)
	if err != nil {
		return err
	}
	for {
		record, err := r.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		visit(record)
	}
}

func filled(b byte, n int) []byte { return bytes.Repeat([]byte{b}, n) }

func randomBytes(rng *rand.Rand, n int) []byte {
	b := make([]byte, n+8)
	for i := 0; i < n; i += 8 {
		le.PutUint64(b[i:], rng.Uint64())
	}
	return b[:n]
}

// dataPage returns a page with the given LSN and a hole from 100 to 8000.
func dataPage(lsn LSN) []byte {
	page := filled(7, pageSize)
	le.PutUint32(page, uint32(lsn>>32))
	le.PutUint32(page[4:], uint32(lsn))
	le.PutUint16(page[dataPageLower:], 100)
	le.PutUint16(page[dataPageUpper:], 8000)
	clear(page[100:8000])
	return page
}

// overwrite changes a log's bytes behind its back.
func overwrite(fs vfs.FS, at LSN, data []byte) {
	dir := must(newDirectory(config(fs)))
	check(dir.update(dir.path(at), func(file vfs.File) error {
		must(file.WriteAt(data, dir.segmentOffset(at)))
		return file.Sync()
	}))
}

func wantError(t *testing.T, err error, code pgerr.Code, text string) {
	t.Helper()
	if err == nil || pgerr.From(err).Code != code || !strings.Contains(pgerr.From(err).Verbose(), text) {
		t.Errorf("got error %v, want %s with %q", err, code, text)
	}
}
