package slot

import (
	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/pg/pgtype"
)

// Form builds a heap tuple from one value for each column, in the arena. Its
// transaction fields and its address are zero. It panics if a value is not of its
// column's kind, where [Slot.CopyHeap] returns an error.
func Form(a *Arena, d *Desc, values []Datum) Tuple {
	t, err := form(a, d, values, heapPrefix)
	if err != nil {
		panic(err)
	}
	return t
}

// FormedSize returns the length of the tuple that [Form] would build.
func FormedSize(d *Desc, values []Datum) int {
	if d.isFixed(values) {
		return plainHoff + d.fixedSize
	}
	size, hasNull, _ := dataSize(d, values)
	return headerSize(len(values), hasNull) + size
}

// form is heap_form_tuple: it measures the row, then fills it in, after prefix
// zero bytes.
func form(a *Arena, d *Desc, values []Datum, prefix int) ([]byte, error) {
	size, hasNull, misfit := dataSize(d, values)
	if misfit >= 0 {
		return nil, d.errMisfit(misfit)
	}
	hoff := headerSize(len(values), hasNull)
	t := a.Alloc(prefix + hoff - heapPrefix + size)
	clear(t) // padding must be zero, or equal rows would make unequal pages

	infomask := fillData(t[len(t)-size:], d.attrs, values)
	if hasNull {
		infomask |= HasNulls
		fillNulls(t[prefix+bodyNullsAt:], values)
	}
	header := (*[bodyNullsAt]byte)(t[prefix:])
	le.PutUint32(header[:], uint32(len(values))|uint32(infomask)<<(8*bodyInfomaskAt))
	header[bodyHoffAt] = byte(hoff)
	return t, nil
}

// dataSize is heap_compute_data_size. It also returns a column whose value is not
// of its kind, or -1.
func dataSize(d *Desc, values []Datum) (size int, hasNull bool, misfit int) {
	attrs := d.attrs
	for i, v := range values[:len(attrs)] {
		switch a := attrs[i]; {
		case a.layout < bytes16 && v.isNumber():
			size = a.aligned(size) + int(a.size)
		case v.IsNull():
			hasNull = true
		case a.layout != varlena || v.isNumber():
			if a.layout != bytes16 || v.isNumber() || v.n != 16 {
				return size, hasNull, i
			}
			size += 16
		case v.isShort():
			size += 1 + int(v.n)
		case v.Toast() == External:
			size += externalHeader + externalData
		default:
			size = a.aligned(size) + longHeader + int(uint32(v.n))
		}
	}
	return size, hasNull, -1
}

func (d *Desc) errMisfit(column int) error {
	c := d.columns[column]
	return pgerr.New(pgerr.DatatypeMismatch, `the datum for column "%s" is not one of type %s`, c.Name, c.Type)
}

// isShort reports whether a varlena gets the 1-byte header. One comparison
// does it, since any form but Plain sets high bits of n.
func (d Datum) isShort() bool { return d.n <= maxShortData }

// fillData is heap_fill_tuple. It returns the infomask bits that it learned.
func fillData(data []byte, attrs []attr, values []Datum) (infomask uint16) {
	values = values[:len(attrs)]
	off := 0
	for i := 0; i < len(attrs); i++ {
		var hasVarlena uint16
		i, off, hasVarlena = fillCommon(data, attrs, values, i, off)
		infomask |= hasVarlena
		if i == len(attrs) {
			break
		}
		a, v := attrs[i], values[i]
		at := a.aligned(off)
		switch a.layout {
		case varlena:
			off = fillVarlena(data, off, at, v)
			infomask |= varWidthBit
			if v.Toast() == External {
				infomask |= HasExternal
			}
			continue
		case int16le:
			le.PutUint16(data[at:], uint16(v.n))
		case float32le:
			le.PutUint32(data[at:], pgtype.Float4Bits(v.Float()))
		case bytes16:
			copy(data[at:at+16], v.Bytes())
		}
		off = at + int(a.size)
	}
	return infomask
}

// fillCommon is fillData's loop from column i at offset off. Like deformCommon it
// knows only NULLs and the commonest layouts, so it calls nothing and works in
// registers. It returns where it stopped.
func fillCommon(data []byte, attrs []attr, values []Datum, i, off int) (column, offset int, infomask uint16) {
	values, data = values[:len(attrs)], data[:len(data):len(data)]
	for ; uint(i) < uint(len(attrs)); i++ {
		v := values[i]
		if v.IsNull() {
			continue
		}
		switch l := attrs[i].layout; {
		case l == int32le:
			off = (off+3)&^3 + 4
			le.PutUint32(data[off-4:off], uint32(v.n))
		case l == word64le:
			off = (off+7)&^7 + 8
			le.PutUint64(data[off-8:off], v.n)
		case l == varlena && v.fitsWords():
			field := data[off : off+1+int(v.n)]
			field[0] = byte(len(field))<<1 | 1
			v.copyWords(&field[1])
			off += len(field)
			infomask = varWidthBit
		case l == byte1:
			data[off] = byte(v.n)
			off++
		default:
			return i, off, infomask
		}
	}
	return i, off, infomask
}

// fillVarlena writes v at off, or at aligned if it needs the long header, and
// returns where it ends.
func fillVarlena(data []byte, off, aligned int, v Datum) int {
	b := v.Bytes()
	switch {
	case v.isShort():
		data[off] = byte(1+len(b))<<1 | 1
		off++
	case v.Toast() == External:
		data[off], data[off+1] = externalMark, externalTag
		off += externalHeader
	default:
		header := uint32(longHeader+len(b)) << 2
		if v.Toast() == Compressed {
			header |= compressedBit
		}
		le.PutUint32(data[aligned:], header)
		off = aligned + longHeader
	}
	return off + copy(data[off:], b)
}

func fillNulls(bitmap []byte, values []Datum) {
	for i, v := range values {
		if !v.IsNull() {
			bitmap[i>>3] |= 1 << (i & 7)
		}
	}
}
