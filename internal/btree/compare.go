package btree

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math"

	"github.com/tamsim/tamsim/internal/pg/pgtype"
	"github.com/tamsim/tamsim/slot"
)

// compare is _bt_compare: it orders tuples by their columns and then by TID.
// What a pivot lacks sorts lowest. An entry compares equal to a posting tuple
// whose list spans its TID.
func (k *Key) compare(a, b Tuple) int {
	if _, order := k.compareColumns(a, b, false); order != 0 {
		return order
	}
	aLow, aHigh := a.span()
	bLow, bHigh := b.span()
	switch {
	case aHigh < bLow:
		return -1
	case aLow > bHigh:
		return 1
	}
	return 0
}

// compareColumns returns how many leading columns two tuples share, and their
// order by the next. If exact, values are the same only if their bytes are.
func (k *Key) compareColumns(a, b Tuple, exact bool) (same, order int) {
	aCount, bCount := k.count(a), k.count(b)
	if k.columns[0].kind == kindBytes && aCount > 0 && bCount > 0 && a.startsShort() && b.startsShort() {
		if order := bytes.Compare(a.shortString(), b.shortString()); order != 0 {
			return 0, order
		}
	}
	aAt, bAt := a.keyStart(), b.keyStart()
	for i := range min(aCount, bCount) {
		var x, y slot.Datum
		x, aAt = k.next(a, i, aAt)
		y, bAt = k.next(b, i, bAt)
		if order := k.columns[i].compare(x, y, exact); order != 0 {
			return i, order
		}
	}
	return min(aCount, bCount), cmp.Compare(aCount, bCount)
}

// startsShort reports whether a first column that is a string has a 1-byte header, as
// most do. It can then be compared without being decoded.
func (t Tuple) startsShort() bool { return !t.hasNull() && t[headerSize]&1 != 0 }

func (t Tuple) shortString() []byte { return t[headerSize+1 : headerSize+int(t[headerSize]>>1)] }

func (c *column) compare(x, y slot.Datum, exact bool) int {
	switch {
	case x.IsNull() && y.IsNull():
		return 0
	case x.IsNull():
		return 1
	case y.IsNull():
		return -1
	case c.kind == kindUUID, c.kind == kindBytes, exact && c.kind == kindOther:
		return bytes.Compare(x.Bytes(), y.Bytes())
	case c.kind <= kindBool, exact:
		return cmp.Compare(x.Int(), y.Int())
	}
	return c.Type.Compare(x, y)
}

// shared is _bt_keep_natts_fast, less one: how many leading columns of two
// entries have the same bytes.
func (k *Key) shared(a, b Tuple) int {
	if bytes.Equal(a[headerSize:a.keyEnd()], b[headerSize:b.keyEnd()]) && a.hasNull() == b.hasNull() && !a.IsPivot() {
		return len(k.columns)
	}
	same, _ := k.compareColumns(a, b, true)
	return same
}

// identical reports whether all the columns of two entries have the same bytes.
func (k *Key) identical(a, b Tuple) bool { return k.shared(a, b) == len(k.columns) }

// probe is an entry that is about to be compared with many tuples.
type probe struct {
	Tuple
	abbreviation uint64
}

func (k *Key) probe(t Tuple) probe { return probe{t, k.abbreviate(t)} }

// compareProbes is compare for tuples that have at least one column.
func (k *Key) compareProbes(a, b probe) int {
	if a.abbreviation != b.abbreviation {
		return cmp.Compare(a.abbreviation, b.abbreviation)
	}
	return k.compare(a.Tuple, b.Tuple)
}

// sameKey reports whether an entry's columns equal those of p.
func (k *Key) sameKey(p probe, entry Tuple) bool {
	if p.abbreviation != k.abbreviate(entry) {
		return false
	}
	_, order := k.compareColumns(p.Tuple, entry, false)
	return order == 0
}

const signBit = 1 << 63

// abbreviate returns the start of t's first column as a number. Tuples whose
// numbers differ are in the order of those numbers, which settles nearly every
// comparison. It is the abbreviated key of PostgreSQL's sorts.
func (k *Key) abbreviate(t Tuple) uint64 {
	if !t.hasNull() {
		switch key := t[headerSize : headerSize+8]; k.columns[0].kind {
		case kindInt4:
			return uint64(int32(le.Uint32(key))) ^ signBit
		case kindInt8:
			return le.Uint64(key) ^ signBit
		case kindUUID:
			return binary.BigEndian.Uint64(key)
		case kindBytes:
			if length := int(key[0]>>1) - 1; key[0]&1 != 0 && length >= 8 {
				return binary.BigEndian.Uint64(t[headerSize+1:])
			} else if key[0]&1 != 0 {
				return binary.BigEndian.Uint64(key) << 8 &^ (math.MaxUint64 >> (8 * length))
			}
		}
	}
	return k.abbreviateFrom(t, depth{})
}

// depth is a place in a key: a column, and how many of its bytes to leave out.
type depth struct{ column, skip int }

// abbreviateFrom is abbreviate for any tuple, from any depth. That tells apart
// keys that start alike.
func (k *Key) abbreviateFrom(t Tuple, from depth) uint64 {
	value, isNull := k.ordered(make([]byte, 0, usualOrdered), t, from.column)
	if isNull {
		return math.MaxUint64
	}
	var word [8]byte
	copy(word[:], value[min(from.skip, len(value)):])
	return binary.BigEndian.Uint64(word[:])
}

// usualOrdered is room for most values that ordered makes, which keeps them on the stack.
const usualOrdered = 64

// ordered returns a column's value in a form that sorts bytewise. That of a number is made in buf.
func (k *Key) ordered(buf []byte, t Tuple, column int) (value []byte, isNull bool) {
	v, at := slot.Datum{}, t.keyStart()
	for i := range column + 1 {
		v, at = k.next(t, i, at)
	}
	switch c := &k.columns[column]; {
	case v.IsNull():
		return nil, true
	case c.kind <= kindBool:
		return pgtype.AppendIntKey(buf, v.Int(), 8), false
	case c.kind == kindUUID, c.kind == kindBytes:
		return v.Bytes(), false
	case c.Type.Base() == slot.Char:
		return pgtype.TrimPadding(v.Bytes()), false
	default:
		return c.Type.AppendKey(buf, v), false
	}
}
