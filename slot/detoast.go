package slot

import (
	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/pg/pglz"
)

// Compressor makes the pglz data of a Compressed datum, with Compress(dst, src). The
// zero value is ready to use, by one goroutine at a time.
type Compressor = pglz.Compressor

// Detoaster fetches the values that an access method keeps outside its tuples.
// It must work until its table is closed, since a row may wait in a buffer.
type Detoaster interface {
	// Detoast returns the value that an External datum points to, Plain or
	// Compressed, with its bytes in the arena.
	Detoast(pointer Datum, a *Arena) (Datum, error)
}

// SetDetoaster tells the slot how to follow its tuples' TOAST pointers. A scan
// sets it once, so that those who read its rows never meet one.
func (s *Slot) SetDetoaster(d Detoaster) { s.detoaster = d }

// Unfollowed returns a slot with the same row, whose copies keep its TOAST pointers.
// It also returns what can follow those, or nil if there are none, and about how
// many bytes they lead to.
func (s *Slot) Unfollowed() (row *Slot, from Detoaster, size int) {
	if s.detoaster == nil || s.selfContained() || s.virtual() && !s.toasted {
		return s, nil, 0
	}
	row = New(s.desc, nil) // so that this look is not counted
	row.bytes, row.prefix, row.keepsPointers = s.bytes, s.prefix, true
	if s.virtual() {
		row.values, row.valid, row.toasted = s.values, s.valid, true
	}
	values, _ := row.Stored() // whoever follows the pointers will meet any damage
	for i, v := range values {
		if s.desc.attrs[i].layout == varlena && v.Toast() == External {
			size += int(le.Uint32(v.Bytes()[4:]))
		}
	}
	row.counters = s.counters
	return row, s.detoaster, size
}

// detoast replaces the values from first up to end that lie further from Plain
// than form.
func (s *Slot) detoast(first, end int, form Toast) (err error) {
	for i := first; i < end; i++ {
		if s.desc.attrs[i].layout != varlena {
			continue
		}
		v := s.values[i]
		if v.Toast() == External && form < External {
			if s.detoaster == nil {
				return pgerr.New(pgerr.DataCorrupted, "column %q points into a TOAST relation that is not at hand", s.desc.columns[i].Name)
			}
			v, err = s.detoaster.Detoast(v, &s.fetched)
			if err != nil {
				return err
			}
		}
		if v.Toast() == Compressed && form < Compressed {
			v, err = decompress(v.Bytes(), &s.fetched)
			if err != nil {
				return err
			}
		}
		s.values[i] = v
	}
	return nil
}

func decompress(b []byte, a *Arena) (Datum, error) {
	const sizeBits = 30 // the two above them name the method; pglz is 0
	if len(b) < 4 {
		return Datum{}, pglz.ErrCorrupt()
	}
	info, data := le.Uint32(b), b[4:]
	if info>>sizeBits != 0 {
		return Datum{}, pgerr.Unsupported("a compression method other than pglz")
	}
	if int(info) > len(data)*pglz.MaxRatio {
		return Datum{}, pglz.ErrCorrupt()
	}
	raw := a.Alloc(int(info))
	return BytesDatum(raw), pglz.Decompress(raw, data)
}
