package rig

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/tamsim/tamsim/heap/page"
	"github.com/tamsim/tamsim/internal/tools/lab/trial"
)

// Floor is the I/O of a load without the load: one thread reads its input, and
// writes and syncs as many bytes as it does. A load can beat that only by
// spreading the same I/O over several cores.
type Floor struct {
	Input string
	Fresh int64 // bytes to a new file, as a table and its indexes, or COPY's output
	WAL   int64 // bytes over an old file, as in recycled segments
}

// FloorCounters names what the floor counts.
var FloorCounters = []string{"bytes read", "bytes written", "bytes written as WAL"}

// MeasureFloor does some work once, to learn how much it writes. Its input is a
// file, or if that is "", the table named [Source]. The engine is tamsim's, in dir.
func (e *Engine) MeasureFloor(ctx context.Context, work Work, input, dir string) (Floor, error) {
	if input == "" {
		path, err := e.query(ctx, "SELECT pg_relation_filepath('"+Source+"')")
		if err != nil {
			return Floor{}, err
		}
		input = filepath.Join(dir, path[0][0])
	}
	f := Floor{Input: input}
	work.Client = nil // which would keep the counters from us
	r := e.Runner("floor", nil, work)
	err := r.Around(ctx, func() error {
		start, startErr := e.walPosition(ctx)
		cost, loadErr := r.Load(ctx)
		end, endErr := e.walPosition(ctx)
		if err := cmp.Or(startErr, loadErr, endErr); err != nil || work.Output == "" {
			f.Fresh, f.WAL = cost.Counters.PagesExtended*page.Size, end-start
			return err
		}
		info, err := os.Stat(work.Output)
		if err == nil {
			f.Fresh = info.Size()
		}
		return err
	})
	return f, err
}

func (e *Engine) walPosition(ctx context.Context) (int64, error) {
	lsn, err := e.query(ctx, "SELECT pg_current_wal_insert_lsn()")
	if err != nil {
		return 0, err
	}
	var high, low int64
	_, err = fmt.Sscanf(lsn[0][0], "%X/%X", &high, &low)
	return high<<32 + low, err
}

// Runner returns the floor as a contender, with its files in dir.
func (f Floor) Runner(name, dir string) trial.Runner {
	fresh, wal := filepath.Join(dir, "floor-fresh"), filepath.Join(dir, "floor-wal")
	buf := make([]byte, 256<<10) // large enough to be few calls, small enough to stay in cache
	return trial.Runner{
		Name: name, Foreign: true,
		Load: func(context.Context) (cost trial.Cost, err error) {
			read, err := readAll(f.Input, buf)
			for i, n := range []int64{read, f.Fresh, f.WAL} {
				cost.Counters.Add(FloorCounters[i], n)
			}
			return cost, errors.Join(err, writeSynced(wal, buf, f.WAL), writeSynced(fresh, buf, f.Fresh))
		},
		After: func(context.Context) error { return os.Remove(fresh) },
	}
}

func readAll(path string, buf []byte) (size int64, err error) {
	f, err := os.Open(path)
	if err != nil {
		return 0, err
	}
	for err == nil {
		var n int
		n, err = f.Read(buf)
		size += int64(n)
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return size, errors.Join(err, f.Close())
}

func writeSynced(path string, buf []byte, size int64) error {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	return errors.Join(writeRepeated(f, buf, size), f.Sync(), f.Close())
}

// writeRepeated writes buf again and again, up to size bytes.
func writeRepeated(w io.Writer, buf []byte, size int64) (err error) {
	for ; size > 0 && err == nil; size -= int64(len(buf)) {
		_, err = w.Write(buf[:min(size, int64(len(buf)))])
	}
	return err
}
