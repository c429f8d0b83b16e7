package kv_test

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/storage/kv"
	"github.com/tamsim/tamsim/tam"
	"github.com/tamsim/tamsim/tam/vfs"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, fs vfs.FS, dir string) *kv.DB {
	db := kv.New(fs, dir, func(err error) { t.Errorf("fail(%v)", err) })
	t.Cleanup(func() { must(t, db.Close()) })
	return db
}

func contents(t *testing.T, s tam.Store, from, to []byte) string {
	t.Helper()
	var all []string
	for e, err := range s.Scan(from, to) {
		must(t, err)
		all = append(all, fmt.Sprintf("%s=%s", e.Key, e.Value))
	}
	return strings.Join(all, " ")
}

// entries returns n entries of noise, with keys counting from first.
func entries(first, n, size int) []tam.Entry {
	noise := rand.NewChaCha8([32]byte{})
	batch := make([]tam.Entry, n)
	for i := range batch {
		batch[i] = tam.Entry{Key: binary.BigEndian.AppendUint32(nil, uint32(first+i)), Value: make([]byte, size)}
		_, _ = noise.Read(batch[i].Value)
	}
	return batch
}

func load(s tam.Store, batch []tam.Entry) error {
	l, err := s.Load()
	if err != nil {
		return err
	}
	defer l.Abort()
	for _, e := range batch {
		if err := l.Add(e.Key, e.Value); err != nil {
			return err
		}
	}
	return l.Finish()
}

func TestStoresAreSeparateOrderedMaps(t *testing.T) {
	db := open(t, vfs.NewMem(), "kv")
	s, next := db.Store(255), db.Store(256)
	entry := func(k, v string) tam.Entry { return tam.Entry{Key: []byte(k), Value: []byte(v)} }
	must(t, next.Set(nil, []byte("neighbour")))
	must(t, s.Write([]tam.Entry{entry("c", "old"), entry("a", "1")}))
	must(t, load(s, []tam.Entry{entry("b", "2"), entry("c", "3")}))
	must(t, load(s, nil))
	if load(s, []tam.Entry{entry("z", ""), entry("y", "")}) == nil {
		t.Error("a load out of order succeeded")
	}

	last, err := s.Last()
	must(t, err)
	value, _, err := s.Get([]byte("c"))
	must(t, err)
	got := []string{contents(t, s, nil, nil), contents(t, s, []byte("b"), []byte("c")), string(last), string(value)}
	must(t, s.Drop())
	got = append(got, contents(t, s, nil, nil), contents(t, next, nil, nil))
	if want := []string{"a=1 b=2 c=3", "b=2", "c", "3", "", "=neighbour"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestOnlyAWriteCreatesTheDatabase(t *testing.T) {
	fs := vfs.NewMem()
	db := open(t, fs, "kv")
	_, found, err := db.Store(1).Get([]byte("a"))
	must(t, errors.Join(err, db.Store(1).Drop(), db.Sync(), db.Close()))
	if names, _ := fs.List("/"); found || len(names) > 0 {
		t.Errorf("found = %v, files = %q", found, names)
	}
}

func TestSyncIsFreeWhenNothingIsNew(t *testing.T) {
	var ops atomic.Int64
	db := open(t, vfs.NewMem().Watch(func(op vfs.Op) error {
		if strings.HasSuffix(op.Path, ".log") {
			ops.Add(1)
		}
		return nil
	}), "kv")
	must(t, errors.Join(db.Store(1).Set([]byte("a"), nil), db.Sync()))
	before := ops.Load()
	must(t, db.Sync())
	if n := ops.Load() - before; n != 0 {
		t.Errorf("a second Sync did %d operations on the log", n)
	}
}

func tableBytes(t *testing.T, dir string) (total int64) {
	names, err := filepath.Glob(filepath.Join(dir, "*.sst"))
	must(t, err)
	for _, name := range names {
		info, err := os.Stat(name)
		must(t, err)
		total += info.Size()
	}
	return total
}

func TestDropGivesTheSpaceBack(t *testing.T) {
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "load-7.sst"), make([]byte, 1<<20), 0o600)) // a crash's leftover
	db := open(t, vfs.OS, dir)
	for file := range tam.FileNumber(3) {
		must(t, db.Store(file).Set([]byte("small"), nil))
	}
	s := db.Store(1)
	must(t, errors.Join(s.Write(entries(0, 1000, 1000)), load(s, entries(1000, 1000, 1000))))
	if size, err := s.Size(); err != nil || size < 2e6 || size > 2.2e6 {
		t.Errorf("Size() = %d, %v for 2 MB of noise", size, err)
	}
	must(t, errors.Join(s.Drop(), db.Close()))
	if n := tableBytes(t, dir); n == 0 || n > 10_000 {
		t.Errorf("the two small stores are left with %d bytes of sstables", n)
	}
}

