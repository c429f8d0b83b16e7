// Package event is how the engine shows its work.
//
// A counter says how often something happened. An event says what happened, to
// which row or page, and why. The engine reports events to one [Observer];
// --trace, the prompt and the explorer are three views of that stream. An event
// carries facts, and [Narrate] makes a sentence of them.
//
// # Invariant
//
// Watching changes neither a statement's path nor its counters. When nobody
// watches, reporting an event costs one comparison.
//
// PostgreSQL's counterparts are its DTrace probes.
package event

import (
	"sync"

	"github.com/tamsim/tamsim/internal/base/counter"
)

// Event is one of the types of this package.
type Event interface{ isEvent() }

// Observer is told of each event as it happens, one at a time but on any
// goroutine. What an event points to is valid only during the call. The engine
// waits for the observer, which must not call it back.
type Observer func(Event)

// Report tells the observer of e, if there is an observer.
func Report[E Event](o Observer, e E) {
	if o != nil {
		o(e)
	}
}

// Both returns an observer that calls a and then b. Either may be nil.
func Both(a, b Observer) Observer {
	switch {
	case a == nil:
		return b
	case b == nil:
		return a
	}
	return func(e Event) {
		a(e)
		b(e)
	}
}

// Under returns an observer that calls o, which may be nil, under a lock.
func Under(mu *sync.Mutex, o Observer) Observer {
	if o == nil {
		return nil
	}
	return func(e Event) {
		mu.Lock()
		defer mu.Unlock()
		o(e)
	}
}

// Row is a row in a slot.
type Row interface {
	// Peek returns a copy of the row as a heap tuple, and whether the slot holds
	// it as values instead. It counts nothing.
	Peek() (tuple []byte, virtual bool)
}

// StatementBegan comes before all other events of a statement.
type StatementBegan struct {
	Counters *counter.Set // they go on counting
}

// InsertBegan says that a statement has opened a table to insert into it.
type InsertBegan struct {
	Table, AM         string
	File              uint32
	Columns, Types    []string
	Buffer            string // "" if rows go singly
	MaxRows, MaxBytes int    // the buffer's limits; 0 is none
}

// HandedOver says that the executor is calling the access method with rows.
type HandedOver struct {
	Table string
	Rows  int
	Row   Row // nil if the rows go as a batch, in no slot
}

// RowBuffered says that a row now waits in an insert buffer.
type RowBuffered struct {
	Row     Row // as it arrived
	Waiting int // rows, this one included
	Bytes   int // toward the byte limit
}

// FlushCause is why a buffer is flushed.
type FlushCause string

// The causes of a flush.
const (
	OnRows    FlushCause = "rows"    // batch_rows is reached
	OnBytes   FlushCause = "bytes"   // batch_bytes is reached
	OnMemory  FlushCause = "memory"  // the buffer holds 16 MB
	OnRequest FlushCause = "request" // the caller asks
	OnEnd     FlushCause = "end"     // the statement ends
)

// TargetRead says that a function is about to read or write the table that its
// caller is filling in batches.
type TargetRead struct {
	Table   string
	Flushes bool // first, the rows that wait
}

// Flush says that a buffer's rows are about to be stored.
type Flush struct {
	Rows  int
	Cause FlushCause
}

// Toasted says that the heap is about to compress a long value, or cut it into chunks.
type Toasted struct {
	Table, Column string
	From, To      int    // bytes in the row
	Chunks        int    // 0 if it is compressed
	File          uint32 // of the TOAST relation
}

// PageReason is why the heap chose a page.
type PageReason string

// The reasons to choose a page.
const (
	LastUsed    PageReason = "last used"    // it took the last row
	FromFSM     PageReason = "FSM"          // the free space map offered it
	LastBlock   PageReason = "last block"   // it is the table's last
	PreExtended PageReason = "pre-extended" // the bulk state had extended the table ahead
	Extended    PageReason = "extended"     // the table grew for it
)

// PageChosen says that the heap has found room for rows.
type PageChosen struct {
	Table       string
	File, Block uint32
	Reason      PageReason
	ExtendedBy  int // pages, if the reason is Extended
	Rows        int // that the page takes
}

// PageChanged says that a page in the buffer pool has changed.
type PageChanged struct {
	File  uint32
	Fork  uint8
	Block uint32
	Page  []byte // as it is now, with its new LSN
}

// RecordInserted says that a record is in the WAL, though not yet on disk.
type RecordInserted struct {
	Kind     string // such as MULTI_INSERT+INIT
	LSN, End uint64
	Length   int
}

