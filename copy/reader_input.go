package copy

import (
	"time"

	"github.com/tamsim/tamsim/internal/pg/pgtype"
	"github.com/tamsim/tamsim/internal/pg/pgtype/datetime"
	"github.com/tamsim/tamsim/slot"
)

// inputFunction reads one value, as [slot.Type.Parse] does.
type inputFunction func(text []byte, a *slot.Arena) (slot.Datum, error)

// serverInput returns an input function that does the work of PostgreSQL's.
// [slot.Type.Parse] gives the same values, but it reads eight digits at once,
// knows a short decimal and an ISO date on sight, and leaves a string where it lies.
func serverInput(t slot.Type, now time.Time) inputFunction {
	switch t.Base() {
	case slot.Int2, slot.Int4, slot.Int8: // int4in and its kin
		bits := 8 * t.Len()
		return func(text []byte, _ *slot.Arena) (slot.Datum, error) {
			n, err := pgtype.ParseIntByDigit(text, bits)
			return slot.IntDatum(n), err
		}
	case slot.Float4, slot.Float8: // float8in calls strtod
		return func(text []byte, _ *slot.Arena) (slot.Datum, error) {
			f, err := pgtype.Strtod(text, 8*t.Len())
			return slot.FloatDatum(f), err
		}
	case slot.Date: // date_in
		return func(text []byte, _ *slot.Arena) (slot.Datum, error) {
			days, err := datetime.DecodeDate(text, now)
			return slot.IntDatum(int64(days)), err
		}
	case slot.Timestamp, slot.TimestampTZ: // timestamp_in and timestamptz_in
		return func(text []byte, _ *slot.Arena) (slot.Datum, error) {
			micros, err := datetime.DecodeTimestamp(text, t.Base() == slot.TimestampTZ, now)
			return slot.IntDatum(datetime.Round(micros, t.Mod())), err
		}
	case slot.Text, slot.Varchar, slot.JSON: // each calls cstring_to_text, which copies
		return func(text []byte, a *slot.Arena) (slot.Datum, error) {
			return t.Parse(a.Copy(text), a)
		}
	}
	return t.Parse
}
