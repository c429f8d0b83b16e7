package modify

import (
	"cmp"
	"slices"

	"github.com/tamsim/tamsim/internal/base/event"
	"github.com/tamsim/tamsim/tam"
)

// When the buffers of many partitions are flushed: CopyMultiInsertInfo.
//
// PostgreSQL counts rows and bytes over all partitions. When either reaches its
// limit a round ends, and all the buffers are flushed. That is partition_flush =
// shared. Under each, a partition's access method has those limits for itself, and
// all are flushed together only when they fill the statement's memory.

// limits is the part of a router that decides on flushes.
type limits struct {
	shared      bool
	rows, bytes int // of this round

	memory     int   // that the buffers keep
	largestRow int   // the most that one row has added to it
	gathered   int   // that is held for index entries
	window     int64 // the row by which all entries go in; it doubles, as in package index

	lastLine  int64
	roundEnds []int64 // the last line of each round

	opened, dropped, flushes, flushedRows, mostMemory int
}

// rowBuffered flushes whatever one more row has filled.
func (r *router) rowBuffered(size int) error {
	r.rows++
	r.bytes += size
	r.lastLine = r.number
	var cause event.FlushCause
	var count *int64
	switch p := r.path; {
	case r.rows >= p.maxRows:
		cause, count = event.OnRows, &r.st.Counters.FlushesOnRows
	case r.bytes >= p.maxBytes && p.maxBytes > 0:
		cause, count = event.OnBytes, &r.st.Counters.FlushesOnBytes
	}
	if cause != "" {
		r.endRound(r.number)
	}
	switch {
	case cause != "" && (r.shared || r.windowIsFull()):
		return r.flushAll(cause, count)
	case r.memory+r.largestRow > tam.MaxHeld:
		return r.flushAll(event.OnMemory, &r.st.Counters.FlushesOnMemory)
	}
	return r.limitIndexes()
}

func (r *router) endRound(line int64) {
	r.rows, r.bytes = 0, 0
	if r.ofCopy {
		r.roundEnds = append(r.roundEnds, line)
	}
}

// flushAll is CopyMultiInsertInfoFlush: it flushes the buffers, the oldest first,
// and drops the oldest beyond tamsim.partition_buffers.
func (r *router) flushAll(cause event.FlushCause, count *int64) error {
	event.Report(r.st.Observer, event.FlushAll{Buffers: len(r.open), Cause: cause})
	if err := r.st.flushFor(count, r.flushBuffers); err != nil {
		return err
	}
	for len(r.open) > r.path.settings.PartitionBuffers {
		if r.open[0] == r.current { // it is spared, and becomes the youngest
			r.open = append(r.open[1:], r.current)
		}
		event.Report(r.st.Observer, event.BufferDropped{Table: r.open[0].table.Name})
		r.dropped++
		if err := r.closeOldest(); err != nil {
			return err
		}
	}
	// An empty buffer keeps its memory, which must leave room for the next round.
	if r.memory > tam.MaxHeld/2 {
		for _, l := range r.open {
			if err := l.buffer.Close(); err != nil {
				return err
			}
		}
	}
	return r.limitIndexes()
}

func (r *router) flushBuffers() error {
	for _, l := range r.open {
		l.fault = l.flush()
		if l.fault != nil {
			return l.fault
		}
		l.pause()
	}
	return nil
}

// windowIsFull reports whether a duplicate may have waited long enough, in a partition
// that gets few rows, while the other rows use up numbers.
func (r *router) windowIsFull() bool {
	return r.rows == 0 && r.number >= r.window && r.path.byLeaf() && r.st.UsesSequence() &&
		slices.ContainsFunc(r.open, func(l *leaf) bool { return !l.in.indexes.Empty() })
}

// limitIndexes makes all partitions share the work_mem and the window of index_insert = leaf.
func (r *router) limitIndexes() error {
	if r.windowIsFull() {
		r.window = 2 * r.number
	} else if r.gathered < r.path.settings.WorkMem {
		return nil
	}
	for _, l := range r.open {
		l.fault = l.in.FlushIndexes()
		if l.fault != nil {
			return l.fault
		}
		l.in.lines.release(l.in.stored)
		l.buffer.noteGathered()
	}
	return nil
}

// FlushIndexes implements [Target]. Of the faults in all partitions it returns the
// one that PostgreSQL would have met first. A buffer that PostgreSQL would have
// flushed by now is flushed too, for the duplicate key that it may hold.
func (r *router) FlushIndexes() error {
	var first error
	firstTurn := r.turn(r.lastLine + 1)
	if r.rowByRow() {
		firstTurn++ // the row being inserted may have been flushed already
	}
	// Rows may be waiting that PostgreSQL would have stored, and whose fault must come first.
	behindPostgres := r.path.standsInForSingle() || r.ofCopy && !r.shared
	for _, l := range r.open {
		if l.fault == nil && !l.in.indexes.Empty() && behindPostgres {
			l.fault = l.flush()
		}
		l.fault = cmp.Or(l.in.FlushIndexes(), l.fault)
		l.pause()
		if line := l.in.lineOf(l.fault); line > 0 && r.turn(line) < firstTurn {
			first, firstTurn = l.fault, r.turn(line)
		}
	}
	return first
}

// rowByRow reports whether PostgreSQL would store and index each row at once.
func (r *router) rowByRow() bool { return !r.ofCopy || r.path.standsInForSingle() }

// turn says when PostgreSQL indexes a row: at once, or at the end of its round.
func (r *router) turn(line int64) int64 {
	if r.rowByRow() {
		return line
	}
	round, _ := slices.BinarySearch(r.roundEnds, line)
	return int64(round)
}
