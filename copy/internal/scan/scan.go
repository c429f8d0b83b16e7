package scan

import (
	"errors"
	"io"

	"github.com/tamsim/tamsim/copy/internal/charset"
	"github.com/tamsim/tamsim/copy/internal/kernel"
	"github.com/tamsim/tamsim/internal/base/counter"
	"github.com/tamsim/tamsim/internal/base/event"
	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/base/simd"
)

// Column is what a scanner must know of a column.
type Column struct {
	Name       string
	HasDefault bool
}

// Config describes the input.
type Config struct {
	CSV, Binary              bool
	Delimiter, Quote, Escape byte
	Null, Default            string
	HasDefault               bool // whether Default is in use
	Columns                  []Column
	Charset                  charset.Charset // of text and CSV

	MaxRowBytes int
	Method      string // the name of a copy.Scanner; any other means scalar
	Thresholds  Thresholds
	Custom      interface{ SkipLine([]byte) int } // if not nil, goes ahead of the scalar method
	SIMD        simd.Level
	Counters    *counter.Set
	Observer    event.Observer // or nil
}

// Field is a stretch of [Input.Buf], or has one of the lengths below.
type Field = kernel.Field

// The lengths of fields that have no bytes.
const (
	Null    = -1 - iota // the NULL marker
	Default             // the DEFAULT marker
	Missing             // the line ended before this field
)

// Row is a raw line, without its line end, and the number of its last line.
type Row struct {
	Field
	Line int64
}

// Rows is what a scanner appends to: one Field a column for each Row.
type Rows struct {
	Rows   []Row
	Fields []Field
}

// Fault is an error in the input, and where it is.
type Fault struct {
	Err       error
	Row       Row   // as much of the line as there is, up to the fault
	Whole     bool  // the line was read to its end, so the fault is in a field
	QuoteLine int64 // where a quote opened that has run past a line end or is still open; or 0
}

func (f *Fault) Error() string { return f.Err.Error() }

// The faults of format, which share one SQLSTATE. Each is the fixed part of PostgreSQL's
// message, and is wrapped in the error that is raised, so that a hint can tell them apart.
var (
	ErrOpenQuote    = errors.New("unterminated CSV quoted field")
	ErrStrayLF      = errors.New("newline found in data")
	ErrStrayCR      = errors.New("carriage return found in data")
	ErrEndMarker    = errors.New("end-of-copy marker")
	ErrExtraField   = errors.New("extra data after last expected column")
	ErrMissingField = errors.New("missing data for column")
	ErrHeaderFields = errors.New("wrong number of fields in header line")
	ErrHeaderName   = errors.New("column name mismatch in header line field")
	ErrSignature    = errors.New("COPY file signature not recognized")
)

// ErrStarved asks for [Input.Fill], after which the call can be made again.
var ErrStarved = errors.New("scan: more input needed")

// Scanner scans one Input.
type Scanner struct {
	Config
	in *Input
	binaryState

	start int   // of the next row
	line  int64 // the number of the last line taken
	style lineStyle
	ended bool // by the end-of-copy marker

	firstLine  int64 // of the last row that Line took
	defaultLen int32 // len(Default), or a length that no field has

	dialect  kernel.Dialect
	search   kernel.Search
	loop     kernel.Loop
	policy   policy   // nil if lines are never searched with vectors
	vectored bool     // the policy's choice for this line
	vectors  [][2]int // that this line has had, if there is an observer

	masker       *masker                            // nil unless the method is mask
	fieldSkipper interface{ SkipField([]byte) int } // Custom, if it is one
}

// New returns a Scanner of src, and the Input through which it reads.
func New(src io.Reader, cfg Config) (*Scanner, *Input) {
	in := &Input{src: src, charset: cfg.Charset, binary: cfg.Binary, maxRow: cfg.MaxRowBytes, level: simd.Off, readSize: minRead, mostRead: PipeSize + minRead}
	s := &Scanner{Config: cfg, in: in, defaultLen: Missing}
	s.SIMD = cfg.SIMD.Resolve()
	if cfg.HasDefault {
		s.defaultLen = int32(len(cfg.Default))
	}
	if !s.CSV {
		s.Quote, s.Escape = 0, '\\'
	} else if s.Escape == s.Quote {
		s.Escape = 0 // a doubled quote is a close and an open, to all but the decoder
	}
	s.dialect = kernel.Dialect{CSV: s.CSV, Quote: s.Quote, Escape: s.Escape}
	s.fieldSkipper, _ = cfg.Custom.(interface{ SkipField([]byte) int })

	switch cfg.Method {
	case "v3":
		s.loop, s.policy, s.vectored = kernel.Mixed, backOff(cfg.Thresholds), true
	case "v4.2":
		s.loop, s.policy = kernel.Counting, sample(cfg.Thresholds)
	case "pg19":
		s.loop, s.policy, s.vectored = kernel.VectorsFirst, giveUp(), true
	case "mask":
		s.masker = newMasker(s)
		in.level = s.SIMD // PostgreSQL has no vectors for characters beyond ASCII
	}
	s.startLine(0)
	return s, in
}

