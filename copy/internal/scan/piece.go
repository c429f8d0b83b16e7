package scan

import (
	"bytes"

	"github.com/tamsim/tamsim/copy/internal/charset"
	"github.com/tamsim/tamsim/copy/internal/kernel"
)

// The methods here let other Scanners take pieces of one Scanner's input.

// PipeSize is the most that a pipe usually yields to one read.
const PipeSize = 64 << 10

// PieceSize returns how much to read for one piece.
func (s *Scanner) PieceSize() int { return s.in.mostRead }

// CanSplitInput reports whether a piece gets the same scan by itself as it would
// in its turn, given only the style of line ends.
func (s *Scanner) CanSplitInput() bool {
	return s.Binary || s.masker != nil && s.in.charset == charset.UTF8
}

// Rest returns the input that has been read but not taken.
func (s *Scanner) Rest() []byte { return s.in.Buf[s.start:s.in.filled] }

// DropRest forgets what Rest returns, which must then come again.
func (s *Scanner) DropRest() {
	s.in.Len, s.in.filled = s.start, s.start
	s.restart(s.start)
}

// GuessCut returns the end of the last thing in input that seems to be a row, or 0.
// In CSV that is at an LF with an even number of quotes before it.
func (s *Scanner) GuessCut(input []byte) int {
	if s.Binary {
		return guessBinaryCut(input, len(s.Columns))
	}
	count := func(b []byte) int {
		if !s.CSV {
			return 0
		}
		return bytes.Count(b, []byte{s.Quote})
	}
	for end, quotes := len(input), count(input); ; {
		lf := bytes.LastIndexByte(input[:end], '\n')
		if lf <= 0 {
			return lf + 1
		}
		quotes -= count(input[lf:end])
		if quotes%2 == 0 && (s.CSV || input[lf-1] != '\\') {
			return lf + 1
		}
		end = lf
	}
}

// Buffer returns an [Input.Buf] with a window of n bytes: buf, if that will do.
func Buffer(buf []byte, n int) []byte {
	if window := len(buf)/2 - kernel.Slack; window < n || window > 16*n {
		return newBuffer(n + n/8)
	}
	return buf
}

// Continue readies s for the first n bytes of buf, a piece of another Scanner's
// input. It counts lines from the start of the piece.
func (s *Scanner) Continue(whole *Scanner, buf []byte, n int) {
	s.in.Buf, s.in.Len, s.in.filled, s.in.Err = buf, 0, n, nil
	s.style, s.line, s.ended = whole.style, 0, false
	s.binaryState = binaryState{started: true}
	s.restart(0)
}

// Verify makes the piece ready to scan, as far as it is valid.
func (s *Scanner) Verify() { s.in.verify() }

// Pass moves s, which has no rest, past a piece that another Scanner has taken
// whole. It returns the number of lines before the piece.
func (s *Scanner) Pass(piece *Scanner) (linesBefore int64) {
	linesBefore = s.line
	s.line += piece.line
	if s.Observer != nil && !s.Binary {
		piece.in.dropped = s.in.dropped + int64(s.start)
		s.reportBlocks(piece.in, 0, piece.in.Len, kernel.Carry{})
	}
	s.in.dropped += int64(piece.start)
	return linesBefore
}
