package slot

import "slices"

// Pack is rows as minimal tuples, laid end to end: the cheapest way to hand many
// to another goroutine, which then takes them apart a run at a time. The zero
// value is empty.
type Pack struct {
	tuples []byte // each starts with its length
	read   int
	formed Arena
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

// Add appends what [Slot.CopyMinimal] would return.
func (p *Pack) Add(s *Slot) error {
	if !s.selfContained() {
		p.formed.Reset()
		m, err := s.CopyMinimal(&p.formed)
		p.tuples = append(p.tuples, m...)
		return err
	}
	m, at := s.bytes[s.prefix-minimalPrefix:], len(p.tuples)
	s.counters.BytesCopied += int64(len(m))
	p.tuples = append(p.tuples, m...)
	le.PutUint32(p.tuples[at:], uint32(len(m)))
	return nil
}

// runValues is how many values make a run: few enough to stay in the first-level
// cache until they are used.
const runValues = 512

// Next returns the Plain values of the next few rows, one row after another,
// or at the end no rows. With an error, they are the rows before the bad one.
// It works in s, which must have the rows' Desc; the values last until s is
// used again.
func (p *Pack) Next(s *Slot) (values []Datum, rows int, err error) {
	columns := s.desc.Len()
	most := max(1, runValues/max(1, columns))
	values = slices.Grow(s.own[:0], most*columns)[:most*columns]
	rows = p.nextFixed(s.desc, values)
	if rows > 0 {
		s.counters.ColumnsDeformed += int64(rows * columns)
	} else {
		rows, err = p.nextAny(s, values, most)
	}
	s.own = values[:columns]
	return values[:rows*columns], rows, err
}

// nextAny deforms row by row, each into its own part of values.
func (p *Pack) nextAny(s *Slot, values []Datum, most int) (rows int, err error) {
	columns := s.desc.Len()
	for ; rows < most && p.read < len(p.tuples); rows++ {
		rest, row := p.tuples[p.read:], values[rows*columns:(rows+1)*columns]
		m := Minimal(rest[:le.Uint32(rest)])
		p.read += len(m)
		if m.isFull(columns) {
			if n, _ := deformCommon(row, s.desc.attrs, m[fullHeader:], 0, 0); n == columns {
				s.counters.ColumnsDeformed += int64(columns)
				continue
			}
		}
		s.StoreMinimal(m)
		s.own = row
		if err := s.deform(columns); err != nil {
			return rows, err
		}
		if s.toasted {
			// The slot keeps decompressed bytes for one row, so the run ends here.
			if err := s.detoast(0, columns, Plain); err != nil {
				return rows, err
			}
			return rows + 1, nil
		}
	}
	return rows, nil
}

// nextFixed deforms the leading tuples that have no NULL, and none if
// a column's width varies. They lie at equal
// distances, so it can go a span at a time.
func (p *Pack) nextFixed(d *Desc, values []Datum) (rows int) {
	if d.spans == nil {
		return 0
	}
	columns, tuples := d.Len(), p.tuples[p.read:]
	size := fullHeader + d.fixedSize
	rows = countFixed(tuples[:min(len(tuples), len(values)/columns*size)], size, columns)
	values = values[:rows*columns]
	for _, s := range d.spans {
		s.at -= minimalShift
		switch s.layout {
		case int32le:
			s.read32(values, columns, tuples, size)
		default:
			s.read(values, columns, tuples, size, int(d.attrs[s.first].size))
		}
	}
	p.read += rows * size
	return rows
}

// countFixed returns how many of the leading tuples are full and of this size.
func countFixed(tuples []byte, size, columns int) (rows int) {
	for at := 0; at+size <= len(tuples); at += size {
		if m := Minimal(tuples[at : at+size]); !m.isFull(columns) || int(le.Uint32(m)) != size {
			break
		}
		rows++
	}
	return rows
}

// fullHeader is where the data starts in a Minimal that has no NULL.
const fullHeader = 16

// isFull reports whether m has a sound header, so many columns and no NULL. It
// checks infomask2, infomask and hoff at once, in the header's last word.
func (m Minimal) isFull(columns int) bool {
	const checked, hoff = columnsBits | HasNulls<<16 | 0xFF<<32, fullHeader + minimalShift
	return len(m) >= fullHeader && le.Uint64(m[8:fullHeader])>>16&checked == uint64(columns)|hoff<<32
}

// read32 sets the span's columns of every row, from tuples of the given size.
func (s span) read32(values []Datum, columns int, tuples []byte, size int) {
	width := s.end - s.first
	for at, i := s.at, s.first; i < len(values); at, i = at+size, i+columns {
		k := 0
		for ; k+2 <= width; k += 2 { // two to each load, and each check of the bounds
			v, pair := values[i+k:i+k+2], le.Uint64(tuples[at+4*k:at+4*k+8])
			v[0], v[1] = IntDatum(int64(int32(pair))), IntDatum(int64(pair)>>32)
		}
		if k < width {
			values[i+k] = IntDatum(int64(int32(le.Uint32(tuples[at+4*k:]))))
		}
	}
}

// read is read32 for columns of any fixed layout, each of so many bytes.
func (s span) read(values []Datum, columns int, tuples []byte, size, bytes int) {
	for at, i := s.at, s.first; i < len(values); at, i = at+size, i+columns {
		for k := range s.end - s.first {
			values[i+k] = readFixed(tuples[at+bytes*k:][:bytes], s.layout)
		}
	}
}
