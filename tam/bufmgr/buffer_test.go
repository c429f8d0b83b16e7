package bufmgr

import (
	"errors"
	"sync/atomic"
	"testing"

	"github.com/tamsim/tamsim/heap/page"
	"github.com/tamsim/tamsim/internal/base/counter"
	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/base/simd"
	"github.com/tamsim/tamsim/tam/vfs"
	"github.com/tamsim/tamsim/wal"
)

type fixture struct {
	*testing.T
	*Client
	fork *Fork
}

func newFixture(t *testing.T, frames int64, flush func(wal.LSN) error) fixture {
	f := fixture{T: t}
	pool, err := New(Config{FS: vfs.NewMem(), Bytes: frames * page.Size, Checksums: true, WAL: flusher(flush)})
	f.must(err)
	t.Cleanup(func() { f.must(pool.Close()) })
	f.Client = pool.NewClient(new(counter.Set), "auto", simd.Auto)
	f.fork, err = pool.OpenOrCreate(1, Main)
	f.must(err)
	f.must(f.fork.Reach(1999))
	return f
}

// flusher is a log that takes no records.
type flusher func(wal.LSN) error

func (f flusher) Flush(upTo wal.LSN) error { return f(upTo) }

func (flusher) Insert(*wal.Record, *counter.Set) (wal.LSN, error) { return 0, errors.ErrUnsupported }

func flushNothing(wal.LSN) error { return nil }

func (f fixture) must(err error) {
	if f.Helper(); err != nil {
		f.Fatal(err)
	}
}

// fill writes blocks first up to end as a load does, each with its number plus
// one as its LSN.
func (f fixture) fill(first, end uint32, ring *Ring) {
	for block := first; block < end; block++ {
		b, err := f.Pin(f.fork, block, ring)
		f.must(err)
		f.Lock(b)
		b.Page.Init()
		b.Page.SetLSN(uint64(block + 1))
		b.MarkDirty()
		f.Release(b)
		f.WriteBehind(f.fork, block)
	}
}

func TestWALGoesBeforeData(t *testing.T) {
	stuck := errors.New("the log cannot be flushed that far")
	f := newFixture(t, 16, func(lsn wal.LSN) error {
		if lsn > 2 {
			return stuck
		}
		return nil
	})
	f.fill(0, 2, nil)
	f.must(f.Sync())
	f.fill(2, 3, nil)
	for range 2 { // the page stays dirty
		if err := f.Sync(); !errors.Is(err, stuck) {
			t.Fatalf("Sync gave %v", err)
		}
	}
	var stored page.Page
	if f.must(f.fork.file.Read(2, stored[:])); !stored.IsNew() {
		t.Error("the page was written ahead of its WAL")
	}
}

func TestRingsSpareThePool(t *testing.T) {
	f := newFixture(t, 1024, flushNothing)
	f.fill(0, 2000, f.NewLoadRing(0))
	reader := f.NewReader(f.fork, 2000)
	for block := range uint32(2000) {
		b, err := reader.Pin(block)
		if f.must(err); b.Page.LSN() != uint64(block+1) {
			t.Fatalf("block %d holds the page of LSN %d", block, b.Page.LSN())
		}
		b.Unpin()
	}
	if reader.Wait(); len(f.frames) != 128+96 || f.Counters.PagesRead != 2000-128 {
		t.Errorf("%d frames used and %d pages read, want two rings' worth and all but the first ring", len(f.frames), f.Counters.PagesRead)
	}
}

func TestClockKeepsAPopularPage(t *testing.T) {
	f := newFixture(t, 16, flushNothing)
	for block := uint32(1); block < 200; block++ {
		f.fill(block, block+1, nil)
		f.fill(0, 1, nil)
	}
	if f.Counters.PagesRead != 0 {
		t.Errorf("the popular page was evicted %d times", f.Counters.PagesRead)
	}
}

func TestEveryFramePinned(t *testing.T) {
	f := newFixture(t, 16, flushNothing)
	for block := range uint32(16) {
		b, err := f.Pin(f.fork, block, nil)
		f.must(err)
		defer b.Unpin()
	}
	if _, err := f.Pin(f.fork, 16, nil); err == nil || pgerr.From(err).Code != pgerr.InsufficientResources {
		t.Errorf("got %v", err)
	}
}

