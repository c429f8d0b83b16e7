package tam_test

import (
	"fmt"
	"log"
	"testing"

	"github.com/tamsim/tamsim/slot"
	"github.com/tamsim/tamsim/tam"
	"github.com/tamsim/tamsim/tam/tamtest"
)

// An AM gives the batcher a function that writes a batch and sets its TIDs.
// The batcher does the rest of multi-insert.
func ExampleNewBatcher() {
	desc := slot.NewDesc(slot.Column{Name: "a", Type: slot.Int4})
	st := &tam.Statement{Counters: new(tam.Counters)}

	var block uint32
	write := func(rows []*slot.Slot) error {
		fmt.Println("write of", len(rows))
		for i, row := range rows {
			row.SetTID(slot.TID{Block: block, Offset: uint16(i + 1)})
		}
		block++
		return nil
	}
	m := tam.NewBatcher(st, tam.MultiOptions{
		MaxRows: 2,
		Buffer:  tam.NewHeapBuffer(tam.BufferEnv{Desc: desc, Counters: st.Counters}),
		OnFlush: func(ordinal int64, row *slot.Slot) error {
			fmt.Println("row", ordinal, "is at", row.TID())
			return nil
		},
	}, write)

	row := slot.New(desc, st.Counters)
	for a := range int64(3) {
		row.StoreVirtual([]slot.Datum{slot.IntDatum(a)})
		if err := m.Insert(row, row.Size()); err != nil {
			log.Fatal(err)
		}
	}
	if err := m.End(); err != nil {
		log.Fatal(err)
	}
	// Output:
	// write of 2
	// row 0 is at (0,1)
	// row 1 is at (0,2)
	// write of 1
	// row 2 is at (1,1)
}

var buffers = map[string]tam.NewBuffer{
	"virtual": tam.NewVirtualBuffer, "tuplestore": tam.NewTuplestoreBuffer, "heap": tam.NewHeapBuffer,
}

func TestBuffersConform(t *testing.T) {
	for name, newBuffer := range buffers {
		if err := tamtest.TestBuffer(newBuffer); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestABatchEndsWithTheRowThatReachesALimit(t *testing.T) {
	desc := slot.NewDesc(slot.Column{Name: "a", Type: slot.Text})
	for _, c := range []struct {
		opts      tam.MultiOptions
		valueSize int
		want      string
	}{
		{tam.MultiOptions{}, 1, "[10], 0 on rows, 0 on bytes, 0 on memory"},
		{tam.MultiOptions{MaxRows: 4, MaxBytes: 400}, 1, "[4 4 2], 2 on rows, 0 on bytes, 0 on memory"},
		{tam.MultiOptions{MaxRows: 4, MaxBytes: 201}, 1, "[3 3 3 1], 0 on rows, 3 on bytes, 0 on memory"},
		{tam.MultiOptions{}, 2 << 20, "[8 2], 0 on rows, 0 on bytes, 1 on memory"},
	} {
		n := new(tam.Counters)
		c.opts.Buffer = tam.NewHeapBuffer(tam.BufferEnv{Desc: desc, Counters: n})
		var batches []int
		m := tam.NewBatcher(&tam.Statement{Counters: n}, c.opts, func(rows []*slot.Slot) error {
			batches = append(batches, len(rows))
			return nil
		})
		row := slot.New(desc, n)
		row.StoreVirtual([]slot.Datum{slot.BytesDatum(make([]byte, c.valueSize))})
		for range 10 {
			if err := m.Insert(row, 100); err != nil {
				t.Fatal(err)
			}
		}
		err := m.End()
		got := fmt.Sprintf("%v, %d on rows, %d on bytes, %d on memory", batches, n.FlushesOnRows, n.FlushesOnBytes, n.FlushesOnMemory)
		if got != c.want || err != nil {
			t.Errorf("got %s and %v, want %s", got, err, c.want)
		}
	}
}
