package slot

// Minimal tuples can be laid end to end, since each starts with its length.

// AppendMinimal appends the row to dst as a minimal tuple.
func (s *Slot) AppendMinimal(dst []byte) (_ []byte, err error) {
	var m []byte
	start := len(dst)
	if s.selfContained() {
		m = s.bytes[s.prefix-minimalPrefix:]
		s.counters.BytesCopied += int64(len(m))
	} else {
		// The tuple is formed in dst's spare room if it fits, and append then moves nothing.
		m, err = s.formTuple(&Arena{block: dst[start:cap(dst)]}, minimalPrefix)
		if err != nil {
			return dst, err
		}
	}
	dst = append(dst, m...)
	le.PutUint32(dst[start:], uint32(len(m)))
	return dst, nil
}

// Unpack takes apart the first of the tuples that [Slot.AppendMinimal] has laid
// down, and fills values with their Plain values, one row after another. It takes
// at most so many rows, and returns how many, and the tuples that are left. With
// an error, they are the rows before the bad one. The values last until s is used again.
func (s *Slot) Unpack(values []Datum, tuples []byte, most int) (rows int, rest []byte, err error) {
	d, columns := s.desc, s.desc.Len()
	if d.allInt32 {
		rows, tuples = unpackInt32s(values[:most*columns], tuples, columns)
		s.counters.ColumnsDeformed += int64(rows * columns)
	}
	for ; rows < most && len(tuples) > 0; rows++ {
		m, row := Minimal(tuples[:le.Uint32(tuples)]), values[rows*columns:][:columns]
		tuples = tuples[len(m):]
		if m.isPlain(columns) {
			if n, _ := deformCommon(row, d.attrs, m[minimalHoff:], 0, 0); n == columns {
				s.counters.ColumnsDeformed += int64(columns)
				continue
			}
		}
		s.StoreMinimal(m)
		plain, err := s.Values()
		if err != nil {
			return rows, tuples, err
		}
		copy(row, plain)
		if s.toasted {
			return rows + 1, tuples, nil // the slot keeps decompressed bytes for one row only
		}
	}
	return rows, tuples, nil
}

// unpackInt32s is Unpack's loop for rows of int4 or date, up to the first that has a
// NULL. A narrow row takes less time than the calls that it would otherwise need.
func unpackInt32s(values []Datum, tuples []byte, columns int) (rows int, rest []byte) {
	size, at := minimalHoff+4*columns, 0
	for i := 0; i < len(values) && at+size <= len(tuples); i, at = i+columns, at+size {
		m := Minimal(tuples[at : at+size])
		if int(le.Uint32(m)) != size || !m.isPlain(columns) {
			break
		}
		k := 0
		for ; k+2 <= columns; k += 2 { // two to each load, and each check of the bounds
			v, pair := values[i+k:i+k+2], le.Uint64(m[minimalHoff+4*k:minimalHoff+4*k+8])
			v[0], v[1] = IntDatum(int64(int32(pair))), IntDatum(int64(pair)>>32)
		}
		if k < columns {
			values[i+k] = IntDatum(int64(int32(le.Uint32(m[minimalHoff+4*k:]))))
		}
	}
	return at / size, tuples[at:]
}

// minimalHoff is where the data starts in a Minimal that has no NULL.
const minimalHoff = plainHoff - minimalShift

// isPlain is [body.hasPlainHeader] in one load.
func (m Minimal) isPlain(columns int) bool {
	const checked = columnsBits | HasNulls<<16 | 0xFF<<32
	return len(m) >= minimalHoff && le.Uint64(m[8:minimalHoff])>>16&checked == uint64(columns)|plainHoff<<32
}
