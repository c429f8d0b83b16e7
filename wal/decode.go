package wal

import (
	"errors"
	"fmt"
	"slices"

	"github.com/tamsim/tamsim/internal/pg/pglz"
)

var errRecordLength = errors.New("record with invalid length")

// cursor takes fields off the front of a record. Past the end it yields zeros
// and remembers, so that the caller checks once.
type cursor struct {
	rest  []byte
	short bool
}

func (c *cursor) take(n int) []byte {
	if n > len(c.rest) {
		c.rest, c.short = nil, true
		return make([]byte, 4)
	}
	field := c.rest[:n:n]
	c.rest = c.rest[n:]
	return field
}

func (c *cursor) uint8() uint8   { return c.take(1)[0] }
func (c *cursor) uint16() int    { return int(le.Uint16(c.take(2))) }
func (c *cursor) uint32() uint32 { return le.Uint32(c.take(4)) }

// blockHeader is what a block's header says about its bytes further on.
type blockHeader struct {
	dataLength            int
	imageFlags            uint8
	holeStart, holeLength int
}

// decoder undoes the assembler's work. PostgreSQL: DecodeXLogRecord.
type decoder struct {
	record  Record
	headers [maxBlockID + 1]blockHeader
	pages   [maxBlockID + 1][]byte // for images, made as needed
}

// Decode parses the bytes of one record, without checking its CRC. The result
// points into raw, and has no LSN and no End.
func Decode(raw []byte) (*Record, error) {
	return new(decoder).decode(raw)
}

// decode parses a whole record. The result points into raw.
func (d *decoder) decode(raw []byte) (*Record, error) {
	if len(raw) < HeaderSize {
		return nil, errRecordLength
	}
	r := &d.record
	*r = Record{
		Length: len(raw), XID: XID(le.Uint32(raw[4:])), Prev: LSN(le.Uint64(raw[prevOffset:])),
		Info: raw[infoOffset], Rmgr: RmgrID(raw[infoOffset+1]), Blocks: r.Blocks[:0],
	}
	c := cursor{rest: raw[HeaderSize:]}
	if err := d.decodeHeaders(&c); err != nil {
		return nil, err
	}
	for i := range r.Blocks {
		if b := &r.Blocks[i]; b.ImageLength > 0 {
			if err := d.restoreImage(i, c.take(b.ImageLength)); err != nil {
				return nil, err
			}
		}
		if n := d.headers[i].dataLength; n > 0 {
			r.Blocks[i].Data = c.take(n)
		}
	}
	if len(c.rest) > 0 {
		r.Main = slices.Clip(c.rest)
	}
	return r, nil
}

// decodeHeaders reads headers until the bytes that they announce are exactly
// those that are left.
func (d *decoder) decodeHeaders(c *cursor) error {
	announced := 0
	for len(c.rest) > announced {
		switch id := c.uint8(); id {
		case idMainShort:
			announced += int(c.uint8())
			return c.expect(announced)
		case idMainLong:
			announced += int(c.uint32())
			return c.expect(announced)
		case idOrigin:
			c.take(2)
		case idToplevelXID:
			c.take(4)
		default:
			n, err := d.decodeBlockHeader(c, id)
			if err != nil {
				return err
			}
			announced += n
		}
	}
	return c.expect(announced)
}

func (c *cursor) expect(left int) error {
	if c.short || len(c.rest) != left {
		return errRecordLength
	}
	return nil
}

// decodeBlockHeader adds a block to the record, and returns its length.
func (d *decoder) decodeBlockHeader(c *cursor, id uint8) (int, error) {
	earlier := d.record.Blocks
	if id > maxBlockID || len(earlier) > 0 && id <= earlier[len(earlier)-1].ID {
		return 0, fmt.Errorf("invalid block_id %d", id)
	}
	flags := c.uint8()
	b := BlockRef{ID: id, Fork: Fork(flags & blockForkMask), WillInit: flags&blockWillInit != 0}
	h := blockHeader{dataLength: c.uint16()}
	if (flags&blockHasData != 0) != (h.dataLength > 0) {
		return 0, fmt.Errorf("block_id %d has flags 0x%02X and %d bytes of data", id, flags, h.dataLength)
	}
	if flags&blockHasImage != 0 && !h.decodeImageHeader(c, &b) {
		return 0, fmt.Errorf("block_id %d has an image of impossible size", id)
	}
	switch {
	case flags&blockSameFile == 0:
		b.Tablespace, b.Database, b.File = c.uint32(), c.uint32(), FileNumber(c.uint32())
	case len(earlier) == 0:
		return 0, fmt.Errorf("block_id %d refers to a previous relation, but there is none", id)
	default:
		last := &earlier[len(earlier)-1]
		b.Tablespace, b.Database, b.File = last.Tablespace, last.Database, last.File
	}
	b.Block = c.uint32()
	d.headers[len(earlier)], d.record.Blocks = h, append(earlier, b)
	return b.ImageLength + h.dataLength, nil
}

func (h *blockHeader) decodeImageHeader(c *cursor, b *BlockRef) (valid bool) {
	b.ImageLength, h.holeStart, h.imageFlags = c.uint16(), c.uint16(), c.uint8()
	b.Standard = h.imageFlags&imageHasHole != 0
	switch {
	case h.imageFlags&imageCompressed == 0:
		h.holeLength = pageSize - b.ImageLength
	case b.Standard:
		h.holeLength = c.uint16()
	}
	return b.ImageLength > 0 && h.holeLength >= 0 && b.Standard == (h.holeLength > 0) &&
		h.holeStart+h.holeLength <= pageSize
}

// restoreImage rebuilds the page of the i-th block. PostgreSQL: RestoreBlockImage.
func (d *decoder) restoreImage(i int, stored []byte) error {
	if d.pages[i] == nil {
		d.pages[i] = make([]byte, pageSize)
	}
	h, page := d.headers[i], d.pages[i]
	switch h.imageFlags & imageCompressed {
	case 0:
		copy(page, stored)
	case imagePGLZ:
		if pglz.Decompress(page[:pageSize-h.holeLength], stored) != nil {
			return errors.New("could not decompress image")
		}
	default:
		return nil
	}
	holeEnd := h.holeStart + h.holeLength
	copy(page[holeEnd:], page[h.holeStart:])
	clear(page[h.holeStart:holeEnd])
	d.record.Blocks[i].Page = page
	return nil
}
