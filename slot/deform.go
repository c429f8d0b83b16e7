package slot

import (
	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/pg/pgtype"
)

// deform is slot_deform_heap_tuple: it makes the first n values valid. A
// column's place depends on all before it, so the slot remembers how far it
// got and never walks a column twice. Damaged bytes are an error, not a panic.
func (s *Slot) deform(n int) error {
	if s.valid >= n {
		return nil
	}
	return s.deformMore(n)
}

func (s *Slot) deformMore(n int) error {
	b := s.body()
	if s.valid == 0 {
		if !b.hasPlainHeader(s.desc.Len()) {
			if err := s.checkHeader(b); err != nil {
				return err
			}
		}
		s.useOwnValues()
		s.offset, s.toasted = 0, false
	}
	data := b[int(b[bodyHoffAt])-heapPrefix:]
	hasNull := b.infomask()&HasNulls != 0
	attrs, values := s.desc.attrs[:n], s.values[:n]
	i, off := s.valid, s.offset
	if !hasNull {
		i, off = deformCommon(values, attrs, data, i, off)
	}
	for ; i < len(attrs); i++ {
		if hasNull && b.isNull(i) {
			values[i] = Datum{}
			continue
		}
		a := attrs[i]
		if a.layout == varlena {
			values[i], off = readVarlena(data, off, a)
			if off < 0 {
				return s.damaged(i)
			}
			s.toasted = s.toasted || values[i].Toast() != Plain
			continue
		}
		at := a.aligned(off)
		off = at + int(a.size)
		if off > len(data) {
			return s.damaged(i)
		}
		switch a.layout {
		case int32le:
			values[i] = IntDatum(int64(int32(le.Uint32(data[at : at+4]))))
		case word64le:
			values[i] = IntDatum(int64(le.Uint64(data[at : at+8])))
		default:
			values[i] = readFixed(data[at:off], a.layout)
		}
	}
	s.counters.ColumnsDeformed += int64(n - s.valid)
	s.valid, s.offset = n, off
	return nil
}

// deformCommon is deform's loop for a tuple without a NULL, from column i at
// offset off. It knows only the commonest layouts and short varlenas, so it calls
// nothing and works in registers. It returns where it stopped, and leaves all
// else, damage included, to its caller.
func deformCommon(values []Datum, attrs []attr, data []byte, i, off int) (column, offset int) {
	values, data = values[:len(attrs)], data[:len(data):len(data)]
	for ; uint(i) < uint(len(attrs)) && uint(off) < uint(len(data)); i++ {
		switch attrs[i].layout {
		case int32le:
			end := (off+3)&^3 + 4
			if end > len(data) {
				return i, off
			}
			values[i], off = IntDatum(int64(int32(le.Uint32(data[end-4:end])))), end
		case word64le:
			end := (off+7)&^7 + 8
			if end > len(data) {
				return i, off
			}
			values[i], off = IntDatum(int64(le.Uint64(data[end-8:end]))), end
		case varlena:
			end := off + int(data[off]>>1)
			if data[off]&1 == 0 || end <= off+1 || end > len(data) {
				return i, off
			}
			values[i], off = Datum{&data[off+1], uint64(end - off - 1)}, end
		case byte1:
			values[i], off = IntDatum(int64(data[off])), off+1
		default:
			return i, off
		}
	}
	return i, off
}

// readFixed returns the value of fixed width that is all of b.
func readFixed(b []byte, l layout) Datum {
	switch l {
	case word64le:
		return IntDatum(int64(le.Uint64(b)))
	case int32le:
		return IntDatum(int64(int32(le.Uint32(b))))
	case int16le:
		return IntDatum(int64(int16(le.Uint16(b))))
	case byte1:
		return IntDatum(int64(b[0]))
	case float32le:
		return FloatDatum(pgtype.WidenFloat4(le.Uint32(b)))
	}
	return BytesDatum(b)
}

// hasPlainHeader reports whether b starts as a sound tuple of so many columns does
// if it has no NULL.
func (b body) hasPlainHeader(columns int) bool {
	return len(b) >= plainHoff-heapPrefix && le.Uint32(b)&(HasNulls<<16|columnsBits) == uint32(columns) && b[bodyHoffAt] == plainHoff
}

// checkHeader checks any other header that deform is about to trust.
func (s *Slot) checkHeader(b body) error {
	columns := s.desc.Len()
	if len(b) < bodyNullsAt {
		return pgerr.New(pgerr.DataCorrupted, "tuple is shorter than its header")
	}
	if n := int(le.Uint16(b) & columnsBits); n != columns {
		return pgerr.New(pgerr.DataCorrupted, "tuple has %d columns, expected %d", n, columns)
	}
	hoff := int(b[bodyHoffAt])
	if hoff != headerSize(columns, b.infomask()&HasNulls != 0) || hoff-heapPrefix > len(b) {
		return pgerr.New(pgerr.DataCorrupted, "tuple has an invalid data offset %d", hoff)
	}
	return nil
}

func (s *Slot) damaged(column int) error {
	return pgerr.New(pgerr.DataCorrupted, "value of column %q overruns its tuple", s.desc.columns[column].Name)
}

// readVarlena returns the varlena at or after off and where it ends, or -1 if
// it does not fit in data. Padding is zero and a 1-byte header never is, which
// is how a reader knows whether to align.
func readVarlena(data []byte, off int, a attr) (Datum, int) {
	if off >= len(data) {
		return Datum{}, -1
	}
	var start, end int
	form := Plain
	switch first := data[off]; {
	case first == externalMark:
		start, form = off+externalHeader, External
		end = start + externalData
	case first&1 != 0:
		start, end = off+1, off+int(first>>1)
	default:
		off = a.aligned(off)
		start = off + longHeader
		if start > len(data) {
			return Datum{}, -1
		}
		header := le.Uint32(data[off:])
		end = off + int(header>>2)
		if header&compressedBit != 0 {
			form = Compressed
		}
	}
	if end < start || end > len(data) {
		return Datum{}, -1
	}
	return ToastDatum(data[start:end], form), end
}
