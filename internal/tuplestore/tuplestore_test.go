package tuplestore_test

import (
	"errors"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/tamsim/tamsim/internal/base/counter"
	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/tuplestore"
	"github.com/tamsim/tamsim/slot"
)

var storedRow = slot.NewDesc(slot.Column{Name: "n", Type: slot.Int4}, slot.Column{Name: "s", Type: slot.Text})

func storedText(n int) string { return strings.Repeat("x", n*n%700) }

func putRows(store *tuplestore.Store, rows int) error {
	s := slot.New(storedRow, nil)
	for n := range rows {
		s.StoreVirtual([]slot.Datum{slot.IntDatum(int64(n)), slot.BytesDatum([]byte(storedText(n)))})
		if err := store.Put(s); err != nil {
			return err
		}
	}
	return nil
}

// checkRows reads the store in batches, and looks at each batch only once all
// of it has been read.
func checkRows(t *testing.T, store *tuplestore.Store, rows, workMem int) {
	for n := 0; n < rows; store.Release() {
		var batch []*slot.Slot
		for range min(50, rows-n) {
			s := slot.New(storedRow, nil)
			if ok, err := store.Next(s); !ok || err != nil {
				t.Fatalf("row %d of %d: %v, %v", n+len(batch), rows, ok, err)
			}
			batch = append(batch, s)
		}
		if store.Held() > workMem {
			t.Fatalf("holds %d bytes", store.Held())
		}
		for _, s := range batch {
			if v, err := s.Values(); err != nil || v[0].Int() != int64(n) || string(v[1].Bytes()) != storedText(n) {
				t.Fatalf("row %d is %v, %v", n, v, err)
			}
			n++
		}
	}
	if ok, err := store.Next(slot.New(storedRow, nil)); ok || err != nil {
		t.Fatalf("after the last row: %v, %v", ok, err)
	}
}

func TestTuplestoreSpillsPastWorkMem(t *testing.T) {
	const workMem = 64 << 10
	var counters counter.Set
	files := 0
	store := &tuplestore.Store{Counters: &counters, WorkMem: workMem, CreateTemp: func() (slot.SpillFile, error) {
		files++
		return os.CreateTemp(t.TempDir(), "spill")
	}}
	for _, rows := range []int{0, 100, 3000, 10, 500} {
		counters.BytesSpilled = 0
		if err := putRows(store, rows); err != nil {
			t.Fatal(err)
		}
		if spilled := counters.BytesSpilled > 0; spilled != (rows >= 500) {
			t.Errorf("%d rows spilled %d bytes", rows, counters.BytesSpilled)
		}
		checkRows(t, store, rows, workMem)
		store.Clear()
	}
	if err := store.Close(); err != nil || files != 1 {
		t.Errorf("closed %d files: %v", files, err)
	}
}

type fullDisk struct{ slot.SpillFile }

func (fullDisk) WriteAt([]byte, int64) (int, error) { return 0, syscall.ENOSPC }

func TestTuplestoreReportsAFullDisk(t *testing.T) {
	store := &tuplestore.Store{Counters: new(counter.Set), CreateTemp: func() (slot.SpillFile, error) { return fullDisk{}, nil }}
	for _, rows := range []int{3, 3000} { // found on reading, and on writing
		err := putRows(store, rows)
		if err == nil {
			_, err = store.Next(slot.New(storedRow, nil))
		}
		if !errors.Is(err, syscall.ENOSPC) || pgerr.From(err).Code != pgerr.DiskFull {
			t.Errorf("%d rows: got %v", rows, err)
		}
		store.Clear()
	}
}
