package wal

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/tam/vfs"
)

// Each life inserts, flushes now and then, and crashes with part of what was
// not synced. The next must find all that was flushed, and only a prefix of
// what the last life wrote.
func TestCrashAfterCrash(t *testing.T) {
	for seed := range uint64(4) {
		rng := rand.New(rand.NewPCG(seed, 0))
		fs := vfs.NewMem()
		l := create(t, config(fs))
		var inserted [][]byte
		for life := range 12 {
			durable := len(inserted)
			for range rng.IntN(150) {
				main := filled(byte(life), 4070<<rng.IntN(3))
				end := insert(l, main).End
				if inserted = append(inserted, main); rng.IntN(60) == 0 {
					check(l.Flush(end))
					durable = len(inserted)
				}
			}
			l.writer.lock.Lock()
			check(l.writer.write(l.InsertLSN()))
			fs = fs.Crash(95, rng)
			l.writer.lock.Unlock()

			next, found, err := reopen(t, fs, 0)
			if err != nil || len(found) < durable || len(found) > len(inserted) ||
				!slices.EqualFunc(found, inserted[:len(found)], bytes.Equal) {
				t.Fatalf("seed %d, life %d: %d records, %d flushed, %d found: %v", seed, life, len(inserted), durable, len(found), err)
			}
			l, inserted = next, found
		}
	}
}

// A segment is synced as the next is begun, in the middle of a record.
func TestARecordTornBetweenSegmentsIsNoDamage(t *testing.T) {
	fs := vfs.NewMem()
	l := create(t, config(fs))
	check(l.Flush(insert(l, []byte("flushed")).End))
	insert(l, filled(1, testSegment+pageSize))
	l.writer.lock.Lock()
	check(l.writer.write(origin + testSegment + pageSize))
	killed := fs.Crash(100, rand.New(rand.NewPCG(0, 0)))
	l.writer.lock.Unlock()
	if _, found, err := reopen(t, killed, 0); err != nil || len(found) != 1 {
		t.Errorf("found %d records: %v", len(found), err)
	}
}

func TestStaleRecordStaysDead(t *testing.T) {
	fs := vfs.NewMem()
	l := create(t, config(fs))
	const wholePage = pageSize - longHeaderSize - 29
	lost := insert(l, filled(1, 100))
	insert(l, filled(1, wholePage-128))
	stale := insert(l, []byte("stale"))
	if stale.LSN != origin+pageSize+shortHeaderSize {
		t.Fatalf("the stale record is at %v, not on a page of its own", stale.LSN)
	}
	check(l.Flush(stale.End))
	fs = fs.Crash(0, nil)
	overwrite(fs, lost.End, make([]byte, 100)) // as if that block had not made it

	l, _, err := reopen(t, fs, 0)
	check(err)
	check(l.Flush(insert(l, filled(2, wholePage-128)).End))
	_, found, err := reopen(t, fs.Crash(0, nil), 0)
	if err != nil || len(found) != 2 {
		t.Errorf("found %d records, want 2: %v", len(found), err)
	}
}

func TestReplaySyncsWhatItApplies(t *testing.T) {
	fs := vfs.NewMem()
	killed := create(t, config(fs))
	end := insert(killed, []byte("cached")).End
	check(killed.writer.write(end))

	var image vfs.FS
	l := must(Open(config(fs)))
	check(l.Replay(origin, 0, func(*Record) error {
		image = fs.Crash(0, nil)
		return l.Flush(end)
	}))
	check(l.Close())
	if _, _, err := reopen(t, image, end); err != nil {
		t.Error(err)
	}
}

