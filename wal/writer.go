package wal

import (
	"cmp"
	"sync"
	"sync/atomic"

	"github.com/tamsim/tamsim/internal/base/disk"
	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/tam/vfs"
)

const (
	ringSize  = 2 << 20
	chunkSize = 256 << 10 // what is worth a goroutine
)

// writer moves bytes from the ring to the segment files.
//
// Whoever holds its lock does the writing: usually a background goroutine,
// so that inserters go on meanwhile; a caller of Flush; or an inserter who
// finds the ring full. Inserters fill the ring without that lock, since they
// touch only what lies beyond anything that the writer was asked to write.
type writer struct {
	dir  *directory
	ring []byte // the byte at an LSN is ring[LSN % ringSize]

	written, flushed atomicLSN
	failed           atomic.Pointer[pgerr.Error]

	lock    sync.Mutex
	file    vfs.File // the segment in use, or nil
	segment LSN
	note    *disk.Note
	sealed  bool // the note says that the log is closed
	stopped bool
	padded  [pageSize]byte
}

func newWriter(dir *directory, end progress, tail []byte) *writer {
	w := &writer{dir: dir, ring: make([]byte, ringSize), note: dir.note(), sealed: end.Closed}
	copy(w.restOfPage(end.Flushed.pageStart()), tail)
	w.written.Store(end.Flushed)
	w.flushed.Store(end.Flushed)
	return w
}

// offer has a chunk written in the background, if the record that lies between
// start and end has completed one. PostgreSQL: the WAL writer process.
func (w *writer) offer(start, end LSN) {
	if start/chunkSize == end/chunkSize {
		return
	}
	go func() {
		w.lock.Lock()
		defer w.lock.Unlock()
		_ = w.write(end - end%chunkSize) // a failure is kept for the next Insert or Flush
	}()
}

// restOfPage returns the ring from at to the end of its page.
func (w *writer) restOfPage(at LSN) []byte {
	return w.ring[at%ringSize : at.pageStart()%ringSize+pageSize]
}

// makeRoom frees the ring's place for a new page, all before which is filled.
// PostgreSQL: AdvanceXLInsertBuffer.
func (w *writer) makeRoom(page LSN) error {
	if page < w.written.Load().pageStart()+ringSize {
		return nil
	}
	w.lock.Lock()
	defer w.lock.Unlock()
	return w.write(page - ringSize + chunkSize)
}

// flush makes the log durable up to upTo. It takes along all that has been
// inserted by the time it gets the lock, so those who wait behind it mostly
// find their work done. That is all there is to group commit.
func (w *writer) flush(upTo LSN, inserted *atomicLSN) error {
	if upTo <= w.flushed.Load() {
		return nil
	}
	w.lock.Lock()
	defer w.lock.Unlock()
	if upTo <= w.flushed.Load() {
		return nil
	}
	if err := w.write(inserted.Load()); err != nil {
		return err
	}
	if err := w.sync(); err != nil {
		return err
	}
	// Only here does the written part end with a record, as the note's must.
	_ = progress{Flushed: w.written.Load()}.write(w.note) // the log is complete without it
	w.flushed.Store(w.written.Load())
	return nil
}

// write hands the ring up to upTo to the file system. PostgreSQL: XLogWrite.
func (w *writer) write(upTo LSN) error {
	if err := w.failure(); err != nil {
		return err
	}
	for w.written.Load() < upTo {
		from := w.written.Load().pageStart()
		if err := w.useSegment(w.dir.segmentStart(from)); err != nil {
			return err
		}
		pages, end := w.nextPages(from, upTo)
		if _, err := w.file.WriteAt(pages, w.dir.segmentOffset(from)); err != nil {
			return w.fail(disk.Failure("write to file", w.dir.path(from), err))
		}
		w.written.Store(end)
	}
	return nil
}

// nextPages returns what one write can take of the bytes from from to upTo,
// and their end. A last page that is still being filled goes out as a copy
// padded with zeros, to cover what a recycled segment held there.
func (w *writer) nextPages(from, upTo LSN) (pages []byte, end LSN) {
	ring := w.ring[from%ringSize:]
	if upTo-from < pageSize {
		clear(w.padded[copy(w.padded[:], ring[:upTo-from]):])
		return w.padded[:], upTo
	}
	end = min(upTo.pageStart(), w.dir.nextSegment(from), from+LSN(len(ring)))
	return ring[:end-from], end
}

// useSegment moves to a segment. The one before is synced first, which lets a
// reader conclude that all before a begun segment was once intact.
func (w *writer) useSegment(start LSN) error {
	if w.file != nil && w.segment == start {
		return nil
	}
	if err := w.sync(); err != nil {
		return err
	}
	w.flushed.Store(w.written.Load())
	if err := w.closeFile(); err != nil {
		return w.fail(err)
	}
	if w.sealed { // a crash must not bring that note back once there is more
		if err := cmp.Or(progress{Flushed: w.flushed.Load()}.write(w.note), w.note.Sync()); err != nil {
			return w.fail(disk.Failure("write to file", w.note.Name, err))
		}
		w.sealed = false
	}
	// A synced file is no use if a crash takes its name away.
	if err := w.dir.sync(); err != nil {
		return w.fail(err)
	}
	file, err := w.dir.FS.OpenReadWrite(w.dir.path(start))
	if err != nil {
		return w.fail(disk.Failure("open file", w.dir.path(start), err))
	}
	w.file, w.segment = file, start
	return nil
}

// sync makes what is written durable. PostgreSQL: issue_xlog_fsync.
func (w *writer) sync() error {
	if w.flushed.Load() == w.written.Load() {
		return nil
	}
	if err := w.file.Sync(); err != nil {
		return w.fail(disk.Failure("fsync file", w.dir.path(w.segment), err))
	}
	return nil
}

func (w *writer) closeFile() error {
	if w.file == nil {
		return nil
	}
	err := w.file.Close()
	w.file = nil
	return disk.Failure("close file", w.dir.path(w.segment), err)
}

// fail stops the writer for good. Trying again would be worse: after a failed
// sync the kernel may drop the unwritten pages, and let the next sync succeed.
func (w *writer) fail(err error) error {
	w.failed.CompareAndSwap(nil, pgerr.From(err))
	return w.failure()
}

// failure returns why the writer has stopped, or nil.
func (w *writer) failure() error {
	if e := w.failed.Load(); e != nil {
		return new(*e) // a copy, since callers add context
	}
	return nil
}

// stop releases the files of a log that has been flushed, and reports any failure so far.
func (w *writer) stop() error {
	w.lock.Lock()
	defer w.lock.Unlock()
	if w.stopped {
		return nil
	}
	err := cmp.Or(w.failure(), w.closeFile())
	if err == nil && !w.sealed {
		_ = progress{Flushed: w.flushed.Load(), Closed: true}.write(w.note) // it only saves work
	}
	w.note.Close()
	w.stopped = true
	w.failed.CompareAndSwap(nil, pgerr.New(pgerr.ObjectNotInPrerequisiteState, "the write-ahead log is closed"))
	return err
}
