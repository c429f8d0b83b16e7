package datetime

import (
	"math"

	"github.com/tamsim/tamsim/internal/base/pgerr"
)

// The infinite values.
const (
	DateInfinity           = math.MaxInt32
	DateMinusInfinity      = math.MinInt32
	TimestampInfinity      = math.MaxInt64
	TimestampMinusInfinity = math.MinInt64
)

// MaxPrecision is the number of decimals in a timestamp's seconds.
const MaxPrecision = 6

const (
	microsPerSecond = 1_000_000
	secondsPerDay   = 24 * 60 * 60
	microsPerDay    = secondsPerDay * microsPerSecond

	julianDayZero = -2451545   // 4714-11-24 BC, the first date and timestamp
	unixEpoch     = -10957     // 1970-01-01
	dateEnd       = 2145031949 // 5874898-01-01, the first that is out of range
	timestampEnd  = 106751983  // 294277-01-01, likewise
)

// ValidDate reports whether date is infinite or within the type's range.
func ValidDate(date int32) bool { return !finiteDate(date) || dateInRange(int64(date)) }

// ValidTimestamp reports whether ts is infinite or within the type's range.
func ValidTimestamp(ts int64) bool { return !finiteTimestamp(ts) || timestampInRange(ts) }

func finiteDate(date int32) bool    { return date != DateInfinity && date != DateMinusInfinity }
func finiteTimestamp(ts int64) bool { return ts != TimestampInfinity && ts != TimestampMinusInfinity }
func dateInRange(days int64) bool   { return days >= julianDayZero && days < dateEnd }

func timestampInRange(ts int64) bool {
	return ts >= julianDayZero*microsPerDay && ts < timestampEnd*microsPerDay
}

// Round rounds ts to so many decimals of a second. Halves go away from the year
// 2000. A precision of -1, the absent modifier, changes nothing.
func Round(ts int64, precision int32) int64 {
	if precision < 0 || !finiteTimestamp(ts) {
		return ts
	}
	unit := [...]int64{1e6, 1e5, 1e4, 1e3, 100, 10, 1}[precision]
	if ts < 0 {
		return (ts - unit/2) / unit * unit
	}
	return (ts + unit/2) / unit * unit
}

// DateToTimestamp returns the midnight at which date begins.
func DateToTimestamp(date int32) (int64, error) {
	switch {
	case date == DateInfinity:
		return TimestampInfinity, nil
	case date == DateMinusInfinity:
		return TimestampMinusInfinity, nil
	case date >= timestampEnd:
		return 0, pgerr.New(pgerr.DatetimeFieldOverflow, "date out of range for timestamp")
	}
	return int64(date) * microsPerDay, nil
}

// TimestampToDate returns the day in which ts lies.
func TimestampToDate(ts int64) int32 {
	switch {
	case ts == TimestampInfinity:
		return DateInfinity
	case ts == TimestampMinusInfinity:
		return DateMinusInfinity
	case ts < 0:
		return int32((ts+1)/microsPerDay - 1)
	}
	return int32(ts / microsPerDay)
}

// Add returns the timestamp so many microseconds later.
func Add(ts, micros int64) (int64, error) {
	if !finiteTimestamp(ts) {
		return ts, nil
	}
	if sum := ts + micros; sum < ts == (micros < 0) && timestampInRange(sum) {
		return sum, nil
	}
	return 0, pgerr.New(pgerr.DatetimeFieldOverflow, "timestamp out of range")
}

// AddDays returns the date so many days later.
func AddDays(date int32, days int64) (int32, error) {
	if !finiteDate(date) {
		return date, nil
	}
	if sum := int64(date) + days; dateInRange(sum) {
		return int32(sum), nil
	}
	return 0, pgerr.New(pgerr.DatetimeFieldOverflow, "date out of range")
}

// SubDates returns the number of days from b to a.
func SubDates(a, b int32) (int32, error) {
	if !finiteDate(a) || !finiteDate(b) {
		return 0, pgerr.New(pgerr.DatetimeFieldOverflow, "cannot subtract infinite dates")
	}
	return a - b, nil
}
