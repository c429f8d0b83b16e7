package scan

import (
	"bytes"
	"math/bits"
	"slices"
	"strings"

	"github.com/tamsim/tamsim/copy/internal/kernel"
	"github.com/tamsim/tamsim/internal/base/simd"
)

// stride is how much is marked at a time: few enough marks to stay in the cache.
const stride = 4 << 10

// masker holds the marks of the input ahead of the scanner.
type masker struct {
	*kernel.Marker
	markerLens [2]int32 // at which a field that is not dirty may be NULL or DEFAULT
	notable    []uint64 // of the fields being taken

	marks []kernel.Mark // of the bytes before seen; those before next are used
	next  int
	seen  int
	block int          // the start of the first block that was not yet whole
	carry kernel.Carry // into that block

	quotedLineEnds bool // some row may have more than one line
}

// newMasker returns nil for the freak options under which masks do not work: a
// byte that is both a line end and a quote, or a NULL that holds the end marker.
func newMasker(s *Scanner) *masker {
	if len(s.Columns) == 0 || isLineEnd(s.Quote) || isLineEnd(s.Escape) || !s.CSV && strings.Contains(s.Null, `\.`) {
		return nil
	}
	m := &masker{Marker: kernel.NewMarker(s.Delimiter, s.Quote, s.Escape, s.SIMD), markerLens: [2]int32{int32(len(s.Null)), s.defaultLen}}
	if !s.CSV && strings.Contains(s.Null, `\`) {
		m.markerLens[0] = Missing // the usual NULL is dirty
	}
	return m
}

// restart forgets everything, to go on from the start of a line.
func (m *masker) restart(pos int) {
	m.marks, m.next, m.seen, m.block = m.marks[:0], 0, pos, pos
	m.carry, m.quotedLineEnds = kernel.Carry{}, false
}

// skipTo drops the marks of a row that went the scalar way, and ended at pos.
func (m *masker) skipTo(pos int) {
	if pos >= m.seen {
		m.restart(pos)
	}
	for m.next < len(m.marks) && int(m.marks[m.next].Pos()) < pos {
		m.next++
	}
}

// advance marks another stride of in.
//
// A mark depends only on the bytes up to it. So a block that is not yet whole
// is marked as it stands, with whatever lies beyond the input, and once more
// when it has grown; each time, only the marks of the new bytes are kept.
func (m *masker) advance(in *Input) {
	end := min(m.block+stride, in.Len)
	whole := end - (end-m.block)%kernel.BlockSize
	old := copy(m.marks, m.marks[m.next:])
	marks := slices.Grow(m.marks[:old], end-m.block+kernel.BlockSize+kernel.Slack)

	marks = m.Append(marks, in.Buf[m.block:whole], uint32(m.block), &m.carry)
	carry := m.carry
	if whole < end {
		marks = m.Append(marks, in.Buf[whole:whole+kernel.BlockSize], uint32(whole), &carry)
	}
	for len(marks) > old && int(marks[len(marks)-1].Pos()) >= end {
		marks = marks[:len(marks)-1]
	}
	fresh := old
	for fresh < len(marks) && int(marks[fresh].Pos()) < m.seen {
		fresh++
	}
	m.marks, m.next = slices.Delete(marks, old, fresh), 0
	m.block, m.seen = whole, end
	m.quotedLineEnds = m.quotedLineEnds || carry.QuotedLineEnds != 0
}

// maskRows takes rows until out has limit of them, or the next is one for the
// scalar way, or it has not all come, which maskRows reports.
func (s *Scanner) maskRows(out *Rows, limit int) (starved bool) {
	m := s.masker
	perRow := len(s.Columns)
	if s.style == styleCRLF {
		perRow++
	}
	for len(out.Rows) < limit {
		ahead := m.marks[m.next:]
		rows := min(len(ahead)/perRow, limit-len(out.Rows))
		switch {
		case rows > 0:
			if s.takeRows(out, rows, perRow) < rows {
				return false
			}
		case m.seen-s.start > s.MaxRowBytes:
			return false
		case m.seen < s.in.Len:
			if s.Observer != nil {
				s.reportBlocks(s.in, m.block, min(m.block+stride, s.in.Len), m.carry)
			}
			m.advance(s.in)
		default:
			return s.in.Err == nil && !slices.ContainsFunc(ahead, endsLine)
		}
	}
	return false
}

// takeRows takes up to n rows from the marks, and returns how many were well
// formed. Each step may cut the rows short, before the first that it dislikes.
//
// A row has perRow marks: one to a column, and in CRLF one more, which ends an
// empty field between the CR and the LF.
func (s *Scanner) takeRows(out *Rows, n, perRow int) int {
	m, width := s.masker, len(s.Columns)
	out.Rows, out.Fields = slices.Grow(out.Rows, n), slices.Grow(out.Fields, n*perRow)
	rows, fields := out.Rows[len(out.Rows):][:n], out.Fields[len(out.Fields):][:n*perRow]
	marks := m.marks[m.next:][:n*perRow]

	n = s.cutRows(rows, marks, perRow)
	marks = marks[:n*perRow]
	m.notable = slices.Grow(m.notable[:0], len(marks)/64+1)[:(len(marks)+63)/64]
	if kernel.Cut(fields, m.notable, marks, uint32(s.start), m.markerLens, s.SIMD) != n*(1+perRow-width) {
		n = firstShortRow(marks, width, perRow)
	}
	n = s.decodeFields(fields[:n*perRow], marks, perRow)
	if n == 0 {
		return 0
	}
	if s.CSV && m.quotedLineEnds {
		s.countQuotedLines(rows[:n])
	}
	for r := 1; r < n && perRow > width; r++ {
		copy(fields[r*width:], fields[r*perRow:][:width])
	}

	end := int(marks[n*perRow-1].Pos()) + 1
	s.Counters.BytesScannedVector += int64(end - s.start)
	s.line, m.next = rows[n-1].Line, m.next+n*perRow
	s.startLine(end)
	out.Rows, out.Fields = out.Rows[:len(out.Rows)+n], out.Fields[:len(out.Fields)+n*width]
	return n
}

// cutRows fills in rows for as long as each one's last column ends at a line
// end of the file's style.
func (s *Scanner) cutRows(rows []Row, marks []kernel.Mark, perRow int) int {
	buf, first, limit := s.in.Buf[:s.in.Len], s.style.counted(), uint32(s.MaxRowBytes)
	start, at := uint32(s.start), len(s.Columns)-1
	lineEnd := uint32(perRow - at) // in bytes
	for i := range rows {
		end := marks[at].Pos()
		// A CR means nothing until the byte after it is known.
		if buf[end] != first || end-start > limit || first == '\r' && (int(end)+1 == len(buf) || lineEnd == 2 && buf[end+1] != '\n') {
			return i
		}
		rows[i] = Row{Field{Start: start, Len: int32(end - start)}, s.line + int64(i) + 1}
		start, at = end+lineEnd, at+perRow
	}
	return len(rows)
}

// firstShortRow returns the first row that has a line end before its last column.
func firstShortRow(marks []kernel.Mark, width, perRow int) int {
	row := 0
	for len(marks) > row*perRow && !slices.ContainsFunc(marks[row*perRow:][:width-1], endsLine) {
		row++
	}
	return row
}

func endsLine(m kernel.Mark) bool { return m&kernel.LineEnd != 0 }

func (s *Scanner) countQuotedLines(rows []Row) {
	lineEnd, extra := []byte{s.style.counted()}, 0
	for i := range rows {
		extra += bytes.Count(rows[i].In(s.in.Buf), lineEnd)
		rows[i].Line += int64(extra)
	}
}

// decodeFields replaces each notable field with its value. It returns the number
// of rows before the first with an error.
func (s *Scanner) decodeFields(fields []Field, marks []kernel.Mark, perRow int) int {
	buf, null := s.in.Buf, s.Null
	for w, word := range s.masker.notable {
		for ; word != 0; word &= word - 1 {
			i := 64*w + bits.TrailingZeros64(word)
			if i >= len(fields) {
				break
			}
			f, dirty := &fields[i], marks[i]&kernel.Dirty != 0
			switch raw := f.In(buf); {
			case len(raw) == len(null) && equal(raw, null):
				*f = Field{Len: Null}
			case f.Len == s.defaultLen && string(raw) == s.Default, dirty && !s.decodeQuickly(f, raw):
				if !s.decodeSlowly(f, dirty, i%perRow) {
					return i / perRow
				}
			}
		}
	}
	return len(fields) / perRow
}

// equal compares a marker, which is too short to be worth a call.
func equal(raw []byte, marker string) bool {
	for i := range len(marker) {
		if raw[i] != marker[i] {
			return false
		}
	}
	return true
}

// shortField is the length below which a kernel takes longer to start than its
// twin to finish.
const shortField = 12

// decodeQuickly decodes a dirty field, unless it needs a rule that the kernels
// lack: a numeric escape, or an escape that is not the quote.
func (s *Scanner) decodeQuickly(f *Field, raw []byte) bool {
	if s.CSV && s.merelyQuoted(raw) {
		*f = Field{Start: f.Start + 1, Len: f.Len - 2}
		return true
	}
	at, level, n := s.in.mirror()+int(f.Start), s.SIMD, -1
	if len(raw) < shortField {
		level = simd.Off
	}
	if !s.CSV {
		n = kernel.Unescape(s.in.Buf[at:], raw, level)
	} else if s.Escape == 0 {
		n = kernel.Unquote(s.in.Buf[at:], raw, s.Quote, level)
	}
	if n >= 0 {
		*f = Field{Start: uint32(at), Len: int32(n)}
	}
	return n >= 0
}

// merelyQuoted reports whether a dirty CSV field is its value between two quotes.
func (s *Scanner) merelyQuoted(raw []byte) bool {
	return raw[0] == s.Quote && bytes.IndexByte(raw[1:], s.Quote) == len(raw)-2 &&
		(s.Escape == 0 || bytes.IndexByte(raw, s.Escape) < 0)
}

// decodeSlowly decodes one field the scalar way, and reports whether it is good.
func (s *Scanner) decodeSlowly(f *Field, dirty bool, column int) bool {
	raw, start := *f, int(f.Start)
	var err error
	if !dirty {
		*f, err = s.orMarker(raw, raw, column)
		return err == nil
	}
	*f, _, err = s.decode(s.in.Buf[:start+int(raw.Len)], start, start, column)
	// Only the search for the line's end can judge what looks like an end marker.
	text := raw.In(s.in.Buf)
	return err == nil && (s.CSV || bytes.IndexByte(text, '.') < 0 || !bytes.Contains(text, []byte(`\.`)))
}
