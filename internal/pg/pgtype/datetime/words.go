package datetime

import (
	"strings"
	"time"
)

type wordKind uint8

const (
	monthWord wordKind = iota + 1
	weekdayWord
	meridiemWord
	eraWord
	labelWord
	fillerWord
	daylightWord
	constantWord
	relativeWord // a day, counted from today
	nowWord
	midnightWord
)

type keyword struct {
	kind  wordKind
	value int
}

// constants holds the timestamps of the constantWords.
var constants = [...]int64{unixEpoch * microsPerDay, TimestampInfinity, TimestampMinusInfinity}

var keywords = func() map[string]keyword {
	words := map[string]keyword{}
	// Each list gives the spellings of one value; the values count up.
	add := func(kind wordKind, first int, lists ...string) {
		for i, list := range lists {
			for word := range strings.FieldsSeq(list) {
				words[word] = keyword{kind, first + i}
			}
		}
	}
	add(monthWord, 1, "jan january", "feb february", "mar march", "apr april", "may", "jun june", "jul july",
		"aug august", "sep sept september", "oct october", "nov november", "dec december")
	add(weekdayWord, 0, "sun sunday", "mon monday", "tue tues tuesday", "wed weds wednesday",
		"thu thur thurs thursday", "fri friday", "sat saturday")
	add(meridiemWord, 0, "am", "pm")
	add(eraWord, 0, "ad", "bc")
	add(labelWord, int(timeLabel), "t", "j jd julian", "y m d h mm s dow doy isodow isoyear")
	add(fillerWord, 0, "at on")
	add(daylightWord, 0, "dst")
	add(constantWord, 0, "epoch", "infinity +infinity", "-infinity")
	add(relativeWord, -1, "yesterday", "today", "tomorrow")
	add(nowWord, 0, "now")
	add(midnightWord, 0, "allballs")
	return words
}()

func (m *moment) readWord(s string) {
	switch word := keywords[s]; word.kind {
	case monthWord:
		m.readMonthName(word.value)
	case weekdayWord:
		m.supply(weekdayPart) // and is not checked against the date
	case meridiemWord:
		m.pm = word.value == 1
		m.supply(meridiemPart)
	case eraWord:
		m.bc = word.value == 1
		m.supply(eraPart)
	case labelWord:
		m.require(m.label == noLabel)
		m.label = label(word.value)
		m.require(m.label != timeLabel || m.has(dateParts))
	case fillerWord:
	case daylightWord:
		m.dst = true
		m.zone.offset += 3600
		m.supply(daylightPart)
	case constantWord:
		m.constant = &constants[word.value]
		m.supply(dateParts | timePart | zonePart)
	case relativeWord:
		m.setDate(int64(TimestampToDate(m.localNow())) + int64(word.value))
		m.supply(dateParts)
	case nowWord:
		ts := m.localNow()
		m.setDate(ts / microsPerDay)
		m.setClock(ts % microsPerDay)
		_, m.zone.offset = m.now.Zone()
		m.supply(dateParts | timePart | zonePart)
	case midnightWord:
		m.zone.offset = 0
		m.supply(timePart | zonePart)
	default:
		m.readZoneWord(s)
	}
}

// localNow returns what the session's clocks show.
func (m *moment) localNow() int64 {
	if m.now.IsZero() {
		m.now = time.Now().In(m.now.Location())
	}
	_, offset := m.now.Zone()
	return FromTime(m.now) + int64(offset)*microsPerSecond
}

// readMonthName may overrule an earlier guess: in "7 March", 7 was the month.
func (m *moment) readMonthName(month int) {
	if m.seen&(monthPart|dayPart) == monthPart && !m.namedMonth && m.month >= 1 && m.month <= 31 {
		m.day = m.month
		m.supply(dayPart)
	} else {
		m.supply(monthPart)
	}
	m.month, m.namedMonth = month, true
}
