package wal

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/bits"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tamsim/tamsim/internal/base/disk"
	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/tam/vfs"
)

// Config says where a log is and how it is written.
type Config struct {
	FS       vfs.FS
	Dir      string // pg_wal
	SystemID uint64 // ties the segments to one database; 0 reads anyone's

	// SegmentSize is a power of two from 1 MB to 1 GB. Zero means 16 MB, or,
	// for a [Reader], whatever the files say.
	SegmentSize int

	// NoFullPageWrites leaves out the images that repair torn pages.
	NoFullPageWrites bool

	Codec Codec // or nil
}

const defaultSegmentSize = 16 << 20

func validSegmentSize(n int) bool {
	return 1<<20 <= n && n <= 1<<30 && bits.OnesCount(uint(n)) == 1
}

// directory is the log's files. A segment is known by the LSN at which it
// starts, and the methods accept any LSN inside it.
type directory struct {
	Config
	timeline uint32 // the latest
	history  []ancestor
}

func newDirectory(cfg Config) (*directory, error) {
	if cfg.SegmentSize == 0 {
		cfg.SegmentSize = defaultSegmentSize
	}
	if !validSegmentSize(cfg.SegmentSize) {
		return nil, pgerr.New(pgerr.InvalidParameterValue,
			"WAL segment size must be a power of two between 1 MB and 1 GB, not %d bytes", cfg.SegmentSize)
	}
	return &directory{Config: cfg, timeline: timeline}, nil
}

func (d *directory) segmentOffset(at LSN) int64 { return int64(at) & int64(d.SegmentSize-1) }
func (d *directory) segmentStart(at LSN) LSN    { return at - LSN(d.segmentOffset(at)) }
func (d *directory) nextSegment(at LSN) LSN     { return d.segmentStart(at) + LSN(d.SegmentSize) }

// name returns a segment's file name: the timeline, the high half of the LSN,
// and the segment's number within those 4 GB.
func (d *directory) name(at LSN) string {
	return fmt.Sprintf("%08X%08X%08X", d.timelineOf(at), uint32(at>>32), uint32(at)/uint32(d.SegmentSize))
}

func (d *directory) path(at LSN) string { return filepath.Join(d.Dir, d.name(at)) }

func parseName(name string) (timeline, high, number uint32, ok bool) {
	if len(name) != 24 || strings.Trim(name, "0123456789ABCDEF") != "" {
		return 0, 0, 0, false
	}
	_, err := fmt.Sscanf(name, "%8X%8X%8X", &timeline, &high, &number)
	return timeline, high, number, err == nil
}

// segments lists the segments in order, those kept for reuse included.
func (d *directory) segments() ([]LSN, error) {
	names, err := d.FS.List(d.Dir)
	var starts []LSN
	for _, name := range names {
		timeline, high, number, ok := parseName(name)
		start := LSN(high)<<32 + LSN(number)*LSN(d.SegmentSize)
		if ok && timeline == d.timelineOf(start) {
			starts = append(starts, start)
		}
	}
	slices.Sort(starts)
	return starts, disk.Failure("read directory", d.Dir, err)
}

// read fills buf from a file. What is missing reads as zeros.
func (d *directory) read(path string, buf []byte, offset int64) error {
	clear(buf)
	file, err := d.FS.Open(path)
	if err == nil {
		_, err = file.ReadAt(buf, offset)
		_ = file.Close() // it was only read
	}
	if errors.Is(err, io.EOF) || errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return disk.Failure("read file", path, err)
}

func (d *directory) firstHeader(path string) (pageHeader, error) {
	header := make([]byte, longHeaderSize)
	err := d.read(path, header, 0)
	return parsePageHeader(header), err
}

// begun reports whether a segment has been written to under its present name.
func (d *directory) begun(start LSN) (bool, error) {
	h, err := d.firstHeader(d.path(start))
	return d.checkPageHeader(h, start) == nil, err
}

// update opens a segment for writing, creating it if need be, and calls do.
func (d *directory) update(path string, do func(vfs.File) error) error {
	file, err := d.FS.OpenReadWrite(path)
	if err == nil {
		err = errors.Join(do(file), file.Close())
	}
	return disk.Failure("write to file", path, err)
}

// allocate makes sure that a segment exists at its full size, with the disk
// space set aside. PostgreSQL: XLogFileInit.
func (d *directory) allocate(path string) error {
	size := int64(d.SegmentSize)
	return d.update(path, func(file vfs.File) error {
		if has, err := d.FS.Size(path); err != nil || has >= size {
			return err
		}
		if err := file.Allocate(0, size); err != nil {
			return err
		}
		_, err := file.WriteAt([]byte{0}, size-1)
		return err
	})
}

// remove deletes a file, if it exists.
func (d *directory) remove(path string) error {
	if err := d.FS.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return disk.Failure("remove file", path, err)
	}
	return nil
}

// sync makes the files' names durable.
func (d *directory) sync() error {
	return disk.Failure("fsync directory", d.Dir, d.FS.SyncDir(d.Dir))
}

// progress is the log's [disk.Note], which follows each flush. Losing it loses no record.
type progress struct {
	Flushed LSN
	// Closed vouches that nothing was written after that, which spares the next Open some work.
	Closed bool
}

func (d *directory) note() *disk.Note {
	return &disk.Note{FS: d.FS, Name: filepath.Join(d.Dir, "synced")}
}

func (p progress) write(note *disk.Note) error {
	body, _ := binary.Append(nil, le, p) // its size is fixed
	return note.Write(body)
}

func (d *directory) progress() (p progress, _ error) {
	body, err := d.note().Read()
	_, _ = binary.Decode(body, le, &p) // without a note, nothing is known
	return p, disk.Failure("read file", d.note().Name, err)
}
