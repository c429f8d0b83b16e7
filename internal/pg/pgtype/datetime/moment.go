package datetime

import (
	"strings"
	"time"

	"github.com/tamsim/tamsim/internal/pg/pgtype"
)

// parts is a set of the things that an input can say, each at most once.
type parts uint16

const (
	yearPart parts = 1 << iota
	monthPart
	dayPart
	timePart
	zonePart
	daylightPart
	changingPart // a zone abbreviation whose offset has changed
	meridiemPart
	eraPart
	weekdayPart

	dateParts = yearPart | monthPart | dayPart
)

// moment gathers what the fields of one input say.
type moment struct {
	now   time.Time
	seen  parts
	fault fault // the first; after it the other fields mean nothing

	year, month, day     int
	hour, minute, second int
	micros               int
	zone                 zone
	constant             *int64 // epoch, or an infinity

	label      label // what the last word announced
	dayOfYear  int   // stands for month and day, unless 0
	namedMonth bool
	shortYear  bool // of one or two digits
	julian     bool
	bc, pm     bool
	dst        bool // the word "dst": an hour ahead of the zone
}

// label is a word that says how to read a later field.
type label uint8

const (
	noLabel     label = iota
	timeLabel         // the T of ISO 8601
	julianLabel       // as in J2460377
	otherLabel        // a unit that only other types accept
)

func (m *moment) fail(f fault) {
	if m.fault == noFault {
		m.fault = f
	}
}

func (m *moment) require(ok bool) {
	if !ok {
		m.fail(badSyntax)
	}
}

func (m *moment) has(p parts) bool { return m.seen&p == p }

func (m *moment) supply(p parts) {
	m.require(m.seen&p == 0)
	m.seen |= p
}

// clock returns the time of day in microseconds.
func (m *moment) clock() int64 {
	return int64(m.hour*3600+m.minute*60+m.second)*microsPerSecond + int64(m.micros)
}

func (m *moment) setClock(micros int64) {
	seconds := int(micros / microsPerSecond)
	m.hour, m.minute, m.second, m.micros = seconds/3600, seconds/60%60, seconds%60, int(micros%microsPerSecond)
}

func (m *moment) setDate(days int64) { m.year, m.month, m.day = civilFromDays(days) }

// read fills m from text, or sets its fault.
func (m *moment) read(text []byte, room int) {
	fields, ok := splitFields(text, room, make([]field, 0, 8))
	m.require(ok)
	for _, f := range fields {
		m.readField(f)
		if m.fault != noFault {
			return
		}
	}
	m.require(m.label == noLabel)
	if m.constant == nil && m.fault == noFault {
		m.settleYear()
		m.checkDate()
		m.settleTime()
		m.require(m.has(dateParts))
		m.require(!m.dst || m.has(zonePart) && m.zone.name == "")
	}
}

func (m *moment) readField(f field) {
	switch f.shape {
	case wordShaped:
		m.readWord(f.text)
		return
	case offsetShaped:
		m.readOffset(f.text)
		return
	}
	label := m.label
	m.label = noLabel
	switch {
	case f.shape == clockShaped:
		m.require(label <= timeLabel)
		m.readClock(f.text)
	case label == julianLabel:
		m.readJulian(f)
	case f.shape == numberShaped && label != noLabel:
		m.cutInt(f.text, badValue)
		m.require(label == timeLabel)
		m.readCompactTime(f.text)
	case f.shape == numberShaped:
		m.readNumber(f.text)
	case label == noLabel && !m.has(monthPart|dayPart):
		m.readDate(f.text)
	case label == noLabel && !pgtype.IsDigit(f.text[0]):
		m.readZoneName(f.text)
	default:
		m.require(label <= timeLabel)
		m.readTimeWithOffset(f.text)
	}
}

// readTimeWithOffset reads 080910-05, which has the shape of a date.
func (m *moment) readTimeWithOffset(s string) {
	minus := strings.IndexByte(s, '-')
	m.require(minus >= 0 && !m.has(timePart))
	if minus >= 0 {
		m.readOffset(s[minus:])
		m.readCompact(s[:minus])
	}
}

func (m *moment) settleYear() {
	switch {
	case !m.has(yearPart), m.julian:
	case m.shortYear && !m.bc && m.year < 70:
		m.year += 2000
	case m.shortYear && !m.bc && m.year < 100:
		m.year += 1900
	case m.year <= 0:
		m.fail(badValue)
	case m.bc:
		m.year = 1 - m.year
	}
	if m.dayOfYear != 0 {
		m.setDate(daysFromCivil(m.year, 1, m.dayOfYear))
	}
}

func (m *moment) checkDate() {
	switch {
	case m.has(monthPart) && (m.month < 1 || m.month > 12), m.has(dayPart) && (m.day < 1 || m.day > 31):
		m.fail(badMonthOrDay)
	case m.has(dateParts) && m.day > daysInMonth(m.year, m.month):
		m.fail(badValue)
	}
}

func (m *moment) settleTime() {
	if !m.has(meridiemPart) {
		return
	}
	if m.hour > 12 {
		m.fail(badValue)
	}
	m.hour %= 12
	if m.pm {
		m.hour += 12
	}
}