func TestDropFreesFramesUnwritten(t *testing.T) {
	f := newFixture(t, 1024, flushNothing)
	f.fill(0, 50, nil)
	f.must(f.Drop(1))
	if f.must(f.Sync()); len(f.free) != 50 || f.Counters.PagesWritten != 0 {
		t.Errorf("%d frames freed and %d pages written, want 50 and 0", len(f.free), f.Counters.PagesWritten)
	}
}

// ringBehind is the frames in the ring of the design tuned.
const ringBehind = 512

func TestGoingBackForGapsDoesNotFillThePool(t *testing.T) {
	f := newFixture(t, 4096, flushNothing)
	f.WritesBehind = true
	ring := f.NewLoadRing(ringBehind * page.Size)
	f.fill(0, 300, ring)
	for block := uint32(300); block < 2000; block += 2 {
		f.fill(block, block+2, ring)
		f.fill(block-300, block-299, ring)
	}
	if len(f.frames) > ringBehind+strideBehind {
		t.Errorf("%d frames were used", len(f.frames))
	}
}

// Without write-behind, a page is written only when its frame is needed, and a
// load without a ring takes a new frame for each page.
func TestWriteBehindOnlyOnRequest(t *testing.T) {
	for _, c := range []struct {
		behind, ring    bool
		written, frames int
	}{
		{behind: false, ring: false, written: 0, frames: 2000},
		{behind: false, ring: true, written: 2000 - 512, frames: 512},
		{behind: true, ring: false, written: 30 * strideBehind, frames: 2000},
		{behind: true, ring: true, written: 30 * strideBehind, frames: ringBehind},
	} {
		f := newFixture(t, 4096, flushNothing)
		f.WritesBehind = c.behind
		var ring *Ring
		if c.ring {
			ring = f.NewLoadRing(ringBehind * page.Size)
		}
		f.fill(0, 2000, ring)
		if int(f.Counters.PagesWritten) != c.written || len(f.frames) != c.frames {
			t.Errorf("%+v: %d pages were written and %d frames used", c, f.Counters.PagesWritten, len(f.frames))
		}
	}
}

func TestTheStatementChoosesTheChecksumKernel(t *testing.T) {
	f, calls := newFixture(t, 16, flushNothing), 0
	f.kernel = func([]byte, uint32, simd.Level) uint16 {
		calls++
		return 7
	}
	f.fill(0, 20, nil) // which evicts 4 pages
	f.fill(0, 1, nil)  // one more, and reads one
	if calls != 6 {
		t.Errorf("the kernel summed %d pages, want 6", calls)
	}
}

func TestALoadThatGoesBackLosesNoChange(t *testing.T) {
	var stuck atomic.Bool
	errStuck := errors.New("the log cannot be flushed")
	f := newFixture(t, 4096, func(wal.LSN) error {
		if stuck.Load() {
			return errStuck
		}
		return nil
	})
	f.WritesBehind = true
	ring := f.NewLoadRing(ringBehind * page.Size)
	const changed = 5000
	goBack := func(block uint32) error {
		b, err := f.Pin(f.fork, block, ring)
		if err == nil {
			f.Lock(b)
			b.Page.SetLSN(changed)
			b.MarkDirty()
			f.Release(b)
		}
		return err
	}
	f.fill(0, 700, ring)
	for block := uint32(700); block < 2000; block++ {
		f.fill(block, block+1, ring)
		f.must(goBack(block - 700))
	}
	f.must(f.Sync())
	for block := range uint32(1300) {
		var stored page.Page
		if f.must(f.fork.file.Read(block, stored[:])); stored.LSN() != changed {
			t.Fatalf("block %d has LSN %d on disk", block, stored.LSN())
		}
	}

	// A ring whose every page is changed again and cannot be written must say so, and not turn for ever.
	stuck.Store(true)
	var err error
	for block := uint32(0); block < 1300 && err == nil; block++ {
		err = goBack(block)
	}
	if !errors.Is(err, errStuck) {
		t.Errorf("got %v", err)
	}
}
