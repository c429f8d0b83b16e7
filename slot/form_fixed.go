package slot

import "slices"

// span is neighbouring columns of one layout, which lie side by side in a tuple
// that has no NULL.
type span struct {
	layout     layout
	first, end int // columns
	at         int // in the tuple
}

// spansOf returns nil unless every column has a fixed width.
func spansOf(attrs []attr) (spans []span) {
	at := headerSize(len(attrs), false)
	for i, a := range attrs {
		if a.layout == varlena {
			return nil
		}
		at = a.aligned(at)
		if n := len(spans); n == 0 || spans[n-1].layout != a.layout {
			spans = append(spans, span{a.layout, i, i, at})
		}
		spans[len(spans)-1].end++
		at += int(a.size)
	}
	return spans
}

// FormFixed is [Form] for many rows at once, whose values lie one row after
// another. It appends to dst the tuples of the leading rows that have no NULL,
// and none if a column's width varies. Such tuples all have one length and one
// header, so nothing is measured and nothing aligned.
func FormFixed(dst []Tuple, a *Arena, d *Desc, values []Datum) []Tuple {
	if d.spans == nil {
		return dst
	}
	columns, hoff := d.Len(), headerSize(d.Len(), false)
	rows, size := firstNull(values)/columns, hoff+d.fixedSize
	block := a.Alloc(rows * size)
	clear(block)
	values = values[:rows*columns]
	// A span at a time, so that its layout is looked at once and not for each row.
	for _, s := range d.spans {
		switch s.layout {
		case int32le:
			s.fill32(block, size, values, columns)
		case word64le:
			s.fill64(block, size, values, columns)
		default:
			for i := range rows {
				fillData(block[i*size+s.at:], d.attrs[s.first:s.end], values[i*columns+s.first:])
			}
		}
	}
	dst = slices.Grow(dst, rows)
	for ; len(block) > 0; block = block[size:] {
		t := block[:size:size]
		t[hoffAt] = byte(hoff)
		le.PutUint16(t[infomask2At:], uint16(columns))
		dst = append(dst, t)
	}
	return dst
}

// fill32 writes the span's columns of every row, in tuples of the given size.
func (s span) fill32(tuples []byte, size int, values []Datum, columns int) {
	width := s.end - s.first
	for at, i := s.at, s.first; i < len(values); at, i = at+size, i+columns {
		k := 0
		for ; k+4 <= width; k += 4 { // four to each check of the bounds
			v, t := values[i+k:i+k+4], tuples[at+4*k:at+4*k+16]
			le.PutUint64(t, uint64(uint32(v[0].n))|v[1].n<<32)
			le.PutUint64(t[8:], uint64(uint32(v[2].n))|v[3].n<<32)
		}
		for ; k < width; k++ {
			le.PutUint32(tuples[at+4*k:at+4*k+4], uint32(values[i+k].n))
		}
	}
}

// fill64 is fill32 for columns twice as wide.
func (s span) fill64(tuples []byte, size int, values []Datum, columns int) {
	width := s.end - s.first
	for at, i := s.at, s.first; i < len(values); at, i = at+size, i+columns {
		for k := range width {
			le.PutUint64(tuples[at+8*k:at+8*k+8], values[i+k].n)
		}
	}
}

// firstNull returns the number of values if there is none.
func firstNull(values []Datum) int {
	for i := range values {
		if values[i].IsNull() {
			return i
		}
	}
	return len(values)
}
