package wal

import (
	"errors"
	"fmt"
	"io"

	"github.com/tamsim/tamsim/internal/base/disk"
	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/tam/vfs"
)

const readSize = 256 << 10

// PostgreSQL's record that skips the rest of its segment.
const (
	rmgrXLOG   RmgrID = 0
	infoSwitch uint8  = 0x40
)

// Reader reads a log's records in order: ours, or PostgreSQL 18's along
// the history of its latest timeline. PostgreSQL: XLogReaderState.
type Reader struct {
	dir       *directory
	known     progress // an earlier end is damage
	syncFirst bool

	prev, end LSN    // of the latest record
	raw       []byte // its bytes
	expanded  []byte // the same, as the codec gave them back
	decoder   decoder
	stopped   *flaw // why there is no next one

	window   []byte // pages read ahead
	windowAt LSN    // or 0
}

// flaw is a failed check: the end of the log, unless there is proof of more.
type flaw struct {
	at     LSN // how far the reader got
	reason error
}

func (f *flaw) Error() string { return f.reason.Error() }

// NewReader returns a reader whose first record is the one at from. If from
// is 0, it is the oldest from which the segments run unbroken to the end.
func NewReader(cfg Config, from LSN) (*Reader, error) {
	dir, err := surveyDirectory(cfg)
	if err != nil {
		return nil, err
	}
	r, err := newReader(dir, from)
	if err == nil && from == 0 {
		err = r.seekOldest()
	}
	return r, err
}

func newReader(dir *directory, from LSN) (*Reader, error) {
	known, err := dir.progress()
	return &Reader{dir: dir, known: known, end: from, window: make([]byte, readSize)}, err
}

// Require tells the reader that the log was flushed up to through, so that an
// earlier end is damage.
func (r *Reader) Require(through LSN) {
	if through > r.known.Flushed {
		r.known = progress{Flushed: through}
	}
}

// Next returns the next record, which is valid until the next call. At the end
// of the log it returns [io.EOF]. A record that must once have been intact and
// is not gets an error that names its file and offset.
// PostgreSQL: XLogReadRecord.
func (r *Reader) Next() (*Record, error) {
	if r.stopped == nil {
		record, err := r.readRecord()
		r.stopped, _ = errors.AsType[*flaw](err)
		if r.stopped == nil {
			return record, err
		}
	}
	if r.end < r.known.Flushed && r.known.Closed {
		return nil, r.damage("The log was closed at %v.", r.known.Flushed)
	} else if r.end < r.known.Flushed {
		return nil, r.damage("The log was flushed up to %v.", r.known.Flushed)
	}
	later := r.dir.nextSegment(r.stopped.at)
	switch begun, err := r.dir.begun(later); {
	case err != nil:
		return nil, err
	case begun:
		return nil, r.damage("The log goes on in segment %s.", r.dir.name(later))
	}
	return nil, io.EOF
}

// damage reports the flaw that stopped the reader, with the proof that it is
// not the end of the log.
func (r *Reader) damage(proof string, args ...any) error {
	at := r.dir.skipHeader(r.end)
	if r.dir.segmentStart(at) != r.dir.segmentStart(r.stopped.at) {
		at = r.stopped.at
	}
	offset := r.dir.segmentOffset(at)
	return pgerr.New(pgerr.DataCorrupted, "invalid WAL record at %v in file %q, block %d, offset %d: %v",
		r.dir.skipHeader(r.end), r.dir.path(at), offset/pageSize, offset, r.stopped).WithDetail(proof, args...)
}

func (r *Reader) readRecord() (*Record, error) {
	start, end, err := r.gather()
	if err != nil {
		return nil, err
	}
	last := end - 1
	if prev := LSN(le.Uint64(r.raw[prevOffset:])); prev >= start || r.prev != 0 && prev != r.prev {
		return nil, &flaw{last, fmt.Errorf("record with incorrect prev-link %v", prev)}
	}
	if le.Uint32(r.raw[crcOffset:]) != recordCRC(r.raw) {
		return nil, &flaw{last, errors.New("incorrect resource manager data checksum")}
	}
	record, err := r.decode(start)
	if err != nil {
		return nil, err
	}
	if record.Rmgr == rmgrXLOG && record.Info&0xF0 == infoSwitch {
		end = r.dir.nextSegment(last)
	}
	record.LSN, record.End, record.Length = start, end, len(r.raw)
	r.prev, r.end = start, end
	return record, nil
}

// gather collects the next record's bytes from its pages into r.raw. The buffer
// grows only as pages prove valid, so a garbage length costs no memory.
func (r *Reader) gather() (start, end LSN, err error) {
	start = r.dir.skipHeader(r.end)
	page, h, err := r.readPage(start.pageStart())
	if err != nil {
		return 0, 0, err
	}
	if start%8 != 0 || start.pageOffset() < r.dir.headerSize(start) || start != r.end && h.flags&pageContinues != 0 {
		return 0, 0, &flaw{start, errors.New("no record starts here")}
	}
	length := int(le.Uint32(page[start.pageOffset():]))
	if length < HeaderSize || length > maxRecordLength {
		return 0, 0, &flaw{start, fmt.Errorf("invalid record length %d", length)}
	}
	r.raw = r.raw[:0]
	for at := start; ; at = r.dir.skipHeader(at) {
		n := min(length-len(r.raw), pageSize-at.pageOffset())
		r.raw = append(r.raw, page[at.pageOffset():][:n]...)
		at += LSN(align(n))
		if len(r.raw) == length {
			return start, at, nil
		}
		page, h, err = r.readPage(at)
		switch {
		case err != nil:
			return 0, 0, err
		case h.flags&(pageOverwrites|pageContinues) == pageOverwrites:
			r.end = at
			return r.gather()
		case h.flags&pageContinues == 0 || h.remaining != length-len(r.raw):
			return 0, 0, &flaw{at, fmt.Errorf("invalid contrecord length %d (expected %d)", h.remaining, length-len(r.raw))}
		}
	}
}

// readPage returns the page at address, and its checked header.
func (r *Reader) readPage(address LSN) ([]byte, pageHeader, error) {
	if err := r.moveWindow(address - address%readSize); err != nil {
		return nil, pageHeader{}, err
	}
	page := r.window[address-r.windowAt:][:pageSize]
	h := parsePageHeader(page)
	if err := r.dir.checkPageHeader(h, address); err != nil {
		return nil, h, &flaw{address, err}
	}
	return page, h, nil
}

func (r *Reader) moveWindow(to LSN) error {
	if r.windowAt == to {
		return nil
	}
	path, newSegment := r.dir.path(to), r.dir.segmentStart(r.windowAt) != r.dir.segmentStart(to)
	if newSegment && disk.Missing(r.dir.FS, path) {
		return &flaw{to, errors.New("the file is missing")}
	}
	if newSegment && r.syncFirst {
		if err := r.dir.update(path, vfs.File.Sync); err != nil {
			return err
		}
	}
	if err := r.dir.read(path, r.window, r.dir.segmentOffset(to)); err != nil {
		r.windowAt = 0
		return err
	}
	r.windowAt = to
	return nil
}
