package tuplestore

import (
	"encoding/binary"
	"slices"

	"github.com/tamsim/tamsim/slot"
)

var le = binary.LittleEndian

// Pack is rows in one run of bytes: the cheapest way to hand many to another
// goroutine, which then takes them apart. The zero value is empty.
type Pack struct {
	tuples []byte
	read   int
	values []slot.Datum
}

// Size returns the number of bytes added since the last Reset.
func (p *Pack) Size() int { return len(p.tuples) }

// Reset empties the pack, and readies memory for so many bytes. It belongs on the
// goroutine that will add them: the last reader's core still has that memory
// in its cache, and one sweep takes it back far faster than many small writes,
// each of which waits for its own line.
func (p *Pack) Reset(room int) {
	p.tuples, p.read = slices.Grow(p.tuples[:0], room), 0
	clear(p.tuples[:room])
}

// Add appends a copy of the slot's row.
func (p *Pack) Add(s *slot.Slot) (err error) {
	p.tuples, err = s.AppendMinimal(p.tuples)
	return err
}

func (p *Pack) take() slot.Minimal {
	rest := p.tuples[p.read:]
	size := le.Uint32(rest)
	p.read += int(size)
	return rest[:size]
}

// runValues is how many values make a run: few enough to stay in the first-level
// cache until they are used.
const runValues = 512

// Next returns the Plain values of the next few rows, one row after another,
// or at the end no rows. With an error, they are the rows before the bad one.
// It works in s, which must have the rows' Desc; the values last until s is
// used again.
func (p *Pack) Next(s *slot.Slot) (values []slot.Datum, rows int, err error) {
	columns := s.Desc().Len()
	most := max(1, runValues/max(1, columns))
	p.values = slices.Grow(p.values[:0], most*columns)[:most*columns]
	rows, rest, err := s.Unpack(p.values, p.tuples[p.read:], most)
	p.read = len(p.tuples) - len(rest)
	return p.values[:rows*columns], rows, err
}
