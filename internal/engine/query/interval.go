package query

import (
	"bytes"
	byteorder "encoding/binary"
	"fmt"
	"math"
	"regexp"
	"strconv"

	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/pg/pgtype"
	"github.com/tamsim/tamsim/slot"
)

// span is an interval. Its days are apart from the rest because, in a zone with
// summer time, a day is not always 24 hours. Its datum is PostgreSQL's binary
// form: microseconds, days, and months, of which there are none.
type span struct{ micros, days int64 }

const (
	intervalBytes = 16
	microsPerDay  = 86400e6
)

func spanOf(d slot.Datum) span {
	b := d.Bytes()
	return span{int64(byteorder.BigEndian.Uint64(b)), int64(int32(byteorder.BigEndian.Uint32(b[8:])))}
}

// length is what intervals compare by. It takes a day for 24 hours.
func (s span) length() int64 { return s.days*microsPerDay + s.micros }

// newInterval keeps the whole days, and turns the rest of one into hours.
func newInterval(days, micros float64, a *slot.Arena) (slot.Datum, error) {
	whole := math.Trunc(days)
	micros = math.RoundToEven(micros + math.RoundToEven((days-whole)*microsPerDay))
	if !(math.Abs(whole*microsPerDay)+math.Abs(micros) < 1<<63) {
		return null, pgerr.New(pgerr.DatetimeFieldOverflow, "interval out of range")
	}
	b := a.Alloc(intervalBytes)
	byteorder.BigEndian.PutUint64(b, uint64(int64(micros)))
	byteorder.BigEndian.PutUint64(b[8:], uint64(int64(whole))<<32)
	return slot.BytesDatum(b), nil
}

// scale multiplies an interval by a float.
func (f *frame) scale(d, factor slot.Datum) slot.Datum {
	s, by := spanOf(d), factor.Float()
	if math.IsInf(by, 0) {
		return f.fail(pgerr.Unsupported("an infinite interval"))
	}
	return f.result(newInterval(float64(s.days)*by, float64(s.micros)*by, &f.arena))
}

func receiveInterval(data []byte) (slot.Datum, error) {
	if len(data) != intervalBytes {
		return null, pgtype.LengthError(len(data), intervalBytes)
	}
	s, months := spanOf(slot.BytesDatum(data)), byteorder.BigEndian.Uint32(data[12:])
	if months != 0 || math.Abs(float64(s.days)*microsPerDay)+math.Abs(float64(s.micros)) >= 1<<63 {
		return null, pgerr.Unsupported("an interval with months, or of more than 290,000 years,")
	}
	return slot.BytesDatum(data), nil
}

var (
	intervalPart  = regexp.MustCompile(`^(-?\d{1,9}(?:\.\d{1,3})?) *([a-z]+)(?: +|$)`)
	intervalUnits = map[string]float64{
		"us": 1, "microsecond": 1, "microseconds": 1, "ms": 1e3, "millisecond": 1e3, "milliseconds": 1e3,
		"s": 1e6, "sec": 1e6, "secs": 1e6, "second": 1e6, "seconds": 1e6,
		"m": 60e6, "min": 60e6, "mins": 60e6, "minute": 60e6, "minutes": 60e6,
		"h": 3600e6, "hr": 3600e6, "hrs": 3600e6, "hour": 3600e6, "hours": 3600e6,
		"d": microsPerDay, "day": microsPerDay, "days": microsPerDay,
		"w": 7 * microsPerDay, "week": 7 * microsPerDay, "weeks": 7 * microsPerDay,
	}
)

// parseInterval reads counts of weeks and smaller units, largest first:
// "1 day 12 hours".
func parseInterval(text []byte, a *slot.Arena) (slot.Datum, error) {
	var days, total float64
	rest, previous := bytes.ToLower(pgtype.TrimSpace(text)), math.Inf(1)
	for match := intervalPart.FindSubmatch(rest); match != nil; match = intervalPart.FindSubmatch(rest) {
		count, _ := strconv.ParseFloat(string(match[1]), 64) // the pattern admits only numbers
		unit := intervalUnits[string(match[2])]
		total += math.RoundToEven(count * unit)
		if unit >= microsPerDay {
			days += math.Trunc(count * unit / microsPerDay)
		}
		if unit == 0 || unit >= previous || math.Abs(total) > 1<<53 {
			break
		}
		rest, previous = rest[len(match[0]):], unit
		if len(rest) == 0 {
			return newInterval(days, total-days*microsPerDay, a)
		}
	}
	return null, pgerr.Unsupported(fmt.Sprintf(`interval "%s"`, text)).
		WithHint("Write counts of weeks, days, hours, minutes and seconds, as in '1 day 12 hours'.")
}
