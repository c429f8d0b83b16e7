package datetime

import (
	"encoding/binary"

	"github.com/tamsim/tamsim/internal/pg/pgtype"
)

// The fast paths. Both 24-03-07 and 08:09:10 are eight characters, one word,
// with the first character in the lowest byte.
const (
	separators = 1<<16 | 1<<40
	pairZeros  = 0x3030_00_3030_00_3030
	dateShape  = pairZeros | '-'*separators
	clockShape = pairZeros | ':'*separators

	dateLen      = len("2024-03-07")
	timestampLen = len("2024-03-07 08:09:10")

	noOffset = 1 << 30
)

// readPairs reads three two-digit numbers from the start of s, if it has the
// given shape.
func readPairs(s []byte, shape uint64) (a, b, c int, ok bool) {
	w := binary.LittleEndian.Uint64(s) ^ shape
	pairs := w*10 + w>>8
	return int(byte(pairs)), int(byte(pairs >> 24)), int(byte(pairs >> 48)), pgtype.AllDigits(w) && w&(0xFF*separators) == 0
}

func readPair(s []byte) (n int, ok bool) {
	return int(s[0]-'0')*10 + int(s[1]-'0'), pgtype.IsDigit(s[0]) && pgtype.IsDigit(s[1])
}

// isoDate reads 2024-03-07 from the start of s, which is at least that long.
func isoDate(s []byte) (days int64, ok bool) {
	century, centuryOK := readPair(s)
	year, month, day, ok := readPairs(s[2:], dateShape)
	year += 100 * century
	if !ok || !centuryOK || year == 0 || month < 1 || month > 12 || day < 1 || day > 28 && day > daysInMonth(year, month) {
		return 0, false
	}
	return daysFromCivil(year, month, day), true
}

// isoTimestamp reads 2024-03-07 08:09:10, perhaps with a T for the space, up to
// six decimals, and a zone, which it returns as seconds east of UTC, or noOffset.
func isoTimestamp(s []byte) (local int64, offset int, ok bool) {
	if len(s) < timestampLen || s[dateLen] != ' ' && s[dateLen] != 'T' {
		return 0, 0, false
	}
	days, dateOK := isoDate(s)
	hour, minute, second, ok := readPairs(s[dateLen+1:], clockShape)
	if !ok || !dateOK || hour > 23 || minute > 59 || second > 59 {
		return 0, 0, false
	}
	local = days*microsPerDay + int64(hour*3600+minute*60+second)*microsPerSecond
	s = s[timestampLen:]
	if len(s) == 0 {
		return local, noOffset, true
	}
	if s[0] == '.' {
		s = s[1:]
		for unit := int64(microsPerSecond / 10); unit > 0 && len(s) > 0 && pgtype.IsDigit(s[0]); unit /= 10 {
			local, s = local+int64(s[0]-'0')*unit, s[1:]
		}
	}
	offset, ok = isoOffset(s)
	return local, offset, ok
}

// isoOffset reads nothing, Z, +01 or +01:30.
func isoOffset(s []byte) (seconds int, ok bool) {
	switch string(s) {
	case "":
		return noOffset, true
	case "Z":
		return 0, true
	}
	minutes, minutesOK := 0, len(s) == len("+01")
	if len(s) == len("+01:30") && s[3] == ':' {
		minutes, minutesOK = readPair(s[4:])
	}
	if !minutesOK || s[0] != '+' && s[0] != '-' {
		return 0, false
	}
	hours, ok := readPair(s[1:])
	seconds = hours*3600 + minutes*60
	if s[0] == '-' {
		seconds = -seconds
	}
	return seconds, ok && hours <= maxOffsetHours && minutes <= 59
}
