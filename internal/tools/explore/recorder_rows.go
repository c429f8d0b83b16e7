package explore

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tamsim/tamsim/internal/base/event"
	"github.com/tamsim/tamsim/internal/tools/inspect"
	"github.com/tamsim/tamsim/slot"
)

// heldRow is the row in the executor's slot.
type heldRow struct {
	number  int
	tuple   slot.Tuple
	virtual bool // the slot holds values, and the tuple was formed only for us
	desc    *slot.Desc
	kept    form // how the buffer keeps it, if it changed its form
}

// form is the shape that a row has.
type form string

const (
	asTuple  form = "a tuple"
	asValues form = "values"
)

// work is the counts that tell whether a buffer changed the form of a row.
type work struct{ formed, deformed int64 }

func (r *recorder) work() work {
	return work{r.counters.TuplesFormed, r.counters.ColumnsDeformed}
}

// shownBuffers is how many of a statement's buffers are drawn: those used last.
const shownBuffers = 6

func (r *recorder) insertBegan(e event.InsertBegan) {
	r.relations[e.File] = &relation{name: e.Table, desc: describe(e.Columns, e.Types)}
	r.tables[e.Table], r.table = e, e.Table
	r.count()
	c := caption{Go: "modify.Begin", Postgres: "ExecInitModifyTable", View: slotView}
	c.Says = fmt.Sprintf("The statement opens table %s, and will hand its rows to the %s access method one at a time.", e.Table, e.AM)
	if e.Buffer != "" {
		c.Says = fmt.Sprintf("The statement opens table %s, whose rows will wait in the %s buffer until the %s access method stores them together.", e.Table, e.Buffer, e.AM)
		r.changeBuffer(func(*rowBuffer) {})
	}
	r.add(tableOpens, e.Buffer, c)
}

// describe returns nil if it does not know a type, and rows are then plain bytes.
func describe(names, types []string) *slot.Desc {
	desc, err := inspect.ParseTypes(strings.Join(types, ","))
	if err != nil {
		return nil
	}
	columns := desc.Columns()
	for i := range columns {
		columns[i].Name = names[i]
	}
	return slot.NewDesc(columns...)
}

// changeBuffer changes the current table's buffer. A flush that was under way is
// over by then.
func (r *recorder) changeBuffer(change func(*rowBuffer)) {
	r.endFlushes()
	i := slices.IndexFunc(r.buffers, func(b rowBuffer) bool { return b.Table == r.table })
	if i < 0 {
		t := r.tables[r.table]
		r.buffers = r.buffers[max(len(r.buffers)+1-shownBuffers, 0):]
		r.buffers = append(r.buffers, rowBuffer{Table: t.Table, Kind: t.Buffer, MaxRows: t.MaxRows, MaxBytes: t.MaxBytes})
		i = len(r.buffers) - 1
	}
	change(&r.buffers[i])
}

func (r *recorder) endFlushes() {
	r.buffers = slices.Clone(r.buffers)
	for i := range r.buffers {
		if b := &r.buffers[i]; b.Cause != "" {
			b.Rows, b.Bytes, b.Cause = 0, 0, ""
		}
	}
}

// hold makes row the next row of the statement.
func (r *recorder) hold(row event.Row) {
	r.row++
	tuple, virtual := row.Peek()
	r.kept += len(tuple)
	r.held = &heldRow{r.row, tuple, virtual, r.relationOf(r.tables[r.table].File).desc, ""}
	r.count()
}

func (h *heldRow) arrival() string {
	if h.virtual {
		return "values"
	}
	return "a tuple of " + plural(len(h.tuple), "byte")
}

