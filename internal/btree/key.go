package btree

import (
	"strings"

	"github.com/tamsim/tamsim/heap/page"
	"github.com/tamsim/tamsim/internal/pg/pglz"
	"github.com/tamsim/tamsim/internal/pg/pgtype"
	"github.com/tamsim/tamsim/slot"
)

// Key knows the columns of an index, and so can form, read and compare its tuples.
type Key struct {
	columns []column
	// mergeable says that equal values have equal bytes, so that one can stand
	// for all in a posting tuple. 1.0 and 1.00 do not, nor 0 and -0.
	mergeable bool
	// fixedSize is that of every plain entry without a NULL, or 0 if they vary.
	fixedSize int

	values     []slot.Datum
	compressor *pglz.Compressor // made for the first long value
}

type column struct {
	slot.Column
	position    int // in the table
	kind        kind
	size, align int
}

// aligned returns the first offset from at where the column may start.
func (c *column) aligned(at int) int { return (at + c.align - 1) &^ (c.align - 1) }

// kind is how a column is stored and compared.
type kind uint8

const (
	kindInt4 kind = iota // date too
	kindInt8             // timestamps too
	kindInt2
	kindBool
	kindFloat4
	kindFloat8
	kindUUID
	kindBytes // a varlena that sorts bytewise
	kindOther // a varlena that needs its type's comparison
)

var kinds = [...]kind{
	slot.Bool: kindBool, slot.Int2: kindInt2, slot.Int4: kindInt4, slot.Date: kindInt4,
	slot.Int8: kindInt8, slot.Timestamp: kindInt8, slot.TimestampTZ: kindInt8,
	slot.Float4: kindFloat4, slot.Float8: kindFloat8, slot.UUID: kindUUID,
	slot.Text: kindBytes, slot.Varchar: kindBytes, slot.Bytea: kindBytes, slot.JSON: kindBytes,
	slot.Char: kindOther, slot.Numeric: kindOther,
}

// NewKey returns the key that is made of these columns of a table.
func NewKey(table *slot.Desc, positions []int) *Key {
	k := &Key{mergeable: true, values: make([]slot.Datum, len(positions)), columns: make([]column, len(positions))}
	end, varies := headerSize, false
	for i, position := range positions {
		c := table.Column(position)
		base := c.Type.Base()
		k.columns[i] = column{c, position, kinds[base], c.Type.Len(), c.Type.Align()}
		if base == slot.Float4 || base == slot.Float8 || base == slot.Numeric {
			k.mergeable = false
		}
		end, varies = k.columns[i].aligned(end)+c.Type.Len(), varies || c.Type.Len() < 0
	}
	if !varies {
		k.fixedSize = page.Align(end)
	}
	return k
}

// The headers of a varlena.
const (
	maxShortData  = 126
	longHeader    = 4
	compressedBit = 2
	// compressAbove is the size from which a value is compressed, header included.
	compressAbove = 510
)

// appendEntry appends the row's entry to dst, whose length is a multiple of 8. The
// caller must see that it is not too long.
func (k *Key) appendEntry(dst []byte, row *slot.Slot) (_ []byte, err error) {
	for i := range k.columns {
		k.values[i], err = row.ValueUpTo(k.columns[i].position, slot.Compressed)
		if err != nil {
			return dst, err
		}
	}
	grown := k.appendTuple(dst, k.values)
	putAddress(grown[len(dst):], addressOf(row.TID()))
	return grown, nil
}

// appendTuple is index_form_tuple, for the key's first columns. It leaves the TID zero.
func (k *Key) appendTuple(dst []byte, values []slot.Datum) []byte {
	var info int
	var present uint64
	for i, v := range values {
		if v.IsNull() {
			info = hasNulls
		} else {
			present |= 1 << i
		}
	}
	start := len(dst)
	dst = le.AppendUint64(dst, 0)
	if info == hasNulls {
		dst = le.AppendUint64(dst, present)
	}
	for i, v := range values {
		switch c := &k.columns[i]; {
		case v.IsNull():
		case c.size < 0:
			info |= hasVarlenas
			dst = k.appendVarlena(dst, v)
		case c.kind == kindUUID:
			dst = append(dst, v.Bytes()...)
		case c.kind == kindFloat4:
			dst = le.AppendUint32(padTo(dst, c.align), pgtype.Float4Bits(v.Float()))
		default:
			dst = padTo(dst, c.align)
			dst = le.AppendUint64(dst, uint64(v.Int()))[:len(dst)+c.size]
		}
	}
	dst = padTo(dst, 8)
	le.PutUint16(dst[start+infoAt:], uint16(info|(len(dst)-start)&sizeBits))
	return dst
}

