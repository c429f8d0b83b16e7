// Package trigger holds the events of AFTER ROW triggers until they may fire.
//
// A row has no address while it waits in an insert buffer, so its event is made
// by the flush callback. It does not fire there: nothing fires until the
// statement's last flush, or the commit if the trigger is deferred. That is why
// an AFTER trigger never keeps a statement from batching. It sees all the
// statement's rows, however they were stored. A foreign key is such a trigger.
//
// # Invariant
//
// Events fire row by row in the order of the queue, and a row's triggers in the
// byte order of their names.
//
// # Layout
//
// An event is 12 bytes: the row's TID, and the number of its table in a list
// that the queue keeps. The row itself is fetched again when it fires.
//
// # In PostgreSQL
//
// AfterTriggerEventList in trigger.c, which has an event for each trigger of a
// row. Here a row's triggers share one.
package trigger

import (
	"iter"

	"github.com/tamsim/tamsim/internal/engine/catalog"
	"github.com/tamsim/tamsim/slot"
)

// chunkEvents is how many events are allocated at once, so that a long queue is
// never copied to grow.
const chunkEvents = 1024

type event struct {
	tid   slot.TID
	table uint32
}

// Queue is a list of inserted rows whose triggers have yet to fire. The zero
// value is empty.
type Queue struct {
	tables  []*catalog.Table
	numbers map[*catalog.Table]uint32 // their places in tables
	chunks  [][]event
	len     int
}

// Add appends the event of a row of t, and returns its place.
func (q *Queue) Add(t *catalog.Table, tid slot.TID) int {
	if q.len == 0 {
		q.chunks, q.numbers = [][]event{nil}, map[*catalog.Table]uint32{}
	} else if q.len%chunkEvents == 0 {
		q.chunks = append(q.chunks, make([]event, 0, chunkEvents))
	}
	last := &q.chunks[len(q.chunks)-1]
	*last = append(*last, event{tid, q.number(t)})
	q.len++
	return q.len - 1
}

func (q *Queue) number(t *catalog.Table) uint32 {
	if newest := len(q.tables) - 1; newest >= 0 && q.tables[newest] == t {
		return uint32(newest)
	}
	n, known := q.numbers[t]
	if !known {
		n = uint32(len(q.tables))
		q.tables, q.numbers[t] = append(q.tables, t), n
	}
	return n
}

// SetTID completes an event that took its place before its row had an address.
func (q *Queue) SetTID(place int, tid slot.TID) {
	q.chunks[place/chunkEvents][place%chunkEvents].tid = tid
}

// Len returns the number of events.
func (q *Queue) Len() int { return q.len }

// Tables returns the tables that have events, each as it was defined at the time.
func (q *Queue) Tables() []*catalog.Table { return q.tables }

// All yields the events in order: the table's place in [Queue.Tables], and the row.
func (q *Queue) All() iter.Seq2[int, slot.TID] {
	return func(yield func(int, slot.TID) bool) {
		for _, chunk := range q.chunks {
			for _, e := range chunk {
				if !yield(int(e.table), e.tid) {
					return
				}
			}
		}
	}
}