// handedOver is the moment of a row that goes singly. One that is buffered has
// its moment when it is in the buffer.
func (r *recorder) handedOver(e event.HandedOver) {
	r.table, r.handed = e.Table, r.work()
	buffered := r.tables[e.Table].Buffer != ""
	if buffered {
		r.waiting += e.Rows
	}
	switch {
	case e.Row == nil:
		r.row, r.held = r.row+e.Rows, nil
		r.changeBuffer(func(b *rowBuffer) { b.Rows += e.Rows })
		r.count()
		says := fmt.Sprintf("In one call, and in no slot, %s for %s go to the access method.", plural(e.Rows, "row"), e.Table)
		r.add(rowArrives, "batch", caption{says, "modify.handoff.handOver", "none; it passes one slot a call", slotView})
	case !buffered:
		r.hold(e.Row)
		says := fmt.Sprintf("Row %s arrives in a slot, as %s. There is no buffer, so it goes to %s at once.", commas(r.row), r.held.arrival(), e.Table)
		r.add(rowArrives, "", caption{says, "heap.table.Insert", "heap_insert", slotView})
	}
}

func (r *recorder) rowBuffered(e event.RowBuffered) {
	r.hold(e.Row)
	r.changeBuffer(func(b *rowBuffer) { b.Rows, b.Bytes = e.Waiting, e.Bytes })
	if r.routing != nil {
		r.rowRouted()
	}
	how := "copies it"
	switch now := r.work(); {
	case now.formed > r.handed.formed && r.held.virtual:
		how, r.held.kept = "forms a tuple of it", asTuple
	case now.deformed > r.handed.deformed && !r.held.virtual:
		how, r.held.kept = "takes it apart into values", asValues
	}
	says := fmt.Sprintf("Row %s arrives in a slot, as %s. The buffer %s, and no page of %s is touched for it yet.", commas(r.row), r.held.arrival(), how, r.table)
	r.add(rowArrives, "", caption{says, "tam.batcher.Insert", "table_modify_buffer_insert, or in COPY CopyMultiInsertInfoStore", slotView})
}

func (r *recorder) flush(e event.Flush) {
	cause := e.Why()
	if r.routing != nil && r.routing.flushingAll && e.Cause == event.OnRequest {
		cause = "all buffers go together"
	}
	r.changeBuffer(func(b *rowBuffer) { b.Rows, b.Cause = e.Rows, cause })
	r.waiting, r.handed = r.waiting-e.Rows, r.work()
	r.count()
	says := fmt.Sprintf("The buffer of %s is flushed with %s, because %s.", r.table, plural(e.Rows, "row"), cause)
	r.add(bufferFlushes, cause, caption{says, "tam.batcher.flush", "table_modify_buffer_flush, or in COPY CopyMultiInsertBufferFlush", slotView})
}

// noteForming gives a moment to the tuples that a flush has formed before it came
// to its first page, if the lesson counts them.
func (r *recorder) noteForming() {
	if r.latest(bufferFlushes) == nil || r.placeOf(formed) < 0 || r.work().formed == r.handed.formed {
		return
	}
	r.count()
	says := fmt.Sprintf("A page holds tuples, and the buffer holds values. So the flush forms %s, column by column.",
		plural(int(r.work().formed-r.handed.formed), "tuple"))
	r.add(rowsAreFormed, "", caption{says, "slot.Form", "heap_form_tuple", slotView})
}

func (r *recorder) toasted(e event.Toasted) {
	r.noteForming()
	r.count()
	says := fmt.Sprintf("The row is too long, so TOAST compresses its value of %s from %s to %s.", e.Column, commas(e.From), plural(e.To, "byte"))
	c := caption{says, "heap.toaster.compress", "toast_compress_datum", slotView}
	if e.Chunks > 0 {
		chunks := describe([]string{"chunk_id", "chunk_seq", "chunk_data"}, []string{"int4", "int4", "bytea"})
		r.relations[e.File] = &relation{name: "the TOAST table of " + e.Table, desc: chunks}
		r.toastFiles[e.File] = true
		says = fmt.Sprintf("The row is too long, so the %s of its value of %s are cut into %s. They become rows of a TOAST table, and the row keeps a pointer.",
			plural(e.From, "byte"), e.Column, plural(e.Chunks, "chunk"))
		c = caption{says, "heap.table.moveOutOfLine", "toast_save_datum", slotView}
	}
	r.add(valueIsToasted, c.Go, c)
}
