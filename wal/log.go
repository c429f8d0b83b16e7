package wal

import (
	"bytes"
	"cmp"
	"io/fs"
	"sync"
	"sync/atomic"

	"github.com/tamsim/tamsim/internal/base/counter"
	"github.com/tamsim/tamsim/internal/base/disk"
	"github.com/tamsim/tamsim/internal/base/event"
	"github.com/tamsim/tamsim/internal/base/pgerr"
)

// Log is a write-ahead log. Its methods may be called concurrently.
//
// Records go into a ring of memory, from which a writer takes them to the
// files. Three positions chase each other, and only ever move forward:
//
//	flushed <= written <= inserted <= reserved
//
// The last is the end of the disk space that has been set aside.
type Log struct {
	dir     *directory
	writer  *writer
	started atomic.Bool // by Create or at the end of Replay; then writer is set

	insertLock sync.Mutex // guards this group; taken before any other lock
	assembler  assembler
	encoded    []byte // the codec's form of the latest record
	prev       LSN    // start of the latest record
	reserved   LSN

	inserted   atomicLSN      // end of the latest record
	supplyLock sync.Mutex     // for creating and renaming segments
	observer   event.Observer // or nil
}

type atomicLSN struct{ value atomic.Uint64 }

func (a *atomicLSN) Load() LSN   { return LSN(a.value.Load()) }
func (a *atomicLSN) Store(l LSN) { a.value.Store(uint64(l)) }

// Create makes an empty log, ready for records. The directory must be empty or missing.
func Create(cfg Config) (*Log, error) {
	l, err := Open(cfg)
	if err != nil {
		return nil, err
	}
	if err := cfg.FS.MkdirAll(cfg.Dir); err != nil {
		return nil, disk.Failure("create directory", cfg.Dir, err)
	}
	if names, err := cfg.FS.List(cfg.Dir); err != nil || len(names) > 0 {
		return nil, disk.Failure("create a log in", cfg.Dir, cmp.Or(err, fs.ErrExist))
	}
	first := l.dir.nextSegment(0) // so that LSN 0 can mean "none"
	l.start(first, 0, progress{Flushed: first}, nil)
	return l, nil
}

// Open opens an existing log. It takes no records until [Log.Replay] has found
// its end.
func Open(cfg Config) (*Log, error) {
	dir, err := newDirectory(cfg)
	if err != nil {
		return nil, err
	}
	return &Log{dir: dir, assembler: assembler{fullPageWrites: !cfg.NoFullPageWrites}}, nil
}

// start makes the log writable at end. Tail is the last page up to there.
func (l *Log) start(redo, prev LSN, end progress, tail []byte) {
	l.insertLock.Lock()
	defer l.insertLock.Unlock()
	l.prev = prev
	l.assembler.redo.Store(redo)
	l.inserted.Store(end.Flushed)
	l.writer = newWriter(l.dir, end, tail)
	l.started.Store(true)
}

// Insert appends a record and returns its end, which the caller must store in
// each of the record's pages before unlocking it. The record is not durable
// until [Log.Flush]. The counters may be nil. PostgreSQL: XLogInsert.
//
// If there is no disk space for the record, Insert fails and the log is as it
// was. But once a write or a sync has failed, nobody knows what the files
// hold, and every later Insert fails too.
func (l *Log) Insert(r *Record, c *counter.Set) (end LSN, err error) {
	if err := r.validate(); err != nil {
		return 0, err
	}
	l.insertLock.Lock()
	raw, images, err := l.insertRecord(r)
	if l.observer != nil {
		raw = bytes.Clone(raw) // the next record reuses the memory
	}
	l.insertLock.Unlock()
	if err != nil {
		return 0, err
	}
	if c != nil {
		c.WALRecords++
		c.WALBytes += int64(r.Length)
		c.WALImages += int64(images)
	}
	if l.observer != nil {
		l.reportRecord(r, raw)
	}
	return r.End, nil
}

// insertRecord does the part of Insert that needs the lock.
// PostgreSQL: XLogInsertRecord.
func (l *Log) insertRecord(r *Record) (record []byte, images int, err error) {
	if !l.started.Load() {
		return nil, 0, pgerr.New(pgerr.ObjectNotInPrerequisiteState, "cannot make new WAL entries during recovery")
	}
	if err := l.writer.failure(); err != nil {
		return nil, 0, err
	}
	record, images = l.assembler.assemble(r, l.prev)
	stored := record
	if l.dir.Codec != nil {
		if stored, err = l.encode(record); err != nil {
			return nil, 0, err
		}
	}
	at := l.inserted.Load()
	end := l.dir.advance(at, align(len(stored)))
	if end > l.reserved {
		if err := l.reserve(at, end); err != nil {
			return nil, 0, err
		}
	}
	if err := l.copyRecord(stored, at); err != nil {
		return nil, 0, err
	}
	r.LSN, r.End, r.Prev, r.Length = l.dir.skipHeader(at), end, l.prev, len(stored)
	l.prev = r.LSN
	l.inserted.Store(end)
	l.writer.offer(at, end)
	return record, images, nil
}

// copyRecord puts a record into the ring, around the page headers.
// PostgreSQL: CopyXLogRecordToWAL.
func (l *Log) copyRecord(record []byte, at LSN) error {
	for done := 0; done < len(record); {
		if at.pageOffset() == 0 {
			if err := l.writer.makeRoom(at); err != nil {
				return err
			}
			remaining := 0
			if done > 0 {
				remaining = len(record) - done
			}
			l.dir.putPageHeader(l.writer.restOfPage(at), at, remaining)
			at = l.dir.skipHeader(at)
		}
		room := l.writer.restOfPage(at)
		n := min(len(room), len(record)-done)
		le.PutUint64(room[align(n)-8:], 0) // padding, where the copy leaves any
		copy(room, record[done:])
		at, done = at+LSN(n), done+n
	}
	return nil
}

// Flush returns once the log is durable up to the given position. Callers who
// wait at the same time share one sync. During [Log.Replay] it does nothing,
// since what is replayed is durable already. PostgreSQL: XLogFlush.
func (l *Log) Flush(upTo LSN) error {
	if !l.started.Load() {
		return nil
	}
	before := l.writer.flushed.Load()
	err := l.writer.flush(min(upTo, l.inserted.Load()), &l.inserted)
	if after := l.writer.flushed.Load(); after > before {
		event.Report(l.observer, event.WALFlushed{To: uint64(after)})
	}
	return err
}

// InsertLSN returns the end of the latest record.
func (l *Log) InsertLSN() LSN { return l.inserted.Load() }

// BeginCheckpoint moves the redo pointer to the end of the log and returns it.
// From here on, each page's next change logs its image.
func (l *Log) BeginCheckpoint() (redo LSN) {
	l.insertLock.Lock()
	defer l.insertLock.Unlock()
	l.assembler.redo.Store(l.inserted.Load())
	return l.RedoLSN()
}

// RedoLSN returns the redo pointer of the latest checkpoint to have begun.
func (l *Log) RedoLSN() LSN { return l.assembler.redo.Load() }

// Close flushes the log and releases its files.
func (l *Log) Close() error {
	l.insertLock.Lock()
	defer l.insertLock.Unlock()
	if !l.started.Load() {
		return nil
	}
	_ = l.writer.flush(l.inserted.Load(), &l.inserted) // the writer keeps its failure
	return l.writer.stop()
}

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
