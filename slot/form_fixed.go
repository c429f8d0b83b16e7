package slot

// A shortcut of tamsim.handoff = batch. Numbers lie at the same offsets in every
// tuple without a NULL, so they need not be measured, as heap_form_tuple does.

// Tuple returns row i as a heap tuple: the batch's own, or one formed in the arena.
func (b *Batch) Tuple(i int, a *Arena) (Tuple, error) {
	if b.Shape == AsTuples {
		return b.Tuples[i], nil
	}
	d, values := b.Desc, b.Row(i)
	if !d.isFixed(values) {
		return form(a, d, values, heapPrefix)
	}
	t := a.Alloc(plainHoff + d.fixedSize)
	*(*[plainHoff]byte)(t) = [plainHoff]byte{hoffAt: plainHoff}
	le.PutUint16(t[infomask2At:], uint16(len(values)))
	data := t[plainHoff:]
	if !d.allInt32 {
		clear(data) // there may be padding
		fillData(data, d.attrs, values)
		return t, nil
	}
	for ; len(values) >= 2 && len(data) >= 8; values, data = values[2:], data[8:] {
		le.PutUint64(data, uint64(uint32(values[0].n))|values[1].n<<32)
	}
	if len(values) > 0 {
		le.PutUint32(data, uint32(values[0].n))
	}
	return t, nil
}

// isFixed reports whether the row has only numbers, and no NULL.
func (d *Desc) isFixed(values []Datum) bool {
	if d.fixedSize == 0 {
		return false
	}
	for _, v := range values[:len(d.attrs)] {
		if !v.isNumber() {
			return false
		}
	}
	return true
}
