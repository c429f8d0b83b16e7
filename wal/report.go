package wal

import "github.com/tamsim/tamsim/internal/base/event"

// Observe has the log report its records, flushes and replay to an observer,
// which is a tam.Observer or nil. Call it before the log is in use.
func (l *Log) Observe(observer event.Observer) { l.observer = observer }

func (l *Log) reportRecord(r *Record, raw []byte) {
	e := event.WALAppended{LSN: uint64(r.LSN), End: uint64(r.End), Bytes: raw, Length: r.Length}
	for _, b := range r.Blocks {
		if b.Page != nil {
			e.Pages = append(e.Pages, event.PageChanged{File: uint32(b.File), Fork: uint8(b.Fork), Block: b.Block, Page: b.Page})
		}
	}
	l.observer(e)
}
