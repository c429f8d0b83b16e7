package tam_test

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/tamsim/tamsim/slot"
	"github.com/tamsim/tamsim/tam"
)

func TestBatchesAndRunsEqualInserts(t *testing.T) {
	huge := make([]byte, 6<<20) // three fill a buffer
	rapid.Check(t, func(t *rapid.T) {
		second := rapid.SampledFrom([]slot.Type{slot.Int8, slot.Int8, slot.Text}).Draw(t, "type")
		rows := slot.Batch{Desc: slot.NewDesc(slot.Column{Type: slot.Int4}, slot.Column{Type: second})}
		for i, size := range rapid.SliceOfN(rapid.Int32Range(0, 30), 0, 12).Draw(t, "sizes") {
			v := slot.IntDatum(int64(size))
			if size%7 == 0 {
				v = slot.Datum{}
			} else if second == slot.Text {
				v = slot.BytesDatum(huge[:len(huge)>>(size%4*6)])
			}
			rows.Values, rows.Sizes = append(rows.Values, slot.IntDatum(int64(i)), v), append(rows.Sizes, size)
		}
		opts := tam.MultiOptions{MaxRows: rapid.IntRange(0, 9).Draw(t, "rows"), MaxBytes: rapid.IntRange(0, 99).Draw(t, "bytes")}
		opts.BatchHandoff = rapid.Bool().Draw(t, "handoff")

		var counters tam.Counters
		run := func(insert func(tam.MultiInsert) error) (log []string) {
			counters = tam.Counters{}
			st := &tam.Statement{Counters: &counters}
			opts.Buffer = tam.NewHeapBuffer(tam.BufferEnv{Desc: rows.Desc, Counters: st.Counters})
			// A tuple's first 18 bytes are not set until it is on a page.
			m := tam.NewTupleBatcher(st, opts, func(tuples []slot.Tuple, _ []slot.TID) error {
				log = append(log, "flush")
				for _, tuple := range tuples {
					log = append(log, fmt.Sprintf("%d %.30x", len(tuple), []byte(tuple[18:])))
				}
				return nil
			})
			return append(log, fmt.Sprint(insert(m), insert(m), m.End(), st.Counters))
		}
		got := run(func(m tam.MultiInsert) error { return m.(tam.BatchInserter).InsertBatch(&rows) })
		want := run(func(m tam.MultiInsert) (err error) {
			row := slot.New(rows.Desc, &counters)
			for i := 0; i < rows.Len() && err == nil; i++ {
				row.StoreVirtual(rows.Row(i))
				err = m.Insert(row, int(rows.Sizes[i]))
			}
			return err
		})
		if diff := cmp.Diff(want, got); diff != "" {
			t.Fatal(diff)
		}

		var tuples []slot.Tuple
		for i := range rows.Len() {
			tuples = append(tuples, slot.Form(new(slot.Arena), rows.Desc, rows.Row(i)))
		}
		got = run(func(m tam.MultiInsert) error {
			return m.(tam.BatchInserter).InsertBatch(&slot.Batch{Desc: rows.Desc, Shape: slot.AsTuples, Tuples: tuples, Sizes: rows.Sizes})
		})
		want = run(func(m tam.MultiInsert) (err error) {
			row := slot.New(rows.Desc, &counters)
			for i := 0; i < len(tuples) && err == nil; i++ {
				row.StoreHeap(tuples[i])
				err = m.Insert(row, int(rows.Sizes[i]))
			}
			return err
		})
		if diff := cmp.Diff(want, got); diff != "" {
			t.Fatal("as a run of tuples:", diff)
		}
	})
}
