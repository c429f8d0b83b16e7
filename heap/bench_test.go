package heap_test

import (
	"fmt"
	"testing"

	"github.com/tamsim/tamsim/slot"
	"github.com/tamsim/tamsim/tam"
	"github.com/tamsim/tamsim/tam/vfs"
)

const benchRows = 1_000_000

// onDisk returns a world on real files, under TMPDIR.
func onDisk(b *testing.B) *world {
	b.Chdir(b.TempDir())
	return newWorld(b, vfs.OS, 16384)
}

// fill loads the same formed tuple over and over, and checkpoints.
func (w *world) fill(m method) {
	st := w.statement()
	w.must(w.am.Drop(narrow.File))
	w.must(w.am.Create(st, narrow))
	table, err := w.am.Open(st, narrow, m.InsertOptions)
	w.must(err)
	multi := tam.RowByRow(table, nil)
	if m.batched {
		buffer := tam.NewHeapBuffer(tam.BufferEnv{Desc: narrow.Desc, Counters: st.Counters})
		multi, err = tam.BeginMultiInsert(table, tam.MultiOptions{MaxRows: 1000, Buffer: buffer})
		w.must(err)
	}
	row := slot.New(narrow.Desc, nil)
	row.StoreHeap(slot.Form(new(slot.Arena), narrow.Desc, narrowRows(1)[0]))
	for range benchRows {
		w.must(multi.Insert(row, 0))
	}
	w.must(multi.End())
	w.must(table.Close())
	w.must(w.commit(st))
	w.must(w.checkpoint())
	w.must(w.log.Recycle(w.redo, 1<<30))
}

func perRow(b *testing.B) { b.ReportMetric(float64(b.Elapsed())/float64(b.N*benchRows), "ns/row") }

func BenchmarkInsert(b *testing.B) {
	for _, m := range methods[:4] {
		b.Run(fmt.Sprintf("multi=%t,bulk=%t", m.batched, m.Bulk), func(b *testing.B) {
			w := onDisk(b)
			for b.Loop() {
				w.fill(m)
			}
			perRow(b)
		})
	}
}

func BenchmarkScan(b *testing.B) {
	w := onDisk(b)
	w.fill(bulkCopy)
	for b.Loop() {
		w.must(w.scan(narrow, func(*slot.Slot) error { return nil }))
	}
	perRow(b)
}
