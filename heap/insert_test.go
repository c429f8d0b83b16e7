package heap_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/sync/errgroup"

	"github.com/tamsim/tamsim/heap/page"
	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/slot"
	"github.com/tamsim/tamsim/tam"
	"github.com/tamsim/tamsim/tam/vfs"
	"github.com/tamsim/tamsim/wal"
)

func TestRowsComeBackAtTheirAddresses(t *testing.T) {
	for i, m := range append(methods, copyFreeze) {
		for _, frames := range []int64{16, 4096} {
			t.Run(fmt.Sprintf("%+v,%d", m, frames), func(t *testing.T) {
				w, rows := newWorld(t, vfs.NewMem(), frames), noteRows(seeded(i), 0, 2500, 500)
				tids, _ := w.load(notes, m, rows)
				for id, tid := range w.expect(notes, rows) {
					if tids[id] != tid {
						t.Fatalf("row %d was inserted at %v and found at %v", id, tids[id], tid)
					}
				}
			})
		}
	}
}

func TestUncommittedRowsAreInvisible(t *testing.T) {
	w, rows := newWorld(t, vfs.NewMem(), 64), noteRows(seeded(1), 0, 300, 100)
	w.load(notes, single, rows[:100])
	_, err := w.insert(w.statement(), notes, bulkCopy, rows[100:200])
	w.must(err)
	w.load(notes, single, rows[200:])
	w.expect(notes, slices.Concat(rows[:100], rows[200:]))
}

// The lengths are those of PostgreSQL 18's records for the same loads.
func TestRecordLengths(t *testing.T) {
	for _, c := range []struct {
		method method
		rows   int
		want   []int
	}{
		{single, 2, []int{63, 63}},
		{bulkCopy, 1130, []int{3666, 3666, 3666, 3666, 1586, 2393}},
		{copyFreeze, 452, []int{3666, 8256, 3666, 59}},
	} {
		w := newWorld(t, vfs.NewMem(), 64)
		var got []int
		w.log.after = func(rec *wal.Record) { got = append(got, rec.Length) }
		if w.load(narrow, c.method, narrowRows(c.rows)); !slices.Equal(got, c.want) {
			t.Errorf("%+v: got %v, want %v", c.method, got, c.want)
		}
	}
}

func TestShortRowsGoBackToEarlierPages(t *testing.T) {
	var rows [][]slot.Datum
	for id, length := range []int{2000, 2000, 2000, 1000, 2000, 2000, 2000, 2000, 500} {
		rows = append(rows, []slot.Datum{slot.IntDatum(int64(id)), slot.BytesDatum(make([]byte, length))})
	}
	for m, want := range map[method]slot.TID{single: {Block: 0, Offset: 5}, methods[3]: {Block: 2, Offset: 1}} {
		if tids, _ := newWorld(t, vfs.NewMem(), 64).load(notes, m, rows); tids[8] != want {
			t.Errorf("%+v: the short row is at %v, want %v", m, tids[8], want)
		}
	}
}

func TestUnusedPagesAreZeroAndCount(t *testing.T) {
	w := newWorld(t, vfs.NewMem(), 64)
	_, c := w.load(narrow, methods[3], narrowRows(5*226)) // grows by 1, 1, 2 and 4
	w.must(w.checkpoint())
	size, err := w.am.(tam.Sizer).Size(narrow)
	w.must(err)
	file := w.file(w.am.(tam.Locator).Path(narrow))
	if c.PagesExtended != 8 || size != 8*page.Size || len(file) != 8*page.Size {
		t.Fatalf("extended by %d pages, to %d bytes, %d on disk; want 8 pages", c.PagesExtended, size, len(file))
	}
	if slices.Max(file[5*page.Size:]) != 0 {
		t.Error("an unused page is not zero")
	}
}

func TestSingleInsertPaysForEachRow(t *testing.T) {
	type cost struct{ Pins, Locks, Records int64 }
	for m, want := range map[method]cost{single: {200, 200, 200}, methods[3]: {1, 200, 200}, bulkCopy: {1, 1, 1}} {
		_, c := newWorld(t, vfs.NewMem(), 64).load(narrow, m, narrowRows(200))
		if got := (cost{c.BufferPins, c.PageLocks, c.WALRecords}); got != want {
			t.Errorf("%+v: got %+v, want %+v", m, got, want)
		}
	}
}

