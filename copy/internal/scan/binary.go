package scan

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"slices"

	"github.com/tamsim/tamsim/internal/base/pgerr"
)

// Signature starts input in the binary format, in which every number is big-endian:
//
//	header   signature, flags (4), length (4) of an extension to skip
//	row      field count (2), then for each a length (4; -1 is NULL) and the bytes
//	trailer  a field count of -1
const Signature = "PGCOPY\n\377\r\n\x00"

// binaryState is a Scanner's place in the binary format, whose rows have no text,
// and whose lines count rows.
type binaryState struct {
	started   bool // the header's fixed part has been read
	extension int  // bytes of the header still to skip

	// Broken is why the last row's last fields are [Missing]. That is not an error
	// yet: a bad value before them comes first.
	Broken error
}

// scanBinary is Scan. An error in the header is no [*Fault], since it has no row.
func (s *Scanner) scanBinary(out *Rows, limit int) error {
	if err := s.skipHeader(); err != nil {
		return err
	}
	for ; limit > 0 && s.Broken == nil; limit-- {
		row := Row{Line: s.line + 1}
		if err := s.checkCount(); err != nil {
			if errors.Is(err, ErrStarved) || errors.Is(err, io.EOF) {
				return err
			}
			return &Fault{Err: err, Row: row}
		}
		fields := slices.Grow(out.Fields, len(s.Columns))[:len(out.Fields)+len(s.Columns)]
		end, err := s.splitBinary(fields[len(out.Fields):])
		if err != nil && errors.Is(err, ErrStarved) {
			return err
		}
		out.Rows, out.Fields = append(out.Rows, row), fields
		s.start, s.line, s.Broken = end, row.Line, err
	}
	return nil
}

// short explains input that stops too soon: by ifEnded if that is its end.
func (s *Scanner) short(ifEnded error) error {
	switch {
	case s.in.Err == nil:
		return ErrStarved
	case s.in.AtEOF():
		return ifEnded
	}
	return pgerr.From(s.in.Err)
}

func (s *Scanner) skipHeader() error {
	if !s.started {
		if err := s.checkHeader(s.in.Buf[:s.in.Len]); err != nil {
			return err
		}
		s.started = true
	}
	n := min(s.extension, s.in.Len-s.start)
	s.start += n
	s.extension -= n
	if s.extension > 0 {
		return s.short(badHeader("wrong length"))
	}
	return nil
}

func badHeader(why string) error { return badFormat("invalid COPY file header (%s)", why) }

func (s *Scanner) checkHeader(head []byte) error {
	const flags, length, end = len(Signature), len(Signature) + 4, len(Signature) + 8
	const withOIDs = 1 << 16
	switch {
	case len(head) < flags:
		return s.short(badFormat("%s", ErrSignature))
	case string(head[:flags]) != Signature:
		return badFormat("%w", ErrSignature)
	case len(head) < length:
		return s.short(badHeader("missing flags"))
	case int32At(head, flags)&withOIDs != 0:
		return badHeader("WITH OIDS")
	case int32At(head, flags)>>16 != 0:
		return badFormat("unrecognized critical flags in COPY file header")
	case len(head) < end:
		return s.short(badHeader("missing length"))
	case int32At(head, length) < 0:
		return badHeader("missing length")
	}
	s.start, s.extension = end, int32At(head, length)
	return nil
}

func int32At(b []byte, at int) int { return int(int32(binary.BigEndian.Uint32(b[at : at+4]))) }

// checkCount judges the next row's count of fields. The input may end after the
// trailer, or without one.
func (s *Scanner) checkCount() error {
	row := s.in.Buf[s.start:s.in.Len]
	if len(row) < 2 {
		return s.short(io.EOF)
	}
	switch count := int(int16(binary.BigEndian.Uint16(row))); {
	case count == -1 && len(row) > 2:
		return badFormat("received copy data after EOF marker")
	case count == -1:
		return s.short(io.EOF)
	case count != len(s.Columns):
		return badFormat("row field count is %d, expected %d", count, len(s.Columns))
	}
	return nil
}

// splitBinary fills in the next row's fields, and returns where it ends.
func (s *Scanner) splitBinary(fields []Field) (end int, err error) {
	buf := s.in.Buf[:min(s.in.Len, s.start+s.MaxRowBytes)]
	end = s.start + 2
	for i := range fields {
		n := 0
		if end+4 <= len(buf) {
			n = int32At(buf, end)
		}
		next := end + 4 + max(n, 0)
		if n < Null || next > len(buf) {
			for k := i; k < len(fields); k++ {
				fields[k] = Field{Len: Missing}
			}
			return end, s.badField(n, next)
		}
		fields[i], end = Field{Start: uint32(end + 4), Len: int32(n)}, next
	}
	return end, nil
}

// badField explains a field of length n that cannot be taken, and would end at end.
func (s *Scanner) badField(n, end int) error {
	switch {
	case n < Null:
		return badFormat("invalid field size")
	case end-s.start > s.MaxRowBytes:
		return s.rowTooLong()
	}
	return s.short(badFormat("unexpected EOF in COPY data"))
}

// guessBinaryCut returns the end of the last row that has a count of fields both at
// its start and after its end, or 0.
func guessBinaryCut(input []byte, columns int) int {
	count := binary.BigEndian.AppendUint16(nil, uint16(columns))
	for start := bytes.LastIndex(input, count); start >= 0; start = bytes.LastIndex(input[:start], count) {
		end, fields := start+len(count), 0
		for ; fields < columns && end+4 <= len(input); fields++ {
			end += 4 + max(int32At(input, end), 0)
		}
		if fields == columns && end < len(input) && bytes.HasPrefix(input[end:], count) {
			return end
		}
	}
	return 0
}
