package rig

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strconv"

	"github.com/tamsim/tamsim/heap/page"
	"github.com/tamsim/tamsim/internal/tools/lab/trial"
)

// FloorCounters names what the floor counts.
var FloorCounters = []string{"bytes read", "bytes written", "bytes written as WAL"}

// Floor returns a contender that does the I/O of some work without the work: one thread
// reads its input, and writes and syncs as many bytes as it does. A load can beat that
// only by spreading the same I/O over several cores.
//
// The input is a file, or the table named [Source]. The engine is
// tamsim's, in dir, and does the work once to learn how much it writes.
func (e *Engine) Floor(ctx context.Context, work Work, input, dir string) (trial.Runner, error) {
	if input == Source {
		path, err := e.query(ctx, "SELECT pg_relation_filepath('"+Source+"')")
		if err != nil {
			return trial.Runner{}, err
		}
		input = filepath.Join(dir, path[0][0])
	}
	written, logged, err := e.bytesOf(ctx, work)
	// A table, its indexes and COPY's output go to new files, but WAL to recycled segments.
	fresh, wal := dir+"-fresh", dir+"-wal"
	return trial.Runner{
		Foreign: true,
		Load: func(context.Context) (cost trial.Cost, err error) {
			read, err := readFile(io.Discard, input)
			for i, n := range []int64{read, written, logged} {
				cost.Counters.Add(FloorCounters[i], n)
			}
			return cost, errors.Join(err, writeZeros(wal, logged, true), writeZeros(fresh, written, true))
		},
		After: func(context.Context) error { return os.Remove(fresh) },
	}, err
}

func (e *Engine) bytesOf(ctx context.Context, work Work) (written, logged int64, err error) {
	work.Client = nil // which would keep the counters from us
	r := e.Runner("floor", nil, work)
	err = r.Around(ctx, func() error {
		start, err := e.query(ctx, "SELECT pg_current_wal_insert_lsn()")
		cost, loadErr := r.Load(ctx)
		if err := cmp.Or(err, loadErr); err != nil {
			return err
		}
		if work.Output != "" {
			written, err = readFile(io.Discard, work.Output)
			return err
		}
		written = cost.Counters.PagesExtended * page.Size
		distance, err := e.query(ctx, "SELECT pg_current_wal_insert_lsn() - '"+start[0][0]+"'")
		if err == nil {
			logged, err = strconv.ParseInt(distance[0][0], 10, 64)
		}
		return err
	})
	return written, logged, err
}

// chunk is large enough to make few calls, and small enough to stay in cache.
const chunk = 256 << 10

// FromFile returns a function that writes a file's contents.
func FromFile(path string) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := readFile(w, path)
		return err
	}
}

func readFile(w io.Writer, path string) (int64, error) {
	f, err := os.Open(path)
	if err != nil {
		return 0, err
	}
	// The wrappers hide the methods with which either end would choose its own, smaller, chunks.
	size, err := io.CopyBuffer(struct{ io.Writer }{w}, struct{ io.Reader }{f}, make([]byte, chunk))
	return size, errors.Join(err, f.Close())
}

// writeZeros writes over the start of a file.
func writeZeros(path string, size int64, sync bool) error {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	for zeros := make([]byte, chunk); size > 0 && err == nil; size -= chunk {
		_, err = f.Write(zeros[:min(size, chunk)])
	}
	if sync {
		err = cmp.Or(err, f.Sync())
	}
	return errors.Join(err, f.Close())
}
