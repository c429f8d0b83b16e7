package slot

import (
	"encoding/binary"
	"time"

	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/pg/pgtype"
	"github.com/tamsim/tamsim/internal/pg/pgtype/datetime"
	"github.com/tamsim/tamsim/internal/pg/pgtype/numeric"
)

// Parse is the type's input function: it reads text, which must be valid UTF-8,
// and applies the modifier. The result borrows from text or from the arena.
// A time without a zone is in UTC.
func (t Type) Parse(text []byte, a *Arena) (Datum, error) { return t.ParseAt(text, a, time.Time{}) }

// ParseAt is [Type.Parse] for a session. A time without a zone is in that of now,
// and words such as 'today' count from now, unless that is the zero Time.
func (t Type) ParseAt(text []byte, a *Arena, now time.Time) (Datum, error) {
	switch t.Base() {
	case Bool:
		v, err := pgtype.ParseBool(text)
		return BoolDatum(v), err
	case Int2:
		return intResult(pgtype.ParseInt(text, 16))
	case Int4:
		return intResult(pgtype.ParseInt(text, 32))
	case Int8:
		return intResult(pgtype.ParseInt(text, 64))
	case Float4:
		return floatResult(pgtype.ParseFloat(text, 32))
	case Float8:
		return floatResult(pgtype.ParseFloat(text, 64))
	case Numeric:
		return bytesResult(numeric.Parse(text, t.Mod(), a))
	case Varchar, Char:
		return t.Fit(BytesDatum(text), false, a)
	case Bytea:
		return bytesResult(pgtype.ParseBytea(text, a))
	case Date:
		date, err := datetime.ParseDate(text, now)
		return IntDatum(int64(date)), err
	case Timestamp, TimestampTZ:
		ts, err := datetime.ParseTimestamp(text, t.Base() == TimestampTZ, now)
		return IntDatum(datetime.Round(ts, t.Mod())), err
	case UUID:
		return bytesResult(pgtype.ParseUUID(text, a))
	case JSON:
		return BytesDatum(text), pgtype.ValidateJSON(text)
	}
	return BytesDatum(text), nil
}

func intResult(v int64, err error) (Datum, error)     { return IntDatum(v), err }
func floatResult(v float64, err error) (Datum, error) { return FloatDatum(v), err }
func bytesResult(v []byte, err error) (Datum, error)  { return BytesDatum(v), err }

// Fit applies t's modifier to a value of its base type. A string that is too
// long is cut short in an explicit cast, and is otherwise an error.
func (t Type) Fit(d Datum, explicit bool, a *Arena) (Datum, error) {
	switch base := t.Base(); {
	case t == base, d.IsNull():
		return d, nil
	case base == Numeric:
		return bytesResult(numeric.Numeric(d.Bytes()).Fit(t.Mod(), a))
	case base == Timestamp, base == TimestampTZ:
		return IntDatum(datetime.Round(d.Int(), t.Mod())), nil
	}
	text := d.Bytes()
	if explicit {
		text = pgtype.Truncate(text, t.length())
	}
	if t.Base() == Char {
		return bytesResult(pgtype.FitChar(text, t.length(), a))
	}
	return bytesResult(pgtype.FitVarchar(text, t.length()))
}

// AppendText is the type's output function. The datum must not be NULL. It may
// overwrite dst's spare capacity a little beyond what it appends.
func (t Type) AppendText(dst []byte, d Datum) []byte { return t.AppendTextIn(dst, d, time.UTC) }

// AppendTextIn is [Type.AppendText] with a timestamptz in this zone, not in UTC.
func (t Type) AppendTextIn(dst []byte, d Datum, zone *time.Location) []byte {
	switch t.Base() {
	case Bool:
		if d.Bool() {
			return append(dst, 't')
		}
		return append(dst, 'f')
	case Int2, Int4, Int8:
		return pgtype.AppendInt(dst, d.Int())
	case Float4:
		return pgtype.AppendFloat(dst, d.Float(), 32)
	case Float8:
		return pgtype.AppendFloat(dst, d.Float(), 64)
	case Numeric:
		return numeric.Numeric(d.Bytes()).AppendText(dst)
	case Bytea:
		return pgtype.AppendBytea(dst, d.Bytes())
	case Date:
		return datetime.AppendDate(dst, int32(d.Int()))
	case Timestamp:
		return datetime.AppendTimestamp(dst, d.Int(), nil)
	case TimestampTZ:
		return datetime.AppendTimestamp(dst, d.Int(), zone)
	case UUID:
		return pgtype.AppendUUID(dst, d.Bytes())
	}
	return append(dst, d.Bytes()...)
}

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
