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
	"slices"
)

// Set holds one statement's counters. The zero value is ready to use.
type Set struct {
	Rows               int64 // returned, inserted or copied
	TuplesFormed       int64 // built from datums
	ColumnsDeformed    int64 // taken out of tuples
	BytesCopied        int64 // moved into slots, buffers and tuples
	BytesSpilled       int64 // written to a tuplestore's file
	FlushesOnRows      int64 // the batch reached batch_rows
	FlushesOnBytes     int64 // the batch reached batch_bytes
	FlushesOnMemory    int64 // the buffer held 16 MB
	FlushesOnRead      int64 // something was about to read the table
	FlushesOnRequest   int64 // the caller asked, as at the statement's end
	MostBytesBuffered  int64 // the memory of the fullest batch
	BufferPins         int64
	PageLocks          int64
	PagesExtended      int64
	PagesRead          int64
	PagesWritten       int64
	WALRecords         int64
	WALBytes           int64
	WALImages          int64
	RingFlushes        int64 // of the WAL, before a load could reuse a frame of its ring
	BytesChecksummed   int64 // by the page checksum
	BytesScannedVector int64
	BytesScannedScalar int64

	extra []extra
}

type extra struct {
	name string
	n    int64
}

type field struct {
	name string
	n    *int64
}

func (s *Set) fields() [23]field {
	return [...]field{
		{"rows", &s.Rows},
		{"tuples formed", &s.TuplesFormed},
		{"columns deformed", &s.ColumnsDeformed},
		{"bytes copied", &s.BytesCopied},
		{"bytes spilled", &s.BytesSpilled},
		{"flushes on rows", &s.FlushesOnRows},
		{"flushes on bytes", &s.FlushesOnBytes},
		{"flushes on memory", &s.FlushesOnMemory},
		{"flushes on read", &s.FlushesOnRead},
		{"flushes on request", &s.FlushesOnRequest},
		{"most bytes buffered", &s.MostBytesBuffered},
		{"buffer pins", &s.BufferPins},
		{"page locks", &s.PageLocks},
		{"pages extended", &s.PagesExtended},
		{"pages read", &s.PagesRead},
		{"pages written", &s.PagesWritten},
		{"WAL records", &s.WALRecords},
		{"WAL bytes", &s.WALBytes},
		{"WAL images", &s.WALImages},
		{"WAL flushes for the ring", &s.RingFlushes},
		{"bytes checksummed", &s.BytesChecksummed},
		{"bytes scanned by vector", &s.BytesScannedVector},
		{"bytes scanned by scalar", &s.BytesScannedScalar},
	}
}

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
	most, theirs := max(s.MostBytesBuffered, other.MostBytesBuffered), other.fields()
	for i, f := range s.fields() {
		*f.n += *theirs[i].n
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
		for _, f := range s.fields() {
			if !yield(f.name, *f.n) {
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
