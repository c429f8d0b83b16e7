package explore

import (
	"slices"

	"github.com/tamsim/tamsim/internal/base/event"
	"github.com/tamsim/tamsim/slot"
)

// heldRow is the row in the executor's slot.
type heldRow struct {
	tuple    slot.Tuple
	virtual  bool // the slot holds values, and the tuple was formed only for us
	desc     *slot.Desc
	reshaped bool // the buffer keeps it in the other form
}

// routing is the state of an insert into a partitioned table.
type routing struct {
	event.RoutingBegan
	flushingAll bool
}

// shownBuffers is how many of a statement's buffers are drawn: those used last.
const shownBuffers = 6

func (r *recorder) insertBegan(e event.InsertBegan) {
	r.relations[e.File] = &relation{name: e.Table, desc: describe(e.Columns, e.Types)}
	r.tables[e.Table], r.table = e, e.Table
	r.count()
	if e.Buffer == "" {
		r.tell("open: single", e.Table, e.AM)
		return
	}
	r.changeBuffer(func(*rowBuffer) {})
	r.tell("open: buffered", e.Table, e.Buffer, e.AM)
}

// describe returns nil if it does not know a type, and rows are then plain bytes.
func describe(names, types []string) *slot.Desc {
	columns := make([]slot.Column, len(names))
	for i := range columns {
		columns[i].Name = names[i]
		if err := columns[i].Type.UnmarshalText([]byte(types[i])); err != nil {
			return nil
		}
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

// advance counts rows that have arrived. A trigger's rows are not among those of
// its statement's table, and a partition's are.
func (r *recorder) advance(rows int) {
	target := r.table
	if r.routing != nil {
		target = r.routing.Table
	}
	r.rows[target] += rows
	r.row, r.number = r.row+rows, r.rows[target]
	r.count()
}

// hold puts the next row in the slot, and returns what it arrives as.
func (r *recorder) hold(row event.Row) string {
	r.advance(1)
	tuple, virtual := row.Peek()
	r.kept += len(tuple)
	r.held = &heldRow{tuple, virtual, r.relationOf(r.tables[r.table].File).desc, false}
	if virtual {
		return "values"
	}
	return "a tuple of " + plural(len(tuple), "byte")
}

// handedOver is the moment of a row that goes singly. One that is buffered has
// its moment when it is in the buffer.
func (r *recorder) handedOver(e event.HandedOver) {
	r.table, r.handed = e.Table, *r.counters
	buffered := r.tables[e.Table].Buffer != ""
	if buffered {
		r.waiting += e.Rows
	}
	switch {
	case e.Row == nil:
		r.advance(e.Rows)
		r.held = nil
		r.changeBuffer(func(b *rowBuffer) { b.Rows += e.Rows })
		r.tell("row: batch", plural(e.Rows, "row"), e.Table)
	case !buffered:
		arrival := r.hold(e.Row)
		r.tell("row: single", commas(r.number), arrival, e.Table)
	}
}

func (r *recorder) rowBuffered(e event.RowBuffered) {
	arrival := r.hold(e.Row)
	r.changeBuffer(func(b *rowBuffer) { b.Rows, b.Bytes = e.Waiting, e.Bytes })
	if r.routing != nil {
		r.rowRouted()
	}
	how := "copies it"
	switch {
	case r.counters.TuplesFormed > r.handed.TuplesFormed && r.held.virtual:
		how, r.held.reshaped = "forms a tuple of it", true
	case r.counters.ColumnsDeformed > r.handed.ColumnsDeformed && !r.held.virtual:
		how, r.held.reshaped = "takes it apart into values", true
	}
	r.tell("row: buffered", commas(r.number), arrival, how, r.table)
}

// rowRouted counts a buffered row toward the limit that all partitions share, if
// they share one.
func (r *recorder) rowRouted() {
	total := rowBuffer{Table: "all together", MaxRows: r.routing.MaxRows, Rows: 1}
	if r.total != nil && !r.routing.flushingAll {
		total.Rows += r.total.Rows
	}
	if r.routing.Shared {
		r.total = &total
	}
	r.routing.flushingAll = false
}

func (r *recorder) targetRead(e event.TargetRead) {
	r.endFlushes()
	r.count()
	switch {
	case r.waiting == 0:
		r.tell("read: nothing waits", e.Table)
	case e.Flushes:
		r.tell("read: flushes", e.Table, plural(r.waiting, "row"))
	default:
		r.tell("read: misses", e.Table, plural(r.waiting, "row"))
	}
}

func (r *recorder) flushAll(e event.FlushAll) {
	r.routing.flushingAll = true
	if e.Cause == event.OnEnd {
		return // each flush says so itself
	}
	if r.total != nil {
		r.total = new(*r.total)
		r.total.Cause = e.Why()
	}
	r.tell("flush all: shared", e.Why())
}

func (r *recorder) flush(e event.Flush) {
	cause := e.Why()
	r.endFlushes()
	if i := slices.IndexFunc(r.buffers, func(b rowBuffer) bool { return b.Rows > 0 }); i >= 0 && r.routing == nil && r.waiting == e.Rows {
		r.table = r.buffers[i].Table // a trigger may have used another table since
	}
	switch {
	case r.latest(targetIsRead) != nil && e.Cause == event.OnRequest:
		cause = "something is about to read the table"
	case r.routing != nil && r.routing.flushingAll && e.Cause == event.OnRequest:
		cause = "all buffers go together"
	}
	r.changeBuffer(func(b *rowBuffer) { b.Rows, b.Cause = e.Rows, cause })
	r.waiting, r.handed = r.waiting-e.Rows, *r.counters
	r.count()
	r.tell("flush: one", r.table, plural(e.Rows, "row"), cause).variant = cause
}

// noteForming gives a moment to the tuples that a flush has formed before it came
// to its first page, if the lesson counts them.
func (r *recorder) noteForming() {
	if r.latest(bufferFlushes) == nil || !slices.Contains(r.lesson.Counters, "tuples formed") {
		return
	}
	if formed := r.counters.TuplesFormed - r.handed.TuplesFormed; formed > 0 {
		r.count()
		r.tell("form: batch", plural(int(formed), "tuple"))
	}
}

func (r *recorder) toasted(e event.Toasted) {
	r.noteForming()
	r.count()
	if e.Chunks == 0 {
		r.tell("toast: compress", e.Column, commas(e.From), plural(e.To, "byte"))
		return
	}
	chunks := describe([]string{"chunk_id", "chunk_seq", "chunk_data"}, []string{"int4", "int4", "bytea"})
	r.relations[e.File] = &relation{name: "the TOAST table of " + e.Table, desc: chunks, toast: true}
	r.tell("toast: cut", plural(e.From, "byte"), e.Column, plural(e.Chunks, "chunk"))
}
