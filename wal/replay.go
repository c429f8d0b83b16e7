package wal

import (
	"bytes"
	"cmp"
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
	// A killed process leaves records in the kernel's cache only. Pages that
	// redo changes may be written, so the records must be durable first.
	r.syncFirst = r.sealed == 0
	if r.syncFirst {
		if err := l.dir.sync(); err != nil {
			return err
		}
	}
	r.Require(through)
	tail, err := r.replay(func(record *Record) error {
		event.Report(l.observer, event.RecordReplayed{LSN: uint64(record.LSN)})
		return apply(record)
	})
	if closeErr := r.Close(); err != nil || closeErr != nil {
		return cmp.Or(err, closeErr)
	}
	l.sealed = r.sealed == r.end
	if !l.sealed {
		if err := l.dir.erase(r.end, r.stopped.at); err != nil {
			return err
		}
	}
	l.start(from, r.prev, r.end, tail)
	return nil
}

// replay applies every record, and returns the last page up to the end.
func (r *Reader) replay(apply func(*Record) error) (tail []byte, err error) {
	for {
		record, err := r.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return nil, err
		}
		if err := apply(record); err != nil {
			return nil, err
		}
	}
	if r.end.pageOffset() == 0 {
		return nil, nil
	}
	page, _, err := r.readPage(r.end.pageStart())
	if err != nil {
		return nil, err
	}
	return page[:r.end.pageOffset()], nil
}

// erase destroys all that a crash left beyond the end of the log, up to the
// end of the segment that holds last.
//
// A crash can lose one block and keep the next. Were that left in place, new
// records might end just where an old one starts, and after a second crash the
// old one would pass every check: a change of a forgotten transaction, applied
// to pages that have since taken another course.
func (d *directory) erase(end, last LSN) error {
	if err := d.remove(filepath.Join(d.Dir, "xlogtemp")); err != nil { // format 2 prepared its next segment there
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
		n := min(readSize, to-from)
		if err := readAt(file, found[:n], from); err != nil {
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
