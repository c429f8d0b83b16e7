package datetime

import (
	"encoding/binary"
	"time"

	"github.com/tamsim/tamsim/internal/pg/pgtype"
)

// AppendDate appends date as 2024-03-07.
func AppendDate(dst []byte, date int32) []byte {
	if !finiteDate(date) {
		return appendInfinity(dst, date < 0)
	}
	dst, era := appendDay(dst, date)
	return append(dst, era...)
}

// AppendTimestamp appends ts as 2024-03-07 08:09:10.5. Given a zone, it appends what
// that zone's clocks show, and its offset: 2024-03-07 09:09:10.5+01.
func AppendTimestamp(dst []byte, ts int64, zone *time.Location) []byte {
	if !finiteTimestamp(ts) {
		return appendInfinity(dst, ts < 0)
	}
	offset := 0
	if zone != nil {
		offset = offsetIn(zone, ts)
	}
	local := ts + int64(offset)*microsPerSecond
	date := TimestampToDate(local)
	dst, era := appendDay(dst, date)
	micros := uint64(local - int64(date)*microsPerDay)
	seconds := micros / microsPerSecond
	dst = binary.LittleEndian.AppendUint64(append(dst, ' '), spellPairs(seconds/3600, seconds/60%60, seconds%60)|clockShape)
	dst = pgtype.AppendMicros(dst, micros%microsPerSecond)
	if zone != nil {
		dst = appendOffset(dst, offset)
	}
	return append(dst, era...)
}

// appendOffset appends +01, +05:30 or -04:56:02.
func appendOffset(dst []byte, east int) []byte {
	sign := byte('+')
	if east < 0 {
		sign, east = '-', -east
	}
	dst = append(dst, sign)
	if east >= 100*3600 { // only a made-up zone is so far out
		dst, east = append(dst, '1'), east-100*3600
	}
	for unit := 3600; ; unit /= 60 {
		n := byte(east / unit)
		dst, east = append(dst, '0'+n/10, '0'+n%10), east%unit
		if east == 0 {
			return dst
		}
		dst = append(dst, ':')
	}
}

// appendDay also returns what must end the whole value: " BC", or nothing.
func appendDay(dst []byte, date int32) (out []byte, era string) {
	year, month, day := civilFromDays(int64(date))
	if year <= 0 {
		year, era = 1-year, " BC"
	}
	y := uint64(year)
	if y < 10000 {
		dst = append(dst, '0'+byte(y/1000), '0'+byte(y/100%10))
	} else {
		dst = pgtype.AppendInt(dst, int64(y/100))
	}
	return binary.LittleEndian.AppendUint64(dst, spellPairs(y%100, uint64(month), uint64(day))|dateShape), era
}

// spellPairs lays out the digits of three numbers below 100 as "aa bb cc". It
// divides them all by ten with one multiplication.
func spellPairs(a, b, c uint64) uint64 {
	pairs := a | b<<24 | c<<48
	tens := pairs * 103 >> 10 & (0x0F | 0x0F<<24 | 0x0F<<48)
	return tens | (pairs-10*tens)<<8
}

func appendInfinity(dst []byte, negative bool) []byte {
	if negative {
		dst = append(dst, '-')
	}
	return append(dst, "infinity"...)
}
