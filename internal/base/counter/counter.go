// Package counter counts the work that a statement does.
//
// A time says which design won on one machine; a count says why, on all of
// them. So counts are exact, and the same on every run. A [Set] belongs to one
// goroutine, which makes counting a plain addition; a helper goroutine keeps
// its own and merges it when it is done.
//
// PostgreSQL's counterparts are BufferUsage and WalUsage.
package counter

import (
	"iter"
	"reflect"
	"slices"
)

// Set holds one statement's counters. The zero value is ready to use.
type Set struct {
	Rows               int64 `name:"rows"`                // returned, inserted or copied
	TuplesFormed       int64 `name:"tuples formed"`       // built from datums
	ColumnsDeformed    int64 `name:"columns deformed"`    // taken out of tuples
	BytesCopied        int64 `name:"bytes copied"`        // moved into slots, buffers and tuples
	BytesSpilled       int64 `name:"bytes spilled"`       // written to a tuplestore's file
	FlushesOnRows      int64 `name:"flushes on rows"`     // the batch reached batch_rows
	FlushesOnBytes     int64 `name:"flushes on bytes"`    // the batch reached batch_bytes
	FlushesOnMemory    int64 `name:"flushes on memory"`   // the buffer held 16 MB
	FlushesOnRead      int64 `name:"flushes on read"`     // something was about to read the table
	FlushesOnRequest   int64 `name:"flushes on request"`  // the caller asked, as at the statement's end
	MostBytesBuffered  int64 `name:"most bytes buffered"` // the memory of the fullest batch
	BufferPins         int64 `name:"buffer pins"`
	PageLocks          int64 `name:"page locks"`
	PagesExtended      int64 `name:"pages extended"`
	PagesRead          int64 `name:"pages read"`
	PagesWritten       int64 `name:"pages written"`
	WALRecords         int64 `name:"WAL records"`
	WALBytes           int64 `name:"WAL bytes"`
	WALImages          int64 `name:"WAL images"`
	RingFlushes        int64 `name:"WAL flushes for the ring"` // of the WAL, before a load could reuse a frame of its ring
	BytesChecksummed   int64 `name:"bytes checksummed"`        // by the page checksum
	BytesScannedVector int64 `name:"bytes scanned by vector"`
	BytesScannedScalar int64 `name:"bytes scanned by scalar"`

	extra []extra
}

type extra struct {
	name string
	n    int64
}

// names are those of the fields, which come first in a Set.
var names = func() (list []string) {
	for field := range reflect.TypeFor[Set]().Fields() {
		if field.IsExported() {
			list = append(list, field.Tag.Get("name"))
		}
	}
	return list
}()

func (s *Set) field(i int) reflect.Value { return reflect.ValueOf(s).Elem().Field(i) }

// Add adds n to a counter of the caller's own, such as an access method's
// "lsm batches". It searches by name, so call it once a batch or a statement.
func (s *Set) Add(name string, n int64) {
	if i := slices.IndexFunc(s.extra, func(e extra) bool { return e.name == name }); i >= 0 {
		s.extra[i].n += n
		return
	}
	s.extra = append(s.extra, extra{name, n})
}

// Merge adds every counter of other to s, but keeps the greater MostBytesBuffered.
func (s *Set) Merge(other *Set) {
	most := max(s.MostBytesBuffered, other.MostBytesBuffered)
	for i := range names {
		s.field(i).SetInt(s.field(i).Int() + other.field(i).Int())
	}
	s.MostBytesBuffered = most
	for _, e := range other.extra {
		s.Add(e.name, e.n)
	}
}

// Flushes returns the number of flushes, whatever their cause.
func (s *Set) Flushes() int64 {
	return s.FlushesOnRows + s.FlushesOnBytes + s.FlushesOnMemory + s.FlushesOnRead + s.FlushesOnRequest
}

// All yields each counter's name and value: the fields in order, then those
// made by Add.
func (s *Set) All() iter.Seq2[string, int64] {
	return func(yield func(string, int64) bool) {
		for i, name := range names {
			if !yield(name, s.field(i).Int()) {
				return
			}
		}
		for _, e := range s.extra {
			if !yield(e.name, e.n) {
				return
			}
		}
	}
}
