package wal

import (
	"bytes"
	"math/rand/v2"
	"reflect"
	"slices"
	"strconv"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tamsim/tamsim/internal/base/counter"
	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/tam/vfs"
)

// randomRecord returns a record that a reader gives back unchanged.
func randomRecord(rng *rand.Rand) *Record {
	r := &Record{Rmgr: testRmgr, Info: uint8(rng.IntN(16)) << 4, XID: XID(rng.Uint32())}
	if n := rng.IntN(1 << rng.IntN(15)); n > 0 {
		r.Main = randomBytes(rng, n)
	}
	for id := range uint8(rng.IntN(4)) {
		b := BlockRef{
			File: FileNumber(1 + rng.IntN(2)), Fork: Fork(rng.IntN(3)), Block: rng.Uint32(),
			ID: id, Tablespace: defaultTablespace, Database: defaultDatabase,
		}
		switch rng.IntN(8) {
		case 0:
			b.Page, b.ImageLength = dataPage(0), pageSize
		case 1:
			b.Page, b.ImageLength, b.Standard = dataPage(0), 292, true
		case 2: // a bare reference
		default:
			b.Data, b.WillInit = randomBytes(rng, 1+rng.IntN(500)), rng.IntN(2) == 0
		}
		r.Blocks = append(r.Blocks, b)
	}
	return r
}

// fill inserts records that cross pages and segments, and one that is larger
// than the ring.
func fill(l *Log) (records []*Record) {
	rng := rand.New(rand.NewPCG(1, 1))
	for i := range 1500 {
		r := randomRecord(rng)
		if i == 700 {
			r.Main = randomBytes(rng, ringSize+testSegment/2)
		}
		must(l.Insert(r, nil))
		if rng.IntN(100) == 0 {
			check(l.Flush(r.End))
		}
		records = append(records, r)
	}
	check(l.Close())
	return records
}

func TestRoundTrip(t *testing.T) {
	cfg := config(vfs.NewMem())
	want := fill(create(t, cfg))
	check(readAll(Config{FS: cfg.FS, Dir: cfg.Dir}, func(got *Record) {
		if len(got.Blocks) == 0 {
			got.Blocks = nil
		}
		if !reflect.DeepEqual(got, want[0]) {
			t.Fatal(cmp.Diff(want[0], got))
		}
		want = want[1:]
	}))
	if len(want) > 0 {
		t.Errorf("%d records are missing", len(want))
	}
}

// The log is closed and reopened with its end at each place around a page's
// and a segment's end, so the next record's header splits in every way.
func TestEveryBoundary(t *testing.T) {
	for _, boundary := range []LSN{origin + pageSize, origin + testSegment} {
		for end := boundary - 32; end <= boundary; end += 8 {
			fs := vfs.NewMem()
			l := create(t, config(fs))
			for l.InsertLSN()+400 < end {
				insert(l, filled(1, 200))
			}
			for l.InsertLSN()+64 < end {
				insert(l, filled(1, 6))
			}
			if got := insert(l, filled(2, int(end-l.InsertLSN())-26)).End; got != end {
				t.Fatalf("the log ends at %v, not %v", got, end)
			}
			check(l.Close())
			l, before, err := reopen(t, fs, end)
			check(err)
			insert(l, []byte("last"))
			check(l.Close())
			_, after, err := reopen(t, fs, end)
			if err != nil || !slices.EqualFunc(after, append(before, []byte("last")), bytes.Equal) {
				t.Errorf("end %v: %d records, then %d: %v", end, len(before), len(after), err)
			}
		}
	}
}

func TestWhenAnImageIsLogged(t *testing.T) {
	const withData, withImage = 24 + 20 + 4, 24 + 25 + 292
	for name, test := range map[string]struct {
		block  BlockRef
		off    bool
		length int
	}{
		"first change":       {BlockRef{Page: dataPage(origin)}, false, withImage},
		"second change":      {BlockRef{Page: dataPage(origin + 8)}, false, withData},
		"beyond 4 GB":        {BlockRef{Page: dataPage(1 << 32)}, false, withData},
		"no page":            {BlockRef{}, false, withData},
		"new page":           {BlockRef{Page: dataPage(0), WillInit: true}, false, withData},
		"images off":         {BlockRef{Page: dataPage(0)}, true, withData},
		"images off, forced": {BlockRef{Page: dataPage(origin + 8), ForceImage: true}, true, withImage},
	} {
		cfg := config(vfs.NewMem())
		cfg.NoFullPageWrites = test.off
		test.block.Standard, test.block.Data = true, []byte("data")
		var c counter.Set
		must(create(t, cfg).Insert(&Record{Blocks: []BlockRef{test.block}}, &c))
		if c.WALRecords != 1 || c.WALBytes != int64(test.length) || (c.WALImages == 1) != (test.length == withImage) {
			t.Errorf("%s: %d bytes and %d images, want %d bytes", name, c.WALBytes, c.WALImages, test.length)
		}
	}
}