// Committed says that a commit record is on disk.
type Committed struct {
	FlushedTo uint64
}

// Note is a step that an access method has put in its own words.
type Note struct {
	Text string
}

// RoutingBegan says that a statement's rows will go to the partitions of a table.
// Each partition has its [InsertBegan] when the first row for it comes.
type RoutingBegan struct {
	Table             string
	Shared            bool // the limits count the rows of all partitions together
	MaxRows, MaxBytes int
	Buffers           int // that are kept after a FlushAll
}

// FlushAll says that the buffers of all partitions are about to be flushed.
type FlushAll struct {
	Buffers int
	Cause   FlushCause
}

// PartitionFlush says whose the next [Flush] is, when no row of its own causes it.
type PartitionFlush struct {
	Table string
}

// BufferDropped says that a partition has lost its buffer and its bulk state.
type BufferDropped struct {
	Table string
}

// RowStored says that the flush callback has been given a row's address.
type RowStored struct {
	Table   string
	Ordinal int64 // among the table's rows in this statement, from 0
	Block   uint32
	Item    uint16
}

// IndexOpened says that a statement has opened a B-tree.
type IndexOpened struct {
	Index          string
	File           uint32
	Columns, Types []string // of the key
}

// Descent says that a search has found the leaf for a key.
type Descent struct {
	File   uint32
	Key    string
	Blocks []uint32 // from the root to the leaf
}

// Split says that a full page has given some of its items to a new one. The two
// are still locked, and are reported as changed next.
type Split struct {
	Index             string
	File, Left, Right uint32
}

// Stretch is the bytes of COPY's input that a scanner has just passed.
type Stretch struct {
	Window   []byte // the input at hand, in UTF-8, with what has come after them
	Base     int64  // the offset of Window in the input
	From, To int    // in Window
}

// LineScanned says that a scanner has searched for a line's end, and found it.
type LineScanned struct {
	Stretch
	// Vectors has, for each vector that was loaded, the bytes of Window that it
	// passed over, which may be none. All other bytes were looked at singly.
	Vectors [][2]int
}

// BlockMarked says that the mask scanner has found the field ends in up to 64
// bytes. Each mask has a bit for each byte, the first byte's lowest.
type BlockMarked struct {
	Stretch
	Separators uint64 // delimiters and line ends
	Quotes     uint64 // in the text format, backslashes
	Protected  uint64 // within quotes, or after a backslash
	Ends       uint64 // the separators that are not protected
}

// The log and the buffer pool serve every session and know of none, so only the
// database's observer hears the events below. Pages may be locked while it does.

// WALAppended says that a record is in the WAL's memory, whoever wrote it.
type WALAppended struct {
	LSN, End uint64
	Bytes    []byte
	Length   int           // in the log, where a codec may have made it another
	Pages    []PageChanged // as the record found them: changed, but with their old LSN
}

// WALFlushed says that the WAL is on disk up to a new position.
type WALFlushed struct {
	To uint64
}

// PageWritten says that a page has been handed to its file, with its checksum.
type PageWritten PageChanged

// PageUsed says that a page is about to be pinned or locked.
type PageUsed struct {
	File uint32
	Fork uint8
	Lock bool // or else a pin
}

// RecordReplayed says that recovery is about to repeat a record.
type RecordReplayed struct {
	LSN uint64
}

func (StatementBegan) isEvent() {}
func (InsertBegan) isEvent()    {}
func (HandedOver) isEvent()     {}
func (RowBuffered) isEvent()    {}
func (TargetRead) isEvent()     {}
func (Flush) isEvent()          {}
func (Toasted) isEvent()        {}
func (PageChosen) isEvent()     {}
func (PageChanged) isEvent()    {}
func (RecordInserted) isEvent() {}
func (Committed) isEvent()      {}
func (Note) isEvent()           {}
func (RoutingBegan) isEvent()   {}
func (FlushAll) isEvent()       {}
func (PartitionFlush) isEvent() {}
func (BufferDropped) isEvent()  {}
func (RowStored) isEvent()      {}
func (IndexOpened) isEvent()    {}
func (Descent) isEvent()        {}
func (Split) isEvent()          {}
func (LineScanned) isEvent()    {}
func (BlockMarked) isEvent()    {}
func (WALAppended) isEvent()    {}
func (WALFlushed) isEvent()     {}
func (PageWritten) isEvent()    {}
func (PageUsed) isEvent()       {}
func (RecordReplayed) isEvent() {}