// Shift moves the input that is not yet taken to buf, and leaves the rows taken
// so far to the old buffer. A row in progress is scanned again from its start.
func (s *Scanner) Shift(buf []byte) {
	s.in.Shift(s.start, buf)
	s.in.fitReads(s.line)
	s.restart(0)
}

// restart forgets all that is known of the input from pos on, where a row starts.
func (s *Scanner) restart(pos int) {
	s.startLine(pos)
	if s.masker != nil {
		s.masker.restart(pos)
	}
}

// Taken returns the number of bytes that Shift would drop.
func (s *Scanner) Taken() int { return s.start }

// Scan appends up to limit rows to out. If it appends fewer it says why:
// [ErrStarved], [io.EOF] or a [*Fault].
func (s *Scanner) Scan(out *Rows, limit int) error {
	if s.Binary {
		return s.scanBinary(out, limit)
	}
	for limit += len(out.Rows); len(out.Rows) < limit; {
		// The first line, which sets the style of line ends, goes the scalar way.
		if s.masker != nil && s.style != unknownStyle && s.search.Pos == s.start && !s.ended {
			if starved := s.maskRows(out, limit); starved {
				return ErrStarved
			} else if len(out.Rows) == limit {
				break
			}
		}
		if err := s.scalarRow(out); err != nil {
			return err
		}
	}
	return nil
}

func (s *Scanner) scalarRow(out *Rows) error {
	row, err := s.Line()
	if err != nil {
		return err
	}
	fields, count, err := s.Split(out.Fields, row)
	if err != nil {
		return err
	}
	// A table without columns takes empty lines.
	if count > len(s.Columns) && row.Len > 0 {
		return s.fieldFault(row, badFormat("%w", ErrExtraField))
	}
	// A missing field is not an error yet: a bad value before it comes first.
	for ; count < len(s.Columns); count++ {
		fields = append(fields, Field{Len: Missing})
	}
	out.Rows, out.Fields = append(out.Rows, row), fields
	return nil
}

// Line takes the next line the scalar way. Its errors are those of Scan; with
// io.EOF comes an empty row that has the next line's number.
func (s *Scanner) Line() (Row, error) {
	if s.ended {
		return Row{Line: s.line + 1}, io.EOF
	}
	end, err := s.findLine()
	row := Row{Field{Start: uint32(s.start), Len: int32(end - s.start)}, s.line + 1 + int64(s.search.QuotedLines)}
	if err != nil {
		return row, s.noLine(row, err)
	}
	s.countLine()
	if s.Observer != nil {
		s.Observer(event.LineScanned{Stretch: s.in.stretch(s.start, s.search.Pos), Vectors: s.vectors})
	}
	if s.policy != nil {
		s.vectored = s.policy(&s.search, s.start, end)
	}
	s.firstLine, s.line = s.line+1, row.Line
	s.startLine(s.search.Pos)
	if s.masker != nil {
		s.masker.skipTo(s.start)
	}
	return row, nil
}

// noLine turns findLine's error into Line's.
func (s *Scanner) noLine(row Row, err error) error {
	if errors.Is(err, ErrStarved) {
		return err
	}
	s.countLine()
	if errors.Is(err, io.EOF) {
		s.ended = true
		return err
	}
	f := &Fault{Err: err, Row: row}
	if s.search.Quoted || s.search.QuotedLines > 0 {
		f.QuoteLine = s.line + 1
	}
	return f
}

// countLine counts the bytes of the line just searched.
func (s *Scanner) countLine() {
	s.Counters.BytesScannedVector += int64(s.search.Skipped)
	s.Counters.BytesScannedScalar += int64(s.search.Pos - s.start - s.search.Skipped)
}

// fieldFault returns a fault in the line that was taken last.
func (s *Scanner) fieldFault(row Row, err error) *Fault {
	f := &Fault{Err: err, Row: row, Whole: true}
	if row.Line > s.firstLine {
		f.QuoteLine = s.firstLine
	}
	return f
}

func badFormat(format string, args ...any) *pgerr.Error {
	return pgerr.New(pgerr.BadCopyFileFormat, format, args...)
}

func (s *Scanner) rowTooLong() error {
	return pgerr.New(pgerr.ProgramLimitExceeded, "row of COPY input is longer than tamsim.max_row_bytes (%d bytes)", s.MaxRowBytes)
}
