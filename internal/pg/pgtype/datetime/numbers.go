package datetime

import (
	"math"
	"strconv"
	"strings"

	"github.com/tamsim/tamsim/internal/pg/pgtype"
)

// cutInt takes digits from the start of s; none at all count as zero. A number
// beyond 32 bits is the given fault.
func (m *moment) cutInt(s string, tooLarge fault) (n int, rest string) {
	end := span(s, 0, digits)
	for _, c := range []byte(s[:end]) {
		n = n*10 + int(c-'0')
		if n > math.MaxInt32 {
			m.fail(tooLarge)
			return 0, s[end:]
		}
	}
	return n, s[end:]
}

// fraction reads nothing, or a point and digits.
func (m *moment) fraction(s string) float64 {
	m.require(s == "" || s[0] == '.' && span(s, 1, digits) == len(s))
	if len(s) < 2 || m.fault != noFault {
		return 0
	}
	f, _ := strconv.ParseFloat(s, 64)
	return f
}

// readMicros reads the decimals of a second, if any. It goes through a float,
// as PostgreSQL does, so that near-halves round the same way.
func (m *moment) readMicros(s string) {
	if s != "" {
		m.micros = int(math.RoundToEven(m.fraction(s) * microsPerSecond))
	}
}

// readClock reads h:m, h:m:s, h:m:s.f or m:s.f.
func (m *moment) readClock(s string) {
	colon := strings.IndexByte(s, ':')
	first, err := strconv.ParseInt(s[:colon], 10, 64)
	if err != nil {
		m.fail(badValue)
	}
	m.hour, m.second, m.micros = int(min(first, math.MaxInt32)), 0, 0
	m.minute, s = m.cutInt(s[colon+1:], badValue)
	switch {
	case hasAt(s, 0, ":"):
		m.second, s = m.cutInt(s[1:], badValue)
	case hasAt(s, 0, "."):
		m.hour, m.minute, m.second = 0, m.hour, m.minute
	}
	m.readMicros(s)
	if m.hour > 24 || m.minute > 59 || m.second > 60 || m.clock() > microsPerDay {
		m.fail(badValue)
	}
	m.supply(timePart)
}

// readJulian reads a Julian day, with a fraction or an offset.
func (m *moment) readJulian(f field) {
	day, rest := m.cutInt(f.text, badValue)
	m.setDate(int64(day) + julianDayZero)
	m.julian = true
	if f.shape == dateShaped {
		m.readOffset(rest)
	} else if rest != "" {
		m.setClock(int64(m.fraction(rest) * microsPerDay))
	}
	m.supply(dateParts)
	if rest != "" {
		m.supply(timePart)
	}
}

// readNumber reads a number that stands alone.
func (m *moment) readNumber(s string) {
	switch point := strings.IndexByte(s, '.'); {
	case point >= 0 && m.seen&dateParts == 0:
		m.readDate(s) // 2024.067
	case point > 2, len(s) >= 6 && (m.seen&dateParts == 0 || !m.has(timePart)):
		m.readCompact(s)
	default:
		m.readDatePart(s, m.namedMonth)
	}
}

// readCompact reads 20240307 while the date is incomplete, and then a time.
func (m *moment) readCompact(s string) {
	if m.has(dateParts) || len(s) < 6 || span(s, 0, digits) < len(s) {
		m.readCompactTime(s)
		return
	}
	year := s[:len(s)-4]
	wide, _ := strconv.ParseInt(year, 10, 64)
	m.year = int(int32(wide)) // PostgreSQL lets it wrap around
	m.month, m.day = pairAt(s, len(year)), pairAt(s, len(year)+2)
	m.shortYear = m.shortYear || len(year) == 2
	m.supply(dateParts)
}

// readCompactTime reads 0809 or 080910, with any decimals. PostgreSQL checks no
// range here: 9999 is four days and a bit.
func (m *moment) readCompactTime(s string) {
	n := span(s, 0, digits)
	if n != 4 && n != 6 {
		m.fail(badSyntax)
		return
	}
	m.hour, m.minute, m.second = pairAt(s, 0), pairAt(s, 2), 0
	if n == 6 {
		m.second = pairAt(s, 4)
	}
	m.readMicros(s[n:])
	m.supply(timePart)
}

func pairAt(s string, i int) int { return int(s[i]-'0')*10 + int(s[i+1]-'0') }

// readDate reads a whole date with separators. A month's name is read first,
// wherever it stands, since it changes what the numbers mean.
func (m *moment) readDate(s string) {
	pieces, ok := splitDate(s, make([]string, 0, 3))
	m.require(ok)
	named := false
	for _, p := range pieces {
		if pgtype.IsLetter(p[0]) {
			word := keywords[p]
			m.require(word.kind == "month")
			m.month, named = word.value, true
			m.supply(monthPart)
		}
	}
	for _, p := range pieces {
		if pgtype.IsDigit(p[0]) {
			m.readDatePart(p, named)
		}
	}
	m.require(m.seen&^zonePart == dateParts)
}

// splitDate cuts s into runs of digits and runs of letters. The character after
// a run is taken for a separator, whatever it is.
func splitDate(s string, pieces []string) ([]string, bool) {
	for s != "" {
		start := strings.IndexAny(s, digits+letters)
		if start < 0 {
			return nil, false
		}
		end := max(span(s, start, digits), span(s, start, letters))
		pieces, s = append(pieces, s[start:end]), s[min(end+1, len(s)):]
	}
	return pieces, true
}

// readDatePart gives a number to the next missing part of the date. The order
// is month, day, year, unless the first number is too long for a month.
func (m *moment) readDatePart(s string, namedMonth bool) {
	n, rest := m.cutInt(s, badValue)
	m.require(len(rest) < len(s))
	m.readMicros(rest)
	long := len(s) >= 3
	switch have := m.seen & dateParts; {
	case have == yearPart && len(s) == 3 && n >= 1 && n <= 366:
		m.dayOfYear = n
		m.supply(monthPart | dayPart)
	case have == monthPart|dayPart, long && (have == 0 || have == monthPart && namedMonth):
		m.year, m.shortYear = n, !long
		m.supply(yearPart)
	case have == 0, have == yearPart, have == dayPart:
		m.month = n
		m.supply(monthPart)
	case have == monthPart, have == yearPart|monthPart:
		m.day = n
		m.supply(dayPart)
	case have == dateParts:
		m.readCompactTime(s)
	default:
		m.fail(badSyntax)
	}
}