func (k *Key) appendVarlena(dst []byte, v slot.Datum) []byte {
	if v.Toast() == slot.Plain && longHeader+len(v.Bytes()) > compressAbove {
		v = k.compress(v)
	}
	b := v.Bytes()
	header := uint32(longHeader+len(b)) << 2
	if v.Toast() == slot.Compressed {
		header |= compressedBit
	} else if len(b) <= maxShortData {
		return append(append(dst, byte(1+len(b))<<1|1), b...)
	}
	return append(le.AppendUint32(padTo(dst, longHeader), header), b...)
}

// compress is toast_compress_datum. It returns v itself if that does not pay.
func (k *Key) compress(v slot.Datum) slot.Datum {
	if k.compressor == nil {
		k.compressor = new(pglz.Compressor)
	}
	raw := v.Bytes()
	packed, ok := k.compressor.Compress(le.AppendUint32(nil, uint32(len(raw))), raw)
	if !ok || longHeader+len(packed) >= len(raw)-2 {
		return v
	}
	return slot.ToastDatum(packed, slot.Compressed)
}

// read returns the value at or after an offset, as it is stored, and its end.
func (c *column) read(t Tuple, at int) (v slot.Datum, end int) {
	if c.size < 0 && t[at]&1 != 0 { // a 1-byte header, unlike padding, is odd
		end = at + int(t[at]>>1)
		return slot.BytesDatum(t[at+1 : end]), end
	}
	at = c.aligned(at)
	end = at + c.size
	switch b := t[at:]; c.kind {
	case kindInt4:
		return slot.IntDatum(int64(int32(le.Uint32(b)))), end
	case kindInt8, kindFloat8:
		return slot.IntDatum(int64(le.Uint64(b))), end
	case kindInt2:
		return slot.IntDatum(int64(int16(le.Uint16(b)))), end
	case kindBool:
		return slot.IntDatum(int64(b[0])), end
	case kindFloat4:
		return slot.FloatDatum(pgtype.WidenFloat4(le.Uint32(b))), end
	case kindUUID:
		return slot.BytesDatum(t[at:end]), end
	}
	header, form := le.Uint32(t[at:]), slot.Plain
	if header&compressedBit != 0 {
		form = slot.Compressed
	}
	end = at + int(header>>2)
	return slot.ToastDatum(t[at+longHeader:end], form), end
}

// next is read for column i, which may be NULL, and expands what is compressed.
func (k *Key) next(t Tuple, i, at int) (v slot.Datum, end int) {
	if t.isNull(i) {
		return slot.Datum{}, at
	}
	c := &k.columns[i]
	v, end = c.read(t, at)
	if c.size < 0 && v.Toast() == slot.Compressed {
		v, _ = expand(v.Bytes()) // Verify has seen that it expands
	}
	return v, end
}

func expand(packed []byte) (slot.Datum, error) {
	if len(packed) < 4 || int(le.Uint32(packed)) > len(packed)*pglz.MaxRatio {
		return slot.BytesDatum(nil), pglz.ErrCorrupt()
	}
	raw := make([]byte, le.Uint32(packed))
	return slot.BytesDatum(raw), pglz.Decompress(raw, packed[4:])
}

// count returns how many columns t has: a pivot may lack the last ones.
func (k *Key) count(t Tuple) int {
	if t.IsPivot() {
		return t.offset() & countBits
	}
	return len(k.columns)
}

// Text returns t's columns as PostgreSQL's messages show them: (1, x, null).
func (k *Key) Text(t Tuple) string {
	texts := make([]string, k.count(t))
	at := t.keyStart()
	for i := range texts {
		var v slot.Datum
		v, at = k.next(t, i, at)
		texts[i] = "null"
		if !v.IsNull() {
			texts[i] = string(k.columns[i].Type.AppendText(nil, v))
		}
	}
	return "(" + strings.Join(texts, ", ") + ")"
}

// separator is _bt_truncate: it returns the shortest pivot that lies between two
// neighbouring entries. That is the right one's columns, up to the first that
// differs; if none does, the left one's last TID is added.
func (k *Key) separator(left, right Tuple) Tuple {
	same, _ := k.compareColumns(left, right, false)
	kept := min(same+1, len(k.columns))
	at := right.keyStart()
	for i := range kept {
		k.values[i] = slot.Datum{}
		if !right.isNull(i) {
			k.values[i], at = k.columns[i].read(right, at)
		}
	}
	pivot := Tuple(k.appendTuple(make([]byte, 0, len(right)+pivotTIDSize), k.values[:kept]))
	pivot.setChild(right.Child())
	if same == len(k.columns) {
		_, last := left.span()
		pivot = le.AppendUint64(pivot, 0)
		putAddress(pivot[len(pivot)-tidSize:], last)
		kept |= pivotTID
	}
	pivot.setKind(kept)
	return pivot
}
