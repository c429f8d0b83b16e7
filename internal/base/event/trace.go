package event

import "fmt"

// Tracer returns an observer that passes the sentence of each event to trace.
// If trace is nil, so is the observer.
func Tracer(trace func(line string)) Observer {
	if trace == nil {
		return nil
	}
	return func(e Event) {
		if line := Narrate(e); line != "" {
			trace(line)
		}
	}
}

var flushCauses = map[FlushCause]string{
	OnRows:    "batch_rows is reached",
	OnBytes:   "batch_bytes is reached",
	OnMemory:  "the buffer holds 16 MB",
	OnRequest: "the caller asks",
	OnEnd:     "the statement ends",
}

var pageReasons = map[PageReason]string{
	LastUsed:    "it took the last row and has room",
	FromFSM:     "the free space map offered it",
	LastBlock:   "it is the table's last",
	PreExtended: "the bulk state had extended the table ahead",
}

// Why returns the cause of the flush, in words that follow "because".
func (e Flush) Why() string { return flushCauses[e.Cause] }

// Why returns the cause of the flush, in words that follow "because".
func (e FlushAll) Why() string {
	if e.Cause == OnMemory {
		return "together they hold 16 MB"
	}
	return flushCauses[e.Cause]
}

// Why returns the reason for the choice, in words that follow "because".
func (e PageChosen) Why() string {
	switch {
	case e.Reason != Extended:
		return pageReasons[e.Reason]
	case e.ExtendedBy == 1:
		return "no page has room and the table grows by 1 page"
	}
	return fmt.Sprintf("no page has room and the table grows by %d pages", e.ExtendedBy)
}

// Narrate returns the line that --trace prints for an event. It is "" for one
// that is better drawn than told.
func Narrate(e Event) string {
	switch e := e.(type) {
	case RowBuffered:
		return fmt.Sprintf("row buffered: %d waiting, %d bytes toward the limit", e.Waiting, e.Bytes)
	case Flush:
		return fmt.Sprintf("flush of %d buffered, because %s", e.Rows, e.Why())
	case TargetRead:
		if e.Flushes {
			return fmt.Sprintf("a function reads %s, so any rows that wait are flushed first", e.Table)
		}
		return fmt.Sprintf("a function reads %s, and misses any rows that wait", e.Table)
	case FlushAll:
		return fmt.Sprintf("flush of all %d partitions' buffers, because %s", e.Buffers, e.Why())
	case BufferDropped:
		return fmt.Sprintf("buffer dropped: that of %s, the oldest", e.Table)
	case PageChosen:
		return fmt.Sprintf("page chosen: block %d of %s, because %s; it takes %d", e.Block, e.Table, e.Why(), e.Rows)
	case RecordInserted:
		return fmt.Sprintf("record assembled: %s, %d bytes", e.Kind, e.Length)
	case Split:
		return fmt.Sprintf("page split: block %d of %s is full, and gives items to block %d", e.Left, e.Index, e.Right)
	case Committed:
		return fmt.Sprintf("commit: WAL flushed to %X/%X", e.FlushedTo>>32, uint32(e.FlushedTo))
	case Note:
		return e.Text
	}
	return ""
}
