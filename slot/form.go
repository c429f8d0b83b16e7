package slot

import "math"

// Form builds a heap tuple from one value for each column, in the arena. Its
// transaction fields and its address are zero.
func Form(a *Arena, d *Desc, values []Datum) Tuple {
	return form(a, d, values, heapPrefix)
}

// FormedSize returns the length of the tuple that [Form] would build.
func FormedSize(d *Desc, values []Datum) int {
	size, hasNull := dataSize(d, values)
	return headerSize(len(values), hasNull) + size
}

// form measures the row, then fills it in, after prefix zero bytes.
func form(a *Arena, d *Desc, values []Datum, prefix int) []byte {
	size, hasNull := dataSize(d, values)
	hoff := headerSize(len(values), hasNull)
	t := a.Alloc(prefix + hoff - heapPrefix + size)
	clear(t) // padding must be zero, or equal rows would make unequal pages

	b := body(t[prefix:])
	infomask := fillData(b[hoff-heapPrefix:], d.attrs, values)
	if hasNull {
		infomask |= HasNulls
		fillNulls(b[bodyNullsAt:], values)
	}
	le.PutUint16(b, uint16(len(values)))
	le.PutUint16(b[bodyInfomaskAt:], infomask)
	b[bodyHoffAt] = byte(hoff)
	return t
}

// dataSize is heap_compute_data_size.
func dataSize(d *Desc, values []Datum) (size int, hasNull bool) {
	attrs := d.attrs
	values = values[:len(attrs)]
	first := 0
	if firstNull(values[:d.fixedColumns]) == d.fixedColumns {
		first, size = d.fixedColumns, d.fixedSize
	}
	for i := first; i < len(attrs); i++ {
		a, v := attrs[i], values[i]
		switch {
		case v.IsNull():
			hasNull = true
		case a.layout != varlena:
			size = a.aligned(size) + int(a.size)
		case v.isShort():
			size += 1 + int(v.n)
		case v.Toast() == External:
			size += externalHeader + externalData
		default:
			size = a.aligned(size) + longHeader + len(v.Bytes())
		}
	}
	return size, hasNull
}

// isShort reports whether a varlena gets the 1-byte header. One comparison
// does it, since any form but Plain sets high bits of n.
func (d Datum) isShort() bool { return d.n <= maxShortData }

// fillData is heap_fill_tuple. It returns the infomask bits that it learned.
func fillData(data []byte, attrs []attr, values []Datum) (infomask uint16) {
	values = values[:len(attrs)]
	off := 0
	for i, a := range attrs {
		v := values[i]
		if v.IsNull() {
			continue
		}
		at := a.aligned(off)
		switch a.layout {
		case int32le:
			le.PutUint32(data[at:at+4], uint32(v.n))
		case word64le:
			le.PutUint64(data[at:at+8], v.n)
		case varlena:
			off = fillVarlena(data, off, at, v)
			infomask |= varWidthBit
			if v.Toast() == External {
				infomask |= HasExternal
			}
			continue
		case byte1:
			data[at] = byte(v.n)
		case int16le:
			le.PutUint16(data[at:], uint16(v.n))
		case float32le:
			le.PutUint32(data[at:], math.Float32bits(float32(v.Float())))
		case bytes16:
			copy(data[at:at+16], v.Bytes())
		}
		off = at + int(a.size)
	}
	return infomask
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
