package scan

import (
	"github.com/tamsim/tamsim/copy/internal/kernel"
	"github.com/tamsim/tamsim/internal/base/event"
)

// A kernel keeps no trace of its steps. So when there is an observer, the
// kernel's plain twin goes over the same bytes, from a copy of the same state.

// noteVectors notes those that the search is about to load. An outsider's scanner
// has brought it here from the given position.
func (s *Scanner) noteVectors(buf []byte, from int) {
	if s.search.Pos > from {
		s.vectors = append(s.vectors, [2]int{from, s.search.Pos})
	}
	s.vectors = append(s.vectors, s.search.Rehearse(buf, &s.dialect, s.loop)...)
}

// reportBlocks tells of the blocks of in that a masker marks, from at to end.
func (s *Scanner) reportBlocks(in *Input, at, end int, carry kernel.Carry) {
	for ; at < end; at += kernel.BlockSize {
		masks := s.masker.Masks((*[kernel.BlockSize]byte)(in.Buf[at:]), &carry)
		s.Observer(event.BlockMarked{
			Stretch:    in.stretch(at, min(at+kernel.BlockSize, end)),
			Separators: masks.Separators, Quotes: masks.Quotes, Protected: masks.Protected, Ends: masks.Ends,
		})
	}
}

func (in *Input) stretch(from, to int) event.Stretch {
	return event.Stretch{Window: in.Buf[:in.Len], Base: in.dropped, From: from, To: to}
}
