package query

import (
	"bytes"
	"cmp"
	byteorder "encoding/binary"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"time"

	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/pg/pgtype"
	"github.com/tamsim/tamsim/internal/pg/pgtype/datetime"
	"github.com/tamsim/tamsim/internal/sql"
	"github.com/tamsim/tamsim/slot"
)

func now(c *callSite) slot.Datum { return slot.IntDatum(datetime.FromTime(c.env.Now())) }

func localNow(c *callSite) slot.Datum {
	return c.timeConversion(slot.TimestampTZ, slot.Timestamp)(now(c))
}
func today(c *callSite) slot.Datum { return c.timeConversion(slot.TimestampTZ, slot.Date)(now(c)) }

// literalTime returns what the literal 'now' means: when the statement was parsed.
func (b *binder) literalTime() time.Time {
	now := b.env.Now()
	switch {
	case b.env.Fixed == nil && (b.env.Stored || b.inCatalog()):
		return now.UTC()
	case b.env.Params != nil && b.vars == nil:
		return b.env.Params.prepared.In(now.Location())
	}
	return now
}

// readLiteral reads a string constant as a value of type t. See [Env.Fixed].
func (b *binder) readLiteral(t slot.Type, text []byte, pos sql.Pos) slot.Datum {
	now := b.literalTime()
	d, err := parseText(t, text, &b.frame.arena, now)
	b.check(pos, err)
	switch defining := b.env.Fixed != nil; {
	case defining && isTime(t):
		if later, _ := t.ParseAt(text, nil, now.UTC().AddDate(1, 0, 0)); later != d {
			b.env.Fixed[pos] = string(t.AppendText(nil, d))
		}
	case defining && t == regclass:
		name, _ := relationName(d) // whoever uses it reports a bad one
		if qualified := b.env.TemporaryName(name); qualified != "" {
			b.env.Fixed[pos] = qualified
		}
	}
	return d
}

// timeConversion goes by way of the timestamp that the session's clocks show.
func (f *frame) timeConversion(from, to slot.Type) unary {
	zone := f.env.Now().Location()
	return func(d slot.Datum) slot.Datum {
		local, err := d.Int(), error(nil)
		switch from {
		case slot.Date:
			local, err = datetime.DateToTimestamp(int32(d.Int()))
		case slot.TimestampTZ:
			local, err = datetime.ToLocal(d.Int(), zone)
		}
		switch {
		case err == nil && to == slot.Date:
			return f.date(datetime.TimestampToDate(local), nil)
		case err == nil && to == slot.TimestampTZ:
			return f.integer(datetime.FromLocal(local, zone))
		}
		return f.integer(local, err)
	}
}

// timeArithmetic binds + - * / % where an operand is not a number.
func (b *binder) timeArithmetic(name string, pos sql.Pos, x, y expr) expr {
	if result, ok := b.timeOperator(name, x, y); ok {
		return result
	}
	if name == "+" || name == "*" {
		if result, ok := b.timeOperator(name, y, x); ok {
			return result
		}
	}
	s, t := x.typ.Base(), y.typ.Base()
	switch {
	case name == "+" && (s == slot.Date && t == unknown || s == unknown && t == slot.Date):
		return b.ambiguousOperator(pos, TypeName(s)+" + "+TypeName(t))
	case name == "-" && (isTime(s) || s == unknown) && (isTime(t) || t == unknown):
		return b.fail(pos, pgerr.Unsupported("subtracting timestamps"))
	case s == interval && (t == interval || t == unknown || name == "/"), s == lsn, t == lsn,
		s == unknown && (t == interval || name == "-" && isString(t)): // the last is jsonb's
		return b.fail(pos, pgerr.Unsupported("operator "+TypeName(s)+" "+name+" "+TypeName(t)))
	}
	return b.noOperator(name, pos, x, y)
}

// timeOperator binds the operators that we have, in one order of their operands.
func (b *binder) timeOperator(name string, x, y expr) (_ expr, ok bool) {
	f, s, t := b.frame, x.typ.Base(), y.typ.Base()
	common, related := operandType(x, y)
	sign := map[string]int64{"+": 1, "-": -1}[name]
	switch {
	case sign != 0 && s == slot.Date && (t == slot.Int2 || t == slot.Int4):
		return b.apply2(slot.Date, func(v, w slot.Datum) slot.Datum {
			return f.date(datetime.AddDays(int32(v.Int()), sign*w.Int()))
		}, x, y), true
	case name == "-" && related && common == slot.Date:
		return b.apply2(slot.Int4, func(v, w slot.Datum) slot.Datum {
			return f.date(datetime.SubDates(int32(v.Int()), int32(w.Int())))
		}, b.convert(x, common), b.convert(y, common)), true
	case name == "-" && related && common == lsn:
		return b.apply2(slot.Numeric, lsnDiff, b.convert(x, lsn), b.convert(y, lsn)), true
	case sign != 0 && isTime(s) && t == interval, name == "+" && isTime(s) && s != slot.Date && t == unknown:
		s, _ = wider(s, slot.Timestamp)
		zone := time.UTC
		if s == slot.TimestampTZ {
			zone = f.env.Now().Location()
		}
		return b.apply2(s, func(v, w slot.Datum) slot.Datum { return f.integer(shift(v.Int(), sign, spanOf(w), zone)) },
			b.convert(x, s), b.convert(y, interval)), true
	case name == "*" && s == interval && (isNumber(t) || t == unknown):
		return b.apply2(interval, f.scale, x, b.convert(y, slot.Float8)), true
	}
	return expr{}, false
}

func (f *frame) date(days int32, err error) slot.Datum { return f.integer(int64(days), err) }

// shift adds an interval to a timestamp, or subtracts it. The days keep the time
// that the zone's clocks show.
func shift(ts, sign int64, s span, zone *time.Location) (int64, error) {
	if s.days == 0 || zone == time.UTC {
		return datetime.Add(ts, sign*s.length())
	}
	local, toErr := datetime.ToLocal(ts, zone)
	local, addErr := datetime.Add(local, sign*s.days*microsPerDay)
	ts, fromErr := datetime.FromLocal(local, zone)
	ts, err := datetime.Add(ts, sign*s.micros)
	return ts, cmp.Or(toErr, addErr, fromErr, err)
}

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
