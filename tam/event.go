package tam

import "github.com/tamsim/tamsim/internal/base/event"

// Event is a step of the engine's work. Tell one kind from another by its type,
// and expect kinds that are not listed here.
type Event = event.Event

// Observer is told of each event as it happens, one at a time but on any
// goroutine. What an event points to is valid only during the call. The engine
// waits for the observer, which must not call it back.
type Observer = event.Observer

// The events of the insert path, in the order in which a row meets them.
type (
	// RowBuffered has the row, and how many rows and bytes are Waiting.
	RowBuffered = event.RowBuffered
	// Flush has the number of Rows and the Cause.
	Flush = event.Flush
	// Toasted has the Column, its size From and To, and its Chunks if it moves out of line.
	Toasted = event.Toasted
	// PageChosen has the Table, the Block, the Reason and the Rows that it takes.
	PageChosen = event.PageChosen
	// PageChanged has the File, Fork and Block, and the bytes of the Page.
	PageChanged = event.PageChanged
	// RecordInserted has a WAL record's Kind, LSN, End and Length.
	RecordInserted = event.RecordInserted
)

// The types of the events' fields.
type (
	// EventRow is a row that can be read without counting the work.
	EventRow = event.Row
	// FlushCause is "rows", "bytes", "memory", "request" or "end".
	FlushCause = event.FlushCause
	// PageReason is "last used", "FSM", "last block", "pre-extended" or "extended".
	PageReason = event.PageReason
)

// Events returns whom to report to, or nil: the statement's Observer or, in a
// statement that has only Trace, one that narrates to that.
func (st *Statement) Events() Observer {
	if st.Observer != nil {
		return st.Observer
	}
	return event.Tracer(st.Trace)
}
