package modify

import (
	"github.com/tamsim/tamsim/internal/base/event"
	"github.com/tamsim/tamsim/internal/engine/query"
	"github.com/tamsim/tamsim/slot"
	"github.com/tamsim/tamsim/tam"
)

// handoff is the shortcut of tamsim.handoff = batch: the rows that were read or
// scanned together go to the access method in one call.
type handoff struct {
	*Inserter
	to   tam.BatchInserter
	view *slot.Slot // for the rows that a constraint must see

	// complete is [Copy.Complete], and line gives the lines of COPY's rows. Either
	// may be nil.
	complete func(values []slot.Datum) (keep bool, err error)
	line     func(row int) int64
}

// beginHandoff returns nil, and notes why, if the target must take a row at a call.
func (p *Path) beginHandoff(target Target) *handoff {
	switch in, oneTable := target.(*Inserter); {
	case !p.byBatch():
	case !oneTable:
		p.handoff = "row, because each row is routed"
	case p.inTurn || in.before != nil:
		p.handoff = "row, because a trigger, a function or RETURNING takes each in its turn"
	default:
		if to, ok := in.multi.(tam.BatchInserter); ok {
			return &handoff{Inserter: in, to: to, view: slot.New(in.target.Desc(), in.st.Counters)}
		}
		p.handoff = "row, because the access method is no BatchInserter"
	}
	return nil
}

// whyValues says what needs the values of each row, or "" if tuples will do.
func (h *handoff) whyValues() string {
	shape := h.st.Traits(h.target).Shape
	_, takesEither := h.to.(tam.Batcher)
	switch {
	case h.constraints.bound != nil:
		return "the partition constraint looks inside each"
	case len(h.constraints.checks) > 0:
		return "a CHECK constraint looks inside each"
	case shape == slot.AsValues, shape != slot.AsTuples && !takesEither:
		return "the access method asks for values"
	}
	return ""
}

// bufferTakesBatches is true too of an access method that does its own buffering.
func (h *handoff) bufferTakesBatches() bool {
	_, usesBuffer := h.to.(tam.Batcher)
	_, takesBatches := h.buffer.(tam.BatchBuffer)
	return takesBatches || !usesBuffer
}

func (p *Path) noteHandoff(h *handoff, what string) {
	p.handoff = "batch, " + what
	if !h.bufferTakesBatches() {
		p.handoff += "; row to the buffer, which is no BatchBuffer"
	}
}

// queryHandoff is taken by a query that copies a table. It returns nil for any other.
func (p *Path) queryHandoff(target Target, q *query.Plan) (*handoff, tam.BatchScanner) {
	h := p.beginHandoff(target)
	if h == nil {
		return nil, nil
	}
	switch why := h.whyValues(); {
	case q.Copies == nil:
		p.handoff = "row, because " + whyComputed
	case why != "":
		p.handoff = "row, because " + why
	default:
		if source, ok := q.Copies.Open().(tam.BatchScanner); ok {
			p.noteHandoff(h, "the tuples of several pages a call")
			return h, source
		}
		p.handoff = "row, because the source is no BatchScanner"
	}
	return nil, nil
}

// copyHandoff returns the handoff, or nil, and the shape in which COPY should read.
// Where nothing needs a row's values, the reader turns fields straight into tuples.
func (p *Path) copyHandoff(target Target, from *Copy) (*handoff, slot.Shape) {
	h, canForm := p.beginHandoff(target), from.Complete == nil && from.Reader.ConvertsByColumn()
	if r, ok := target.(*router); ok && p.byBatch() && canForm && r.takesTuples() {
		p.handoff += ", as a tuple that was formed by column"
		return nil, slot.AsTuples
	}
	if h == nil {
		return nil, slot.AsValues
	}
	h.complete = from.Complete
	if !canForm || h.whyValues() != "" || !h.bufferTakesBatches() {
		p.noteHandoff(h, "many rows of values a call")
		return h, slot.AsValues
	}
	p.noteHandoff(h, "many tuples a call, formed by column")
	return h, slot.AsTuples
}

// takesTuples reports whether only the key would be taken out of a row on its way.
func (r *router) takesTuples() bool {
	return len(r.table.Checks) == 0 && !hasBefore(r.table) && r.path.buffer(r.st.Traits(r.table)) == "heap"
}

// insertScanned is the loop of [FromQuery].
func (h *handoff) insertScanned(source tam.BatchScanner) error {
	for rows, err := range source.ScanBatches() {
		if err != nil {
			return RowError{err}
		}
		if _, err := h.insertBatch(rows); err != nil {
			return err
		}
		if err := h.st.CheckForInterrupts(); err != nil {
			return err
		}
	}
	return nil
}

// insertBatch hands over each run of rows that are admitted. With a [RowError],
// it returns the row at fault.
func (h *handoff) insertBatch(rows *slot.Batch) (at int, err error) {
	for first := 0; first < rows.Len(); first = at {
		limit := rows.Len()
		if h.complete != nil { // it may draw numbers, which a failure would waste
			limit = min(limit, first+rowsPerCheck)
		}
		at, err = h.admit(rows, first, limit)
		if earlier := h.handOver(rows, first, at); earlier != nil {
			return at, earlier
		}
		if err != nil {
			return at, RowError{err}
		}
		if at < limit {
			at++ // it is passed by
		}
	}
	return at, nil
}

// admit returns the first row from first on that is passed by or is at fault, or
// else limit.
func (h *handoff) admit(rows *slot.Batch, first, limit int) (end int, fault error) {
	if h.complete == nil && h.constraints.none() {
		return limit, nil
	}
	for i := first; i < limit; i++ {
		// Rows come as tuples only if they have no constraint but NOT NULL.
		if rows.Shape == slot.AsTuples && rows.Tuples[i].Infomask()&slot.HasNulls == 0 {
			continue
		}
		if h.complete != nil {
			if keep, err := h.complete(rows.Row(i)); err != nil || !keep {
				return i, err
			}
		}
		rows.Store(i, h.view)
		if err := h.constraints.check(h.view); err != nil {
			return i, err
		}
	}
	return limit, nil
}

func (h *handoff) handOver(rows *slot.Batch, first, end int) error {
	if first == end {
		return nil
	}
	if h.line != nil && !h.indexes.Empty() {
		for i := first; i < end; i++ {
			h.noteLineOf(h.handed+int64(i-first), h.line(i))
		}
	}
	run := rows.Slice(first, end)
	h.handed += int64(run.Len())
	event.Report(h.st.Observer, event.HandedOver{Table: h.target.Name, Rows: run.Len()})
	if err := h.to.InsertBatch(&run); err != nil {
		return err
	}
	h.st.Counters.Rows += int64(run.Len())
	return nil
}
