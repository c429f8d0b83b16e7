package slot

// The shortcut of tamsim.tuple_access = direct. Columns of fixed width lie at the
// same offsets in every tuple without a NULL, so they need not be measured.

// span is neighbouring columns of one layout, which lie side by side in a tuple
// that has no NULL.
type span struct {
	layout     layout
	first, end int // columns
	at         int // in the tuple
}

// spansOf returns the spans of a tuple and the size of its data, or nil unless
// every column has a fixed width.
func spansOf(attrs []attr) (spans []span, size int) {
	for i, a := range attrs {
		if a.layout == varlena {
			return nil, 0
		}
		size = a.aligned(size)
		if n := len(spans); n == 0 || spans[n-1].layout != a.layout {
			spans = append(spans, span{a.layout, i, i, plainHoff + size})
		}
		spans[len(spans)-1].end++
		size += int(a.size)
	}
	return spans, size
}

// Form builds a heap tuple from one value for each column, in the arena. Its
// transaction fields and its address are zero. It panics if a value is not of its
// column's kind, where [Slot.CopyHeap] returns an error.
func Form(a *Arena, d *Desc, values []Datum) Tuple {
	if !d.isFixed(values) {
		t, err := form(a, d, values, heapPrefix)
		if err != nil {
			panic(err)
		}
		return t
	}
	t := a.Alloc(plainHoff + d.fixedSize)
	*(*[plainHoff]byte)(t) = [plainHoff]byte{}
	le.PutUint64(t[infomask2At-2:], uint64(len(d.attrs))<<16|plainHoff<<48)
	if len(d.spans) > 1 {
		clear(t[plainHoff:]) // there may be padding
	}
	for _, s := range d.spans {
		data, values := t[s.at:], values[s.first:s.end]
		if s.layout != int32le {
			fillData(data, d.attrs[s.first:s.end], values)
			continue
		}
		for ; len(values) >= 2 && len(data) >= 8; values, data = values[2:], data[8:] {
			le.PutUint64(data, uint64(uint32(values[0].n))|values[1].n<<32)
		}
		if len(values) > 0 {
			le.PutUint32(data, uint32(values[0].n))
		}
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

// isFixed reports whether the row has only numbers, and no NULL.
func (d *Desc) isFixed(values []Datum) bool {
	if !d.allNumbers {
		return false
	}
	for _, v := range values[:len(d.attrs)] {
		if !v.isNumber() {
			return false
		}
	}
	return true
}
