package datetime

import (
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/tamsim/tamsim/internal/base/pgerr"
)

const maxOffsetHours = 15

// zone is a fixed offset, or a name. The zero zone is UTC.
type zone struct {
	offset   int // seconds east of UTC
	name     string
	location *time.Location // the name's rules, or nil if we lack them
	own      bool           // the name is an abbreviation that the session's zone uses
}

func (z zone) unsupported() error {
	return pgerr.Unsupported(`time zone "` + z.name + `"`).WithHint("Give the offset from UTC, as in +05:30.")
}

// offsetAt returns the offset of the input's zone, or else of the session's, when
// its clocks show the given time.
func (m *moment) offsetAt(local int64) (seconds int, ok bool) {
	switch z, session := m.zone, m.now.Location(); {
	case !m.has(zonePart):
		return offsetOfClock(session, local), true
	case z.own:
		return abbreviatedOffset(session, z.name, local-int64(offsetOfClock(session, local))*microsPerSecond), true
	case z.location != nil:
		return offsetOfClock(z.location, local), true
	}
	return m.zone.offset, m.zone.name == ""
}

// readOffset reads a sign, then h, hmm, hhmm, h:m or h:m:s.
func (m *moment) readOffset(s string) {
	m.require(hasAt(s, 0, "+-"))
	if m.fault != noFault {
		return
	}
	var hms [3]int
	var rest string
	hms[0], rest = m.cutOffsetPart(s[1:])
	if rest == "" && len(s) > len("+hh") {
		hms[0], hms[1] = hms[0]/100, hms[0]%100
	}
	for i := 1; i < len(hms) && hasAt(rest, 0, ":"); i++ {
		hms[i], rest = m.cutOffsetPart(rest[1:])
	}
	if hms[0] > maxOffsetHours || hms[1] > 59 || hms[2] > 59 {
		m.fail(badOffset)
	}
	m.require(rest == "")
	m.zone.offset = hms[0]*3600 + hms[1]*60 + hms[2]
	if s[0] == '-' {
		m.zone.offset = -m.zone.offset
	}
	m.supply(zonePart)
}

// cutOffsetPart is cutInt, for which a negative number is out of range.
func (m *moment) cutOffsetPart(s string) (n int, rest string) {
	if !hasAt(s, 0, "-") || !hasAt(s, 1, digits) {
		return m.cutInt(s, badOffset)
	}
	n, rest = m.cutInt(s[1:], badOffset)
	if n != 0 {
		m.fail(badOffset)
	}
	return n, rest
}

// readZoneWord reads a word that is no keyword.
func (m *moment) readZoneWord(s string) {
	switch a := abbreviations[s]; {
	case usesAbbreviation(m.now.Location(), s): // so CST is China's in Asia/Shanghai
		m.zone = zone{name: s, own: true}
	case a.kind == "standard":
		m.zone.offset = 60 * a.value
	case a.kind == "daylight":
		m.zone.offset = 60 * a.value
		m.supply(daylightPart)
	case a.kind == "changing":
		m.zone = zone{name: s}
		m.supply(changingPart)
	case loadLocation(s) != nil:
		m.zone = zone{name: s, location: loadLocation(s)}
	default:
		m.fail(badSyntax)
	}
	m.supply(zonePart)
}

// posixZone matches a zone in the style of POSIX: any name, hours west of UTC,
// and perhaps a name for summer time.
var posixZone = regexp.MustCompile(`^(?:<[^>]*>|[^-+\d]*)([-+]?)(\d+)(?::(\d+))?(?::(\d+))?([^-+\d]+([-+]?\d+(:\d+){0,2})?(,.*)?)?$`)

// readZoneName reads europe/paris or utc+3.
func (m *moment) readZoneName(s string) {
	m.zone = zone{name: s, location: loadLocation(s)}
	if m.zone.location == nil {
		m.readPOSIXZone(s)
	}
	m.supply(zonePart)
}

func (m *moment) readPOSIXZone(s string) {
	match := posixZone.FindStringSubmatch(s)
	if match == nil {
		m.fail(unknownZone)
		return
	}
	sign, hms, summer := match[1], match[2:5], match[5]
	west := 0
	for i, limit := range [...]int{7*24 - 1, 59, 60} {
		n, _ := m.cutInt(hms[i], unknownZone)
		west = west*60 + n
		if n > limit {
			m.fail(unknownZone)
		}
	}
	if summer != "" {
		m.fail(unsupportedZone)
	}
	if sign == "-" {
		west = -west
	}
	m.zone.location = time.FixedZone(m.zone.name, -west)
}

var locations sync.Map // that have been loaded, by their names

// loadLocation finds a zone in the zone database, whatever the case of its name.
func loadLocation(name string) *time.Location {
	place, known := places[strings.ToLower(name)]
	if !known {
		return nil
	}
	location, cached := locations.Load(place.spelling)
	if !cached {
		location, _ = time.LoadLocation(place.spelling) // the database is embedded
		locations.Store(place.spelling, location)
	}
	return location.(*time.Location)
}