func TestDamageIsAnErrorThatNamesTheFile(t *testing.T) {
	dir := t.TempDir()
	db := open(t, vfs.OS, dir)
	must(t, errors.Join(load(db.Store(1), entries(0, 100, 1000)), db.Close()))
	names, err := filepath.Glob(filepath.Join(dir, "*.sst"))
	must(t, err)
	data, err := os.ReadFile(names[0])
	must(t, err)
	data[50_000]++
	must(t, os.WriteFile(names[0], data, 0o600))

	for _, err = range open(t, vfs.OS, dir).Store(1).Scan(nil, nil) {
	}
	if err == nil || pgerr.From(err).Code != pgerr.DataCorrupted || !strings.Contains(err.Error(), filepath.Base(names[0])) {
		t.Errorf("scan ended with %v", err)
	}
}

// workload passes through opening, recovery, log rotation, flushes, ingestion
// and excision. It returns how many of store 1's keys were acknowledged.
func workload(fs vfs.FS, fail func(error)) (durable int, err error) {
	const n = 30
	for range 2 {
		db := kv.New(fs, "kv", fail)
		s, other := db.Store(1), db.Store(2)
		for _, write := range []func([]tam.Entry) error{
			func(b []tam.Entry) error { return load(s, b) },
			func(b []tam.Entry) error { return errors.Join(other.Write(b), other.Drop(), s.Write(b)) },
			s.Write,
		} {
			if err = errors.Join(write(entries(durable, n, 3000)), db.Sync()); err != nil {
				break
			}
			durable += n
		}
		if err = errors.Join(err, db.Close()); err != nil {
			break
		}
	}
	return durable, err
}

func count(t *testing.T, s tam.Store) (n int) {
	for _, err := range s.Scan(nil, nil) {
		must(t, err)
		n++
	}
	return n
}

func TestAFaultAtAnyOperationLosesNothing(t *testing.T) {
	faults := map[string]func(op vfs.Op, n, at int64) bool{
		"once":      func(_ vfs.Op, n, at int64) bool { return n == at },
		"full disk": func(op vfs.Op, n, at int64) bool { return n >= at && op.Kind != vfs.OpRead },
		"dead disk": func(_ vfs.Op, n, at int64) bool { return n >= at },
	}
	stride := int64(7)
	if testing.Short() {
		stride = 31
	} else if os.Getenv("TAMSIM_LONG") != "" {
		stride = 1
	}
	for name, strikes := range faults {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			for at := int64(1); ; at += stride {
				var ops atomic.Int64
				var failed atomic.Bool
				mem := vfs.NewMem()
				durable, err := workload(mem.Watch(func(op vfs.Op) error {
					if strikes(op, ops.Add(1), at) {
						return syscall.ENOSPC
					}
					return nil
				}), func(error) { failed.Store(true) })
				if failed.Load() && !errors.Is(err, syscall.ENOSPC) {
					t.Fatalf("operation %d: fail was called, but the workload got %v", at, err)
				}
				db := open(t, mem.Crash(0, nil), "kv")
				if n := count(t, db.Store(1)); n < durable {
					t.Fatalf("operation %d: %d keys are left of %d acknowledged", at, n, durable)
				}
				must(t, db.Close())
				if ops.Load() < at {
					return
				}
			}
		})
	}
}

// fullFor leaves no room for the sstables that one of Pebble's functions creates.
func fullFor(mem *vfs.Mem, function string) vfs.FS {
	var doomed sync.Map
	return mem.Watch(func(op vfs.Op) error {
		if op.Kind == vfs.OpCreate && strings.HasSuffix(op.Path, ".sst") && strings.Contains(string(debug.Stack()), function) {
			doomed.Store(op.Path, true)
		} else if _, full := doomed.Load(op.Path); full {
			return syscall.ENOSPC
		}
		return nil
	})
}

func TestAFailureInTheBackgroundStopsWritesButNotReads(t *testing.T) {
	for _, category := range []string{"(*DB).flush(", "(*DB).compact("} {
		var failures atomic.Int64
		mem := vfs.NewMem()
		db := kv.New(fullFor(mem, category), "kv", func(error) { failures.Add(1) })
		s, written := db.Store(1), 0
		var err error
		for err == nil && written < 100_000 {
			// Each batch rewrites the first key, so that sstables overlap.
			if err = errors.Join(s.Write(append(entries(written, 100, 1000), entries(0, 1, 1)...)), db.Sync()); err == nil {
				written += 100
			}
		}
		if err == nil || pgerr.From(err).Code != pgerr.DiskFull {
			t.Fatalf("%s: writing ended with %v", category, err)
		}
		before := count(t, s)
		if s.Set(nil, nil) == nil || db.Sync() == nil || db.Close() == nil || failures.Load() != 1 {
			t.Errorf("%s: after %d calls of fail, something succeeded", category, failures.Load())
		}
		if after := count(t, open(t, mem, "kv").Store(1)); min(before, after) < written {
			t.Errorf("%s: of %d keys, read %d, and %d after reopening", category, written, before, after)
		}
	}
}
