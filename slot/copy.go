package slot

// The ways to keep a row after its slot has moved on. None of the copies holds
// a TOAST pointer, which would mean nothing in another table, unless it is made
// from [Slot.Unfollowed].

// CopyHeap returns the row as a heap tuple in the arena: a copy of its bytes if
// it has any, else newly formed. The transaction fields are unspecified.
func (s *Slot) CopyHeap(a *Arena) (Tuple, error) {
	if !s.selfContained() {
		return s.formTuple(a, heapPrefix)
	}
	b := s.body()
	t := a.Alloc(heapPrefix + len(b))
	copy(t[heapPrefix:], b)
	s.counters.BytesCopied += int64(len(t))
	return t, nil
}

// FetchHeap is [Slot.CopyHeap], except that a slot which already holds a heap
// tuple lends that one, which the caller must not change.
func (s *Slot) FetchHeap(a *Arena) (Tuple, error) {
	if s.prefix == heapPrefix && s.selfContained() {
		return s.bytes, nil
	}
	return s.CopyHeap(a)
}

// selfContained reports whether the slot holds a tuple that can be copied as it is.
func (s *Slot) selfContained() bool {
	return !s.virtual() && (s.body().infomask()&HasExternal == 0 || s.keepsPointers)
}

// valuesToCopy returns the values in the form that a copy keeps.
func (s *Slot) valuesToCopy() ([]Datum, error) {
	if s.keepsPointers {
		return s.valuesUpTo(External)
	}
	return s.valuesUpTo(Compressed)
}

func (s *Slot) formTuple(a *Arena, prefix int) ([]byte, error) {
	if !s.virtual() || s.toasted {
		if _, err := s.valuesToCopy(); err != nil {
			return nil, err
		}
	}
	t, err := form(a, s.desc, s.values, prefix)
	s.counters.TuplesFormed++
	s.counters.BytesCopied += int64(len(t))
	return t, err
}

// CopyFrom makes s a virtual slot with the row of src, whose bytes it keeps in
// the arena. This is tts_virtual_copyslot: it must deform a tuple whole, and
// then visits every column twice more.
func (s *Slot) CopyFrom(src *Slot, a *Arena) error {
	values, err := src.valuesToCopy()
	if err != nil {
		return err
	}
	s.useOwnValues()
	s.valid, s.prefix, s.toasted = copy(s.values, values), 0, src.toasted
	return s.materialize(a)
}

// materialize is tts_virtual_materialize: it ends the slot's borrowing. It first
// measures the values that are passed by reference, and then copies them.
func (s *Slot) materialize(a *Arena) error {
	attrs := s.desc.attrs
	values, size := s.values[:len(attrs)], 0
	for i, attr := range attrs {
		if attr.layout < bytes16 {
			continue
		}
		if values[i].isNumber() {
			return s.desc.errMisfit(i)
		}
		size += int(uint32(values[i].n))
	}
	s.counters.BytesCopied += int64(len(values)*DatumSize + size)
	if size == 0 {
		return nil
	}
	room, used := a.Alloc(size), 0
	for i, attr := range attrs {
		v := values[i]
		n := int(uint32(v.n))
		if attr.layout < bytes16 || n == 0 {
			continue
		}
		if v.fitsWords() {
			v.copyWords(&room[used])
		} else {
			copy(room[used:], v.Bytes())
		}
		values[i].p = &room[used]
		used += n
	}
	return nil
}
