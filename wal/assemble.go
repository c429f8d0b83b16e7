package wal

import (
	"encoding/binary"
	"math"

	"github.com/tamsim/tamsim/checksum"
	"github.com/tamsim/tamsim/internal/base/pgerr"
)

var le = binary.LittleEndian

// The fields of a data page's header that the log looks at.
const (
	dataPageLower      = 12
	dataPageUpper      = 14
	dataPageHeaderSize = 24
)

// assembler lays records out as bytes. PostgreSQL: XLogRecordAssemble.
type assembler struct {
	fullPageWrites bool
	redo           atomicLSN // of the latest checkpoint
	buf            []byte
}

// assemble returns the bytes of r, which last until the next call, and the
// number of images among them.
func (a *assembler) assemble(r *Record, prev LSN) (record []byte, images int) {
	buf := le.AppendUint64(a.buf[:0], uint64(r.XID)<<32) // after the length, once that is known
	buf = le.AppendUint64(buf, uint64(prev))
	buf = le.AppendUint64(buf, uint64(r.Info)|uint64(r.Rmgr)<<8)

	var id uint8
	for i := range r.Blocks {
		b := &r.Blocks[i]
		sameFile := i > 0 && r.Blocks[i-1].File == b.File
		id = max(id, b.ID)
		buf = appendBlockHeader(buf, id, b, a.needsImage(b), sameFile)
		id++
	}
	buf = appendMainHeader(buf, len(r.Main))
	for id := range r.Blocks {
		b := &r.Blocks[id]
		image := a.needsImage(b)
		if image {
			start, end := b.hole()
			buf = append(append(buf, b.Page[:start]...), b.Page[end:]...)
			images++
		}
		if !image || b.KeepData {
			buf = append(buf, b.Data...)
		}
	}
	buf = append(buf, r.Main...)

	finishRecord(buf)
	if cap(buf) != cap(a.buf) && cap(buf) <= ringSize { // keep no giant's buffer
		a.buf = buf
	}
	return buf, images
}

// needsImage reports whether replay from the redo pointer could meet this
// page torn, with no earlier record to repair it.
func (a *assembler) needsImage(b *BlockRef) bool {
	if b.Page == nil {
		return false
	}
	pageLSN := LSN(le.Uint32(b.Page))<<32 | LSN(le.Uint32(b.Page[4:]))
	return b.ForceImage || a.fullPageWrites && !b.WillInit && pageLSN <= a.redo.Load()
}

// hole returns the unused middle of the page, or 0, 0.
func (b *BlockRef) hole() (start, end int) {
	start, end = int(le.Uint16(b.Page[dataPageLower:])), int(le.Uint16(b.Page[dataPageUpper:]))
	if b.Standard && dataPageHeaderSize <= start && start < end && end <= pageSize {
		return start, end
	}
	return 0, 0
}

func appendBlockHeader(buf []byte, id uint8, b *BlockRef, image, sameFile bool) []byte {
	flags, dataLength := uint8(b.Fork), len(b.Data)
	if image {
		flags |= blockHasImage
	}
	if image && !b.KeepData {
		dataLength = 0
	}
	if dataLength > 0 {
		flags |= blockHasData
	}
	if b.WillInit {
		flags |= blockWillInit
	}
	if sameFile {
		flags |= blockSameFile
	}
	buf = le.AppendUint16(append(buf, id, flags), uint16(dataLength))
	if image {
		buf = appendImageHeader(buf, b)
	}
	if !sameFile {
		buf = le.AppendUint64(buf, defaultTablespace|defaultDatabase<<32)
		buf = le.AppendUint32(buf, uint32(b.File))
	}
	return le.AppendUint32(buf, b.Block)
}

func appendImageHeader(buf []byte, b *BlockRef) []byte {
	start, end := b.hole()
	buf = le.AppendUint16(buf, uint16(pageSize-(end-start)))
	buf = le.AppendUint16(buf, uint16(start))
	if start < end {
		return append(buf, imageApply|imageHasHole)
	}
	return append(buf, imageApply)
}

func appendMainHeader(buf []byte, length int) []byte {
	switch {
	case length == 0:
		return buf
	case length <= math.MaxUint8:
		return append(buf, idMainShort, uint8(length))
	}
	return le.AppendUint32(append(buf, idMainLong), uint32(length))
}

// finishRecord fills in the length and the CRC.
func finishRecord(record []byte) {
	le.PutUint32(record, uint32(len(record)))
	le.PutUint32(record[crcOffset:], recordCRC(record))
}

// recordCRC covers the body, then the header up to the CRC's own field.
func recordCRC(record []byte) uint32 {
	return checksum.CRC32C(checksum.CRC32C(0, record[HeaderSize:]), record[:crcOffset])
}

// validate refuses a record that the format cannot hold.
func (r *Record) validate() error {
	const roomForBlocks = 4 << 20
	if r.Info&infoEncoded != 0 {
		return pgerr.New(pgerr.InternalError, "invalid xlog info mask %02X", r.Info)
	}
	if len(r.Blocks) > maxBlockID+1 || len(r.Main) > maxRecordLength-roomForBlocks {
		return pgerr.New(pgerr.ProgramLimitExceeded, "oversized WAL record").
			WithDetail("It has %d block references and %d bytes of main data.", len(r.Blocks), len(r.Main))
	}
	for id := range r.Blocks {
		switch b := &r.Blocks[id]; {
		case len(b.Data) > math.MaxUint16:
			return pgerr.New(pgerr.ProgramLimitExceeded, "too much WAL data").
				WithDetail("Block reference %d has %d bytes, and the limit is %d.", id, len(b.Data), math.MaxUint16)
		case b.Fork > blockForkMask, int(b.ID)+len(r.Blocks)-1-id > maxBlockID, (b.Page != nil || b.ForceImage) && len(b.Page) != pageSize:
			return pgerr.New(pgerr.InternalError, "invalid WAL block reference").
				WithDetail("Block reference %d has fork %d and a page of %d bytes.", id, b.Fork, len(b.Page))
		}
	}
	return nil
}
