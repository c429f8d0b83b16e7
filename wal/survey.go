package wal

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tamsim/tamsim/internal/base/disk"
	"github.com/tamsim/tamsim/internal/base/pgerr"
)

// surveyDirectory learns from the files what a reader was not told: the
// segment size, and the latest timeline with those that led to it.
func surveyDirectory(cfg Config) (*directory, error) {
	dir, err := newDirectory(cfg)
	if err != nil {
		return nil, err
	}
	names, err := cfg.FS.List(cfg.Dir)
	if err != nil {
		return nil, disk.Failure("read directory", cfg.Dir, err)
	}
	slices.Sort(names)
	for _, name := range slices.Backward(names) {
		timeline, _, _, ok := parseName(name)
		if !ok {
			continue
		}
		h, err := dir.firstHeader(filepath.Join(cfg.Dir, name))
		if err != nil {
			return nil, err
		}
		if h.magic == pageMagic && validSegmentSize(h.segmentSize) {
			dir.timeline = timeline
			if cfg.SegmentSize == 0 {
				dir.SegmentSize = h.segmentSize
			}
			break
		}
	}
	return dir, dir.readHistory()
}

// ancestor is an earlier timeline, and where the next one branched off it.
type ancestor struct {
	timeline uint32
	end      LSN
}

// readHistory reads the file that a server writes when it starts a timeline:
// a line for each ancestor, oldest first. PostgreSQL: readTimeLineHistory.
func (d *directory) readHistory() error {
	if d.timeline == timeline {
		return nil
	}
	path := filepath.Join(d.Dir, fmt.Sprintf("%08X.history", d.timeline))
	text, err := disk.ReadFile(d.FS, path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for line := range strings.Lines(string(text)) {
		var parent, high, low uint32
		if _, err := fmt.Sscanf(line, "%d %X/%X", &parent, &high, &low); err == nil { // else a comment
			d.history = append(d.history, ancestor{parent, LSN(high)<<32 | LSN(low)})
		}
	}
	return disk.Failure("read file", path, err)
}

// timelineOf returns the timeline whose file holds a segment. That of a branch
// belongs to the newer one, which starts with a copy of the older one's part.
func (d *directory) timelineOf(at LSN) uint32 {
	for _, a := range d.history {
		if d.nextSegment(at) <= a.end {
			return a.timeline
		}
	}
	return d.timeline
}

// oldestSegment returns the first of the unbroken run of files that leads to
// the latest segment. A crash can bring back a stray older one.
func (d *directory) oldestSegment() (LSN, error) {
	segments, err := d.segments()
	if err != nil {
		return 0, err
	}
	var oldest LSN
	for i, start := range slices.Backward(segments) {
		if oldest != 0 && d.nextSegment(start) != segments[i+1] {
			break
		}
		begun, err := d.begun(start)
		if err != nil {
			return 0, err
		}
		if begun {
			oldest = start
		}
	}
	if oldest == 0 {
		return 0, pgerr.New(pgerr.UndefinedFile, "could not find any WAL file of PostgreSQL 18 in %q", d.Dir)
	}
	return oldest, nil
}

// seekOldest moves to the first record that starts in the oldest segment or
// after it. PostgreSQL: XLogFindNextRecord.
func (r *Reader) seekOldest() (err error) {
	r.end, err = r.dir.oldestSegment()
	if err != nil {
		return err
	}
	for {
		_, h, err := r.readPage(r.end)
		if err != nil || h.flags&pageContinues == 0 {
			return nil // Next meets the same error, and knows what it means
		}
		if rest := r.dir.headerSize(r.end) + align(h.remaining); rest < pageSize {
			r.end += LSN(rest)
			return nil
		}
		r.end += pageSize
	}
}
