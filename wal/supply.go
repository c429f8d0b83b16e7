package wal

import "github.com/tamsim/tamsim/internal/base/disk"

// The segment files that lie ahead of the log's end are old ones renamed, or else are made new.

// reserve sets aside the segments for the bytes from at to end. A full disk
// must show here, where a record can still be refused, and not in the writer.
func (l *Log) reserve(at, end LSN) error {
	l.supplyLock.Lock()
	defer l.supplyLock.Unlock()
	for start := max(l.reserved, l.dir.segmentStart(at)); start < end; start = l.reserved {
		if err := l.dir.allocate(l.dir.path(start)); err != nil {
			if start >= at { // it holds no record: give back what space it got
				_ = l.dir.remove(l.dir.path(start))
			}
			return err
		}
		l.reserved = l.dir.nextSegment(start)
	}
	return nil
}

// Recycle gives up the segments that end at or before the given position. It
// renames them to serve again, since rewriting a file is cheaper than growing
// one, until spare bytes lie ready; the rest it deletes.
// PostgreSQL: RemoveOldXlogFiles.
func (l *Log) Recycle(before LSN, spare int64) error {
	if !l.started.Load() {
		return nil
	}
	l.supplyLock.Lock()
	defer l.supplyLock.Unlock()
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
			err = disk.Failure("rename file", l.dir.path(old), l.dir.FS.Rename(l.dir.path(old), l.dir.path(next)))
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