func TestCountersDoNotDependOnTheWriter(t *testing.T) {
	rows := noteRows(seeded(1), 0, 6000, 400)
	for _, m := range []method{single, bulkCopy} {
		var first *tam.Counters
		for range 4 {
			_, c := newWorld(t, vfs.NewMem(), 96).load(notes, m, rows)
			if first == nil {
				first = c
			}
			if diff := cmp.Diff(first, c, cmp.AllowUnexported(tam.Counters{})); diff != "" || c.PagesWritten == 0 {
				t.Fatalf("%+v: %d pages written\n%s", m, c.PagesWritten, diff)
			}
		}
	}
}

func TestUnloggedTableWritesNoWAL(t *testing.T) {
	w, rows, rel := newWorld(t, vfs.NewMem(), 16), noteRows(seeded(1), 0, 200, 5000), notes
	rel.Unlogged = true
	for m, part := range map[method][][]slot.Datum{copyFreeze: rows[:100], single: rows[100:]} {
		if _, c := w.load(rel, m, part); c.WALRecords != 0 {
			t.Errorf("%+v wrote %d records", m, c.WALRecords)
		}
	}
	w.expect(rel, rows)
}

func TestRowTooBig(t *testing.T) {
	columns := slices.Repeat([]slot.Column{{Type: slot.Int8}}, 1100)
	w, rel := newWorld(t, vfs.NewMem(), 16), tam.Relation{File: narrow.File, Desc: slot.NewDesc(columns...)}
	for _, m := range methods {
		_, err := w.insert(w.statement(), rel, m, [][]slot.Datum{slices.Repeat([]slot.Datum{slot.IntDatum(1)}, 1100)})
		wantError(t, err, pgerr.ProgramLimitExceeded, "row is too big: size 8824, maximum size 8160")
	}
}

func TestTrace(t *testing.T) {
	w := newWorld(t, vfs.NewMem(), 16)
	var got strings.Builder
	st := w.statement()
	st.Trace = func(line string) { got.WriteString(line + "\n") }
	_, err := w.insert(st, narrow, single, narrowRows(2))
	w.must(err)
	const want = `page chosen: block 0 of narrow, because no page has room and the table grows by 1 page; it takes 1
record assembled: INSERT+INIT, 63 bytes
page chosen: block 0 of narrow, because it took the last row and has room; it takes 1
record assembled: INSERT, 63 bytes
`
	if got.String() != want {
		t.Errorf("got\n%swant\n%s", &got, want)
	}
}

func TestConcurrentSessionsAndCheckpoints(t *testing.T) {
	fs := vfs.NewMem()
	w, rows := newWorld(t, fs, 32), noteRows(seeded(1), 0, 3000, 2300)
	var sessions errgroup.Group
	for i, m := range methods {
		sessions.Go(func() error {
			for part := range slices.Chunk(rows[i*600:][:600], 100) {
				st := w.statement()
				if _, err := w.insert(st, notes, m, part); err != nil {
					return err
				}
				if err := w.commit(st); err != nil {
					return err
				}
			}
			return nil
		})
	}
	sessions.Go(func() (err error) {
		for i := 0; i < 8 && err == nil; i++ {
			if err = w.checkpoint(); err == nil {
				err = w.scan(notes, func(row *slot.Slot) error {
					_, err := row.Values()
					return err
				})
			}
		}
		return err
	})
	w.must(sessions.Wait())
	w.expect(notes, rows)
	w.recoverOn(fs.Crash(50, seeded(1))).expect(notes, rows)
}

func TestNoAllocationPerRow(t *testing.T) {
	w := newWorld(t, vfs.NewMem(), 4096)
	table, err := w.am.Open(w.statement(), narrow, tam.InsertOptions{})
	w.must(err)
	row := slot.New(narrow.Desc, nil)
	row.StoreVirtual(narrowRows(1)[0])
	if n := testing.AllocsPerRun(5000, func() { w.must(table.Insert(row)) }); n != 0 {
		t.Errorf("%v allocations a row", n)
	}
	w.must(table.Close())
}
