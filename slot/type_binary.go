package slot

import (
	"encoding/binary"

	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/pg/pgtype"
	"github.com/tamsim/tamsim/internal/pg/pgtype/datetime"
	"github.com/tamsim/tamsim/internal/pg/pgtype/numeric"
)

var be = binary.BigEndian

// Receive is the type's binary input function: it reads all of data, and
// applies the modifier. The result borrows from data or from the arena.
func (t Type) Receive(data []byte, a *Arena) (Datum, error) {
	switch t.Base() {
	case Numeric:
		return bytesResult(numeric.Receive(data, t.Mod(), a))
	case Bytea:
		return BytesDatum(data), nil
	case Text, Varchar, Char, JSON:
		if err := pgtype.CheckUTF8(data); err != nil {
			return Datum{}, err
		}
		return t.Parse(data, a)
	}
	size := t.Len()
	switch {
	case t == Bool && len(data) == 0:
		return Datum{}, pgerr.New(pgerr.ProtocolViolation, "no data left in message")
	case len(data) < size:
		return Datum{}, pgtype.LengthError(len(data), size)
	}
	// A bad value is reported before any bytes that are left over.
	d, err := t.receiveFixed(data[:size])
	if err == nil && len(data) > size {
		err = pgtype.LengthError(len(data), size)
	}
	return d, err
}

func (t Type) receiveFixed(data []byte) (Datum, error) {
	switch t.Base() {
	case Bool:
		return BoolDatum(data[0] != 0), nil
	case Int2:
		return IntDatum(int64(int16(be.Uint16(data)))), nil
	case Int4:
		return IntDatum(int64(int32(be.Uint32(data)))), nil
	case Int8, Float8:
		return IntDatum(int64(be.Uint64(data))), nil // a float8 datum is its bits
	case Float4:
		return FloatDatum(pgtype.WidenFloat4(be.Uint32(data))), nil
	case Date:
		if date := int32(be.Uint32(data)); datetime.ValidDate(date) {
			return IntDatum(int64(date)), nil
		}
		return Datum{}, pgerr.New(pgerr.DatetimeFieldOverflow, "date out of range")
	case Timestamp, TimestampTZ:
		if ts := int64(be.Uint64(data)); datetime.ValidTimestamp(ts) {
			return IntDatum(datetime.Round(ts, t.Mod())), nil
		}
		return Datum{}, pgerr.New(pgerr.DatetimeFieldOverflow, "timestamp out of range")
	}
	return BytesDatum(data), nil
}

// AppendBinary is the type's binary output function. The datum must not be NULL.
func (t Type) AppendBinary(dst []byte, d Datum) []byte {
	switch t.layout() {
	case byte1:
		return append(dst, byte(d.n))
	case int16le:
		return be.AppendUint16(dst, uint16(d.n))
	case int32le:
		return be.AppendUint32(dst, uint32(d.n))
	case word64le:
		return be.AppendUint64(dst, d.n)
	case float32le:
		return be.AppendUint32(dst, pgtype.Float4Bits(d.Float()))
	}
	if t.Base() == Numeric {
		return numeric.Numeric(d.Bytes()).AppendBinary(dst)
	}
	return append(dst, d.Bytes()...)
}