func TestDamageIsNotTheEnd(t *testing.T) {
	build := func(records int, closed bool) (vfs.FS, LSN) {
		fs := vfs.NewMem()
		l := create(t, config(fs))
		for range records {
			check(l.Flush(insert(l, filled(1, 100_000)).End))
		}
		image := vfs.FS(fs.Crash(0, nil))
		if closed {
			check(l.Close())
			image = fs
		}
		overwrite(image, origin+150_000, []byte{2})
		return image, l.InsertLSN()
	}
	const place = `file "/000000010000000000000001", block 12, offset 100360`

	fs, end := build(3, false)
	_, _, err := reopen(t, fs, end)
	wantError(t, err, pgerr.DataCorrupted, place)
	if _, found, err := reopen(t, fs, 0); err != nil || len(found) != 1 {
		t.Errorf("without proof it is a torn tail, but got %d records and %v", len(found), err)
	}

	fs, _ = build(3, true)
	_, _, err = reopen(t, fs, 0)
	wantError(t, err, pgerr.DataCorrupted, "The log was closed at")

	fs, _ = build(12, false)
	_, _, err = reopen(t, fs, 0)
	wantError(t, err, pgerr.DataCorrupted, "The log goes on in segment 000000010000000000000002")
	check(fs.Remove("000000010000000000000001"))
	_, _, err = reopen(t, fs, 0)
	wantError(t, err, pgerr.DataCorrupted, "the file is missing")
}

func TestAnotherDatabasesLog(t *testing.T) {
	cfg := config(vfs.NewMem())
	cfg.SystemID++
	l := create(t, cfg)
	end := insert(l, nil).End
	check(l.Close())
	_, _, err := reopen(t, cfg.FS, end)
	wantError(t, err, pgerr.DataCorrupted, "different database system")
}

// failing returns a file system on which operations of one kind fail with
// cause while the switch is on.
func failing(fs *vfs.Mem, kind vfs.OpKind, cause error) (vfs.FS, *atomic.Bool) {
	var on atomic.Bool
	return fs.Watch(func(op vfs.Op) error {
		if on.Load() && op.Kind == kind {
			return cause
		}
		return nil
	}), &on
}

func TestCleanOpenWritesNothing(t *testing.T) {
	fs := vfs.NewMem()
	l := create(t, config(fs))
	end := insert(l, nil).End
	check(l.Close())
	l, found, err := reopen(t, fs.Watch(func(op vfs.Op) error {
		if op.Kind != vfs.OpRead {
			t.Errorf("operation %s on %q", op.Kind, op.Path)
		}
		return nil
	}), end)
	if err != nil || len(found) != 1 || l.InsertLSN() != end || l.Close() != nil {
		t.Errorf("%d records up to %v: %v", len(found), l.InsertLSN(), err)
	}
}

func TestFullDiskLosesNothing(t *testing.T) {
	fs, full := failing(vfs.NewMem(), vfs.OpAllocate, syscall.ENOSPC)
	l := create(t, config(fs))
	insert(l, []byte("before"))
	full.Store(true)
	_, err := l.Insert(&Record{Main: filled(1, testSegment)}, nil)
	wantError(t, err, pgerr.DiskFull, "000000010000000000000002")
	insert(l, []byte("fits"))
	full.Store(false)
	insert(l, filled(2, testSegment))
	check(l.Close())
	_, found, err := reopen(t, fs, 0)
	if err != nil || !slices.EqualFunc(found, [][]byte{[]byte("before"), []byte("fits"), filled(2, testSegment)}, bytes.Equal) {
		t.Errorf("%d records: %v", len(found), err)
	}
}

func TestFailureIsFinal(t *testing.T) {
	for kind, text := range map[vfs.OpKind]string{vfs.OpWrite: "could not write", vfs.OpSync: "could not fsync"} {
		fs, broken := failing(vfs.NewMem(), kind, syscall.EIO)
		l := create(t, config(fs))
		check(l.Flush(insert(l, nil).End))
		broken.Store(true)
		end := insert(l, nil).End
		wantError(t, l.Flush(end), pgerr.IOError, text)
		broken.Store(false)
		wantError(t, l.Flush(end), pgerr.IOError, text)
		_, err := l.Insert(&Record{}, nil)
		wantError(t, err, pgerr.IOError, text)
		wantError(t, l.Close(), pgerr.IOError, text)
	}
}

func Example() {
	cfg := Config{FS: vfs.NewMem(), Dir: "pg_wal", SegmentSize: 1 << 20}
	log, _ := Create(cfg)
	redo := log.BeginCheckpoint()
	end, _ := log.Insert(&Record{Rmgr: 128, Main: []byte("hello")}, nil)
	_ = log.Close()

	log, _ = Open(cfg)
	_ = log.Replay(redo, end, func(r *Record) error {
		fmt.Printf("%v: %d bytes, %q\n", r.LSN, r.Length, r.Main)
		return nil
	})
	_ = log.Close()
	// Output: 0/100028: 31 bytes, "hello"
}