func TestCheckpointRenewsImages(t *testing.T) {
	l := create(t, config(vfs.NewMem()))
	r := &Record{Blocks: []BlockRef{{Page: dataPage(insert(l, nil).End)}}}
	var before, after counter.Set
	must(l.Insert(r, &before))
	if redo := l.BeginCheckpoint(); redo != r.End {
		t.Errorf("redo pointer %v, want %v", redo, r.End)
	}
	must(l.Insert(r, &after))
	if before.WALImages != 0 || after.WALImages != 1 {
		t.Errorf("%d images before and %d after", before.WALImages, after.WALImages)
	}
}

func TestRefusals(t *testing.T) {
	l := create(t, config(vfs.NewMem()))
	try := func(blocks ...BlockRef) error {
		_, err := l.Insert(&Record{Blocks: blocks}, nil)
		return err
	}
	wantError(t, try(make([]BlockRef, 34)...), pgerr.ProgramLimitExceeded, "34 block references")
	wantError(t, try(BlockRef{Data: make([]byte, 65536)}), pgerr.ProgramLimitExceeded, "65536 bytes")
	wantError(t, try(BlockRef{ForceImage: true}), pgerr.InternalError, "page of 0 bytes")
	check(l.Close())
	wantError(t, try(), pgerr.ObjectNotInPrerequisiteState, "closed")
	l = must(Open(config(vfs.NewMem())))
	wantError(t, try(), pgerr.ObjectNotInPrerequisiteState, "during recovery")
	_, err := Create(Config{SegmentSize: 3 << 20})
	wantError(t, err, pgerr.InvalidParameterValue, "power of two")
}

func TestRecycle(t *testing.T) {
	cfg := config(vfs.NewMem())
	l := create(t, cfg)
	var last *Record
	for l.InsertLSN() < 5*testSegment {
		last = insert(l, filled(1, 50_000))
	}
	check(l.Flush(last.End))
	check(l.Recycle(last.End, 2*testSegment))
	if got := must(l.dir.segments()); !slices.Equal(got, []LSN{5 << 20, 6 << 20, 7 << 20}) {
		t.Errorf("segments %v, want the one in use and two spares", got)
	}
	want := 0
	for ; l.InsertLSN() < 6*testSegment; want++ {
		last = insert(l, filled(2, 50_000))
	}
	check(l.Flush(last.End))
	got := 0
	check(readAll(cfg, func(*Record) { got++ }))
	if got != want {
		t.Errorf("read %d records, want the %d new ones and none of the old", got, want)
	}
}

func TestConcurrentCommits(t *testing.T) {
	const sessions, commits = 8, 100
	fs := vfs.NewMem()
	l := create(t, config(fs))
	var group sync.WaitGroup
	for session := range byte(sessions) {
		group.Go(func() {
			for i := range byte(commits) {
				insert(l, filled(0, 5000))
				check(l.Flush(insert(l, []byte{session, i}).End))
			}
		})
	}
	group.Wait()
	_, mains, err := reopen(t, fs.Crash(0, nil), 0)
	check(err)
	var next [sessions]byte
	for _, main := range mains {
		if len(main) == 2 && main[1] == next[main[0]] {
			next[main[0]]++
		}
	}
	if !bytes.Equal(next[:], filled(commits, sessions)) {
		t.Errorf("commits found in order: %v", next)
	}
}

func rowRecord(size int) *Record {
	return &Record{Main: make([]byte, 3), Blocks: []BlockRef{{Data: make([]byte, size), Page: dataPage(1 << 60)}}}
}

func TestInsertDoesNotAllocate(t *testing.T) {
	l, r := create(t, config(vfs.NewMem())), rowRecord(14)
	if n := testing.AllocsPerRun(1000, func() { must(l.Insert(r, nil)) }); n != 0 {
		t.Errorf("%v allocations a record", n)
	}
}

func BenchmarkInsert(b *testing.B) {
	for _, size := range []int{14, 3616, 8000} {
		b.Run(strconv.Itoa(size), func(b *testing.B) {
			l, r := create(b, Config{FS: vfs.OS, Dir: b.TempDir()}), rowRecord(size)
			recycled := l.InsertLSN()
			for b.Loop() {
				if end := must(l.Insert(r, nil)); end > recycled+4*defaultSegmentSize {
					check(l.Recycle(end, 1<<30))
					recycled = end
				}
			}
			b.SetBytes(int64(r.Length))
		})
	}
}
