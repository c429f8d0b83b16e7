package datetime

import (
	"time"

	"github.com/tamsim/tamsim/internal/base/pgerr"
)

// ParseDate reads a date. A time and a zone are checked, then dropped.
func ParseDate(text []byte, now time.Time) (int32, error) {
	if len(text) == dateLen {
		if days, ok := isoDate(text); ok {
			return int32(days), nil
		}
	}
	return DecodeDate(text, now)
}

// ParseTimestamp reads a timestamp. If zoned, it converts that to UTC from its zone,
// or else from the session's. If not, a zone is checked and then dropped.
func ParseTimestamp(text []byte, zoned bool, now time.Time) (int64, error) {
	local, offset, ok := isoTimestamp(text)
	switch {
	case !ok:
		return DecodeTimestamp(text, zoned, now)
	case !zoned:
		return local, nil
	case offset == noOffset:
		offset = offsetOfClock(now.Location(), local)
	}
	return local - int64(offset)*microsPerSecond, nil
}

// DecodeDate is [ParseDate] without its fast path. Like date_in, it cuts any text
// into fields and then works out what each means.
func DecodeDate(text []byte, now time.Time) (int32, error) {
	m := moment{now: now}
	m.read(text, dateRoom)
	switch {
	case m.fault != noFault:
		return 0, m.error(text, "date")
	case m.constant != nil:
		return TimestampToDate(*m.constant), nil
	}
	days := daysFromCivil(m.year, m.month, m.day)
	if !dateInRange(days) {
		return 0, rangeError("date", text)
	}
	return int32(days), nil
}

// DecodeTimestamp is [ParseTimestamp] without the fast path, which timestamp_in lacks.
func DecodeTimestamp(text []byte, zoned bool, now time.Time) (int64, error) {
	m := moment{now: now}
	m.read(text, timestampRoom)
	switch {
	case m.fault != noFault && zoned:
		return 0, m.error(text, "timestamp with time zone")
	case m.fault != noFault:
		return 0, m.error(text, "timestamp")
	case m.constant != nil:
		return *m.constant, nil
	}
	// A zone may yet pull in a day just outside the range. One far outside
	// would overflow the multiplication.
	days := daysFromCivil(m.year, m.month, m.day)
	if days < julianDayZero-7 || days > timestampEnd+1 {
		return 0, rangeError("timestamp", text)
	}
	ts := days*microsPerDay + m.clock()
	if zoned {
		offset, ok := m.offsetAt(ts)
		if !ok {
			return 0, m.zone.unsupported()
		}
		ts -= int64(offset) * microsPerSecond
	}
	if !timestampInRange(ts) {
		return 0, rangeError("timestamp", text)
	}
	return ts, nil
}

// fault is what is wrong with an input.
type fault uint8

const (
	noFault fault = iota
	badSyntax
	badValue
	badMonthOrDay // perhaps because they are swapped
	badOffset
	unknownZone
	unsupportedZone
)

func (m *moment) error(text []byte, typeName string) error {
	switch m.fault {
	case badValue:
		return rangeError("date/time field value", text)
	case badMonthOrDay:
		return rangeError("date/time field value", text).WithHint(`Perhaps you need a different "DateStyle" setting.`)
	case badOffset:
		return pgerr.New(pgerr.InvalidTimeZoneDisplacement, `time zone displacement out of range: "%s"`, string(text))
	case unknownZone:
		return pgerr.New(pgerr.InvalidParameterValue, `time zone "%s" not recognized`, m.zone.name)
	case unsupportedZone:
		return m.zone.unsupported()
	}
	return pgerr.New(pgerr.InvalidDatetimeFormat, `invalid input syntax for type %s: "%s"`, typeName, string(text))
}

func rangeError(what string, text []byte) *pgerr.Error {
	return pgerr.New(pgerr.DatetimeFieldOverflow, `%s out of range: "%s"`, what, string(text))
}
