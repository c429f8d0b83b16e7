package slot

import (
	"math"
	"unsafe"
)

// Datum is one value. The zero Datum is NULL. It does not know its [Type]:
//
//	IntDatum    int2, int4, int8, date, timestamp, timestamptz
//	FloatDatum  float4, float8
//	BoolDatum   bool
//	BytesDatum  the rest, in PostgreSQL's stored form, without a header
//
// It is two words rather than a number and a slice, which would be four,
// because rows are arrays of them and wide rows should stay in the cache.
type Datum struct {
	p *byte  // the bytes, or &empty; &number if it is one; nil for NULL
	n uint64 // the number; or the length, with a Toast in the high half
}

// What a datum without bytes points at, so as not to be NULL.
var number, empty byte

// Toast tells how a varlena is kept. Only an access method meets any form but
// Plain, through [Slot.Stored].
type Toast uint8

// The forms of a varlena, and what [Datum.Bytes] returns for each.
const (
	Plain      Toast = iota // the value
	Compressed              // 4 bytes of raw size, then pglz data
	External                // a 16-byte TOAST pointer
)

// IntDatum returns an integer, a date or a timestamp.
func IntDatum(v int64) Datum { return Datum{&number, uint64(v)} }

// FloatDatum returns a float4 or a float8.
func FloatDatum(v float64) Datum { return Datum{&number, math.Float64bits(v)} }

// BoolDatum returns a bool.
func BoolDatum(v bool) Datum {
	if v {
		return IntDatum(1)
	}
	return IntDatum(0)
}

// BytesDatum returns a value that borrows b. An empty b is not NULL.
func BytesDatum(b []byte) Datum { return ToastDatum(b, Plain) }

// ToastDatum returns a varlena in the given form, which borrows b.
func ToastDatum(b []byte, form Toast) Datum {
	if len(b) == 0 {
		return Datum{&empty, uint64(form) << 32}
	}
	return Datum{&b[0], uint64(form)<<32 | uint64(len(b))}
}

// IsNull reports whether d is NULL.
func (d Datum) IsNull() bool { return d.p == nil }

func (d Datum) isNumber() bool { return d.p == &number }

// Int returns what [IntDatum] was given.
func (d Datum) Int() int64 { return int64(d.n) }

// Float returns what [FloatDatum] was given.
func (d Datum) Float() float64 { return math.Float64frombits(d.n) }

// Bool returns what [BoolDatum] was given.
func (d Datum) Bool() bool { return d.n != 0 }

// Bytes returns what [BytesDatum] was given, and nil for any other datum.
func (d Datum) Bytes() []byte {
	if d.isNumber() {
		return nil
	}
	// Safe: any other pointer came from a slice of this length, or is nil
	// with a length of zero.
	return unsafe.Slice(d.p, uint32(d.n))
}

// fitsWords reports whether a varlena is Plain and has 4 to 16 bytes.
func (d Datum) fitsWords() bool { return d.n-4 <= 12 }

// copyWords copies such a value to where there is room for it, as four words that
// overlap. Unlike copy it makes no call, and has no branch on the length, which in
// a column of short texts is hard to predict.
func (d Datum) copyWords(to *byte) {
	// Safe: every word lies within the value's n bytes.
	dst, src := unsafe.Pointer(to), unsafe.Pointer(d.p)
	last := d.n - 4
	second := min(last, 4)
	*(*[4]byte)(dst) = *(*[4]byte)(src)
	*(*[4]byte)(unsafe.Add(dst, second)) = *(*[4]byte)(unsafe.Add(src, second))
	*(*[4]byte)(unsafe.Add(dst, last-second)) = *(*[4]byte)(unsafe.Add(src, last-second))
	*(*[4]byte)(unsafe.Add(dst, last)) = *(*[4]byte)(unsafe.Add(src, last))
}

// Toast returns the form of a varlena.
func (d Datum) Toast() Toast { return Toast(d.n >> 32) }

// DatumSize is the memory that a Datum takes, its bytes aside.
const DatumSize = 16
