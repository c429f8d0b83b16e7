package wal

import "fmt"

const (
	pageSize        = 8192
	pageMagic       = 0xD118 // changes with each major version of PostgreSQL
	shortHeaderSize = 24
	longHeaderSize  = 40
	timeline        = 1 // ours never forks
)

// The flags of a page.
const (
	pageContinues  = 0x1 // it starts with the rest of a record
	pageLongHeader = 0x2
	pageRemovable  = 0x4 // no backup depends on its images
	pageOverwrites = 0x8 // the rest of the record before it was lost in a crash
	pageAllFlags   = 0xF
)

func (l LSN) pageOffset() int { return int(l % pageSize) }
func (l LSN) pageStart() LSN  { return l - l%pageSize }

// align rounds up to where a record may start.
func align(n int) int { return (n + 7) &^ 7 }

// pageHeader is the start of a page. PostgreSQL: XLogLongPageHeaderData.
type pageHeader struct {
	magic, flags uint16
	address      LSN
	remaining    int // bytes of a record begun on an earlier page

	// Only on a segment's first page.
	systemID              uint64
	segmentSize, pageSize int
}

func parsePageHeader(page []byte) pageHeader {
	h := pageHeader{
		magic: le.Uint16(page), flags: le.Uint16(page[2:]),
		address: LSN(le.Uint64(page[8:])), remaining: int(le.Uint32(page[16:])),
	}
	if h.flags&pageLongHeader != 0 {
		h.systemID = le.Uint64(page[24:])
		h.segmentSize, h.pageSize = int(le.Uint32(page[32:])), int(le.Uint32(page[36:]))
	}
	return h
}

// headerSize returns the size of the header of the page that holds at.
func (d *directory) headerSize(at LSN) int {
	if d.segmentOffset(at) < pageSize {
		return longHeaderSize
	}
	return shortHeaderSize
}

// skipHeader returns where the bytes that follow at really go.
func (d *directory) skipHeader(at LSN) LSN {
	if at.pageOffset() == 0 {
		return at + LSN(d.headerSize(at))
	}
	return at
}

// advance returns the end of n bytes that follow at.
func (d *directory) advance(at LSN, n int) LSN {
	for n > 0 {
		at = d.skipHeader(at)
		step := min(n, pageSize-at.pageOffset())
		at, n = at+LSN(step), n-step
	}
	return at
}

// putPageHeader starts the page at address, on which a record has remaining
// bytes to go.
func (d *directory) putPageHeader(page []byte, address LSN, remaining int) {
	flags := uint16(pageRemovable)
	if remaining > 0 {
		flags |= pageContinues
	}
	if d.segmentOffset(address) == 0 {
		flags |= pageLongHeader
		le.PutUint64(page[24:], d.SystemID)
		le.PutUint32(page[32:], uint32(d.SegmentSize))
		le.PutUint32(page[36:], pageSize)
	}
	le.PutUint16(page, pageMagic)
	le.PutUint16(page[2:], flags)
	le.PutUint32(page[4:], timeline)
	le.PutUint64(page[8:], uint64(address))
	le.PutUint64(page[16:], uint64(remaining)) // and the padding
}

// checkPageHeader says why h cannot head the page at address.
// PostgreSQL: XLogReaderValidatePageHeader.
func (d *directory) checkPageHeader(h pageHeader, address LSN) error {
	first := d.segmentOffset(address) == 0
	switch {
	case h.magic != pageMagic:
		return fmt.Errorf("invalid magic number %04X", h.magic)
	case h.flags&^pageAllFlags != 0, first != (h.flags&pageLongHeader != 0):
		return fmt.Errorf("invalid info bits %04X", h.flags)
	case h.address != address:
		return fmt.Errorf("unexpected pageaddr %v", h.address)
	case first && d.SystemID != 0 && h.systemID != d.SystemID:
		return fmt.Errorf("WAL file is from different database system: its identifier is %d, not %d", h.systemID, d.SystemID)
	case first && (h.segmentSize != d.SegmentSize || h.pageSize != pageSize):
		return fmt.Errorf("unexpected segment size %d or page size %d", h.segmentSize, h.pageSize)
	}
	return nil
}
