package wal

import (
	"bytes"
	"errors"
	"io"
	"path/filepath"

	"github.com/tamsim/tamsim/internal/base/event"
	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/tam/vfs"
)

// Replay calls apply for each record from the redo pointer from to the end of
// the log, and leaves the log writable there. A record is valid only during
// the call. The log is known to reach through, the end of the checkpoint's
// record, so an earlier end is an error. PostgreSQL: PerformWalRecovery.
//
// After a clean [Log.Close], Replay neither writes nor syncs.
func (l *Log) Replay(from, through LSN, apply func(*Record) error) error {
	if l.started.Load() {
		return pgerr.New(pgerr.ObjectNotInPrerequisiteState, "the write-ahead log is in use already")
	}
	r, err := newReader(l.dir, from)
	if err != nil {
		return err
	}
	r.Require(through)
	// A killed process leaves records in the kernel's cache only. Pages that
	// redo changes may be written, so the records must be durable first.
	r.syncFirst = !r.known.Closed
	if r.syncFirst {
		if err := l.dir.sync(); err != nil {
			return err
		}
	}
	for {
		record, err := r.Next()
		if errors.Is(err, io.EOF) {
			return l.resume(from, r)
		}
		if err == nil {
			event.Report(l.observer, event.RecordReplayed{LSN: uint64(record.LSN)})
			err = apply(record)
		}
		if err != nil {
			return err
		}
	}
}

// resume makes the log writable where the reader has stopped.
func (l *Log) resume(redo LSN, r *Reader) error {
	closed := r.known == progress{Flushed: r.end, Closed: true}
	if !closed {
		if err := l.dir.erase(r.end, r.stopped.at); err != nil {
			return err
		}
	}
	tail := make([]byte, r.end.pageOffset())
	if err := l.dir.read(l.dir.path(r.end), tail, l.dir.segmentOffset(r.end.pageStart())); err != nil {
		return err
	}
	l.start(redo, r.prev, progress{r.end, closed}, tail)
	return nil
}

// erase destroys all that a crash left beyond the end of the log, up to the
// end of the segment that holds last.
//
// A crash can lose one block and keep the next. Were that left in place, new
// records might end just where an old one starts, and after a second crash the
// old one would pass every check: a change of a forgotten transaction, applied
// to pages that have since taken another course.
func (d *directory) erase(end, last LSN) error {
	// Format 2 kept its next segment, and its note, in files of their own.
	if err := errors.Join(d.remove(filepath.Join(d.Dir, "xlogtemp")), d.remove(filepath.Join(d.Dir, "closed"))); err != nil {
		return err
	}
	// From the back, so that a crash here leaves no gap that looks like damage.
	for start := d.segmentStart(last); start >= max(end, 1); start -= LSN(d.SegmentSize) {
		if err := d.remove(d.path(start)); err != nil {
			return err
		}
		if err := d.sync(); err != nil {
			return err
		}
	}
	if d.segmentOffset(end) == 0 {
		return nil
	}
	return d.update(d.path(end), func(file vfs.File) error {
		return zeroRange(file, d.segmentOffset(end), int64(d.SegmentSize))
	})
}

// zeroRange durably zeroes part of a file, skipping what is zero already.
func zeroRange(file vfs.File, from, to int64) error {
	found, zeros := make([]byte, readSize), make([]byte, readSize)
	for ; from < to; from += readSize {
		n, err := file.ReadAt(found, from)
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		if bytes.Equal(found[:n], zeros[:n]) {
			continue
		}
		if _, err := file.WriteAt(zeros[:n], from); err != nil {
			return err
		}
	}
	return file.Sync()
}
