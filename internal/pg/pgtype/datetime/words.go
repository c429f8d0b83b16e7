package datetime

import (
	"embed"
	"strconv"
	"strings"
	"time"
)

//go:embed *.txt
var lists embed.FS

// The words that an input may have, by their spellings in lower case.
var (
	keywords      = readWords("keywords.txt")
	abbreviations = readWords("abbreviations.txt")
	places        = readWords("places.txt")
)

type word struct {
	kind     string
	value    int
	spelling string
}

// readWords reads a list, each line of which has a kind, a value, and its spellings.
func readWords(file string) map[string]word {
	words := map[string]word{}
	text, _ := lists.ReadFile(file) // it is embedded
	for line := range strings.Lines(string(text)) {
		fields := strings.Fields(line)
		if len(fields) == 0 || fields[0] == "#" {
			continue
		}
		value, _ := strconv.Atoi(fields[1])
		for _, spelling := range fields[2:] {
			words[strings.ToLower(spelling)] = word{fields[0], value, spelling}
		}
	}
	return words
}

var constants = [...]int64{unixEpoch * microsPerDay, TimestampInfinity, TimestampMinusInfinity}

func (m *moment) readWord(s string) {
	switch word := keywords[s]; word.kind {
	case "month":
		m.readMonthName(word.value)
	case "weekday":
		m.supply(weekdayPart) // and is not checked against the date
	case "meridiem":
		m.pm = word.value == 1
		m.supply(meridiemPart)
	case "era":
		m.bc = word.value == 1
		m.supply(eraPart)
	case "label":
		m.require(m.label == noLabel)
		m.label = label(word.value)
		m.require(m.label != timeLabel || m.has(dateParts))
	case "filler":
	case "dst":
		m.dst = true
		m.zone.offset += 3600
		m.supply(daylightPart)
	case "constant":
		m.constant = &constants[word.value]
		m.supply(dateParts | timePart | zonePart)
	case "day":
		m.setDate(int64(TimestampToDate(m.localNow())) + int64(word.value))
		m.supply(dateParts)
	case "now":
		ts := m.localNow()
		m.setDate(ts / microsPerDay)
		m.setClock(ts % microsPerDay)
		_, m.zone.offset = m.now.Zone()
		m.supply(dateParts | timePart | zonePart)
	case "midnight":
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
