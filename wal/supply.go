package wal

import (
	"path/filepath"
	"sync"

	"github.com/tamsim/tamsim/internal/base/disk"
)

// supply is the state of the segment files that lie ahead of the log's end.
// They come from [Log.Recycle], or else are made new.
type supply struct {
	lock      sync.Mutex // for creating and renaming them
	preparing sync.WaitGroup
	prepared  bool // a new one waits under a temporary name
}

// reserve sets aside the segments for the bytes from at to end. A full disk
// must show here, where a record can still be refused, and not in the writer.
func (l *Log) reserve(at, end LSN) error {
	l.supply.lock.Lock()
	defer l.supply.lock.Unlock()
	if l.sealed {
		// The writer syncs the directory before its first write.
		if err := l.dir.remove(l.dir.note(closedNote).Name); err != nil {
			return err
		}
		l.sealed = false
	}
	for start := max(l.reserved, l.dir.segmentStart(at)); start < end; start = l.reserved {
		if err := l.provide(start); err != nil {
			if start >= at { // it holds no record: give back what space it got
				_ = l.dir.remove(l.dir.path(start))
			}
			return err
		}
		l.reserved = l.dir.nextSegment(start)
	}
	return nil
}

// provide makes sure of one segment.
func (l *Log) provide(start LSN) error {
	if path := l.dir.path(start); l.supply.prepared && disk.Missing(l.dir.FS, path) {
		l.supply.prepared = false
		return fileError("rename file", l.dir.preparedPath(), l.dir.FS.Rename(l.dir.preparedPath(), path))
	}
	return l.dir.allocate(l.dir.path(start))
}

// prepareAhead makes the next segment in the background, if the record from
// start to end has passed the first quarter of this one. Reserving space takes
// about as long as writing it. PostgreSQL: PreallocXlogFiles.
func (l *Log) prepareAhead(start, end LSN) {
	if mark := l.dir.segmentStart(end) + LSN(l.dir.SegmentSize/4); start >= mark || end < mark {
		return
	}
	l.supply.preparing.Go(func() {
		l.supply.lock.Lock()
		defer l.supply.lock.Unlock()
		if l.supply.prepared || !disk.Missing(l.dir.FS, l.dir.path(l.dir.nextSegment(end))) {
			return
		}
		// If this fails, reserve will try for itself, and can report.
		l.supply.prepared = l.dir.allocate(l.dir.preparedPath()) == nil
		if !l.supply.prepared {
			_ = l.dir.remove(l.dir.preparedPath())
		}
	})
}

// preparedPath is not a segment's name, since pg_waldump may take any of those
// for a sample, and gives up on one of zeros.
func (d *directory) preparedPath() string { return filepath.Join(d.Dir, "xlogtemp") }

// Recycle gives up the segments that end at or before the given position. It
// renames them to serve again, since rewriting a file is cheaper than growing
// one, until spare bytes lie ready; the rest it deletes.
// PostgreSQL: RemoveOldXlogFiles.
func (l *Log) Recycle(before LSN, spare int64) error {
	if !l.started.Load() {
		return nil
	}
	l.supply.lock.Lock()
	defer l.supply.lock.Unlock()
	segments, err := l.dir.segments()
	if err != nil || len(segments) == 0 {
		return err
	}
	// The writer still holds the segment with the last flushed byte.
	before = min(before, l.writer.flushed.Load()-1)
	unused := l.dir.nextSegment(l.inserted.Load() - 1)
	next := max(unused, l.dir.nextSegment(segments[len(segments)-1]))
	for _, old := range segments {
		if l.dir.nextSegment(old) > before {
			break
		}
		if int64(l.dir.nextSegment(next)-unused) <= spare {
			err = fileError("rename file", l.dir.path(old), l.dir.FS.Rename(l.dir.path(old), l.dir.path(next)))
			next = l.dir.nextSegment(next)
		} else {
			err = l.dir.remove(l.dir.path(old))
		}
		if err != nil {
			return err
		}
	}
	return nil
}
