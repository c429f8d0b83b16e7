package datetime

import (
	"math"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // JDBC names its machine's zone, which ours may have no file for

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

// The session's time zone: its name, and the way between its clocks and UTC.

// LoadZone returns the zone that a value of the setting TimeZone names: one in the
// zone database, one in the style of POSIX, or a number of hours east of UTC.
func LoadZone(name string) (*time.Location, error) {
	if hours, err := strconv.ParseFloat(name, 64); err == nil && math.Abs(hours) < 7*24 {
		east := int(hours * 3600)
		// The server names it as POSIX would, which counts westward: <-07>+07.
		offset, west := string(appendOffset(nil, east)), "-"
		if east < 0 {
			west = "+"
		}
		return time.FixedZone("<"+offset+">"+west+offset[1:], east), nil
	}
	if strings.Contains(name, "/") && loadLocation(name) == nil {
		if location, err := time.LoadLocation(name); err == nil {
			return location, nil // newer than our list of places
		}
	}
	var m moment
	m.readZoneName(strings.ToUpper(name))
	switch {
	case m.fault == unsupportedZone:
		return nil, m.zone.unsupported()
	case m.fault != noFault:
		return nil, pgerr.New(pgerr.InvalidParameterValue, `invalid value for parameter "TimeZone": "%s"`, name)
	}
	return m.zone.location, nil
}

// FromTime returns t as a timestamptz.
func FromTime(t time.Time) int64 { return t.UnixMicro() + unixEpoch*microsPerDay }

func toTime(ts int64) time.Time {
	return time.Unix(time.UnixMicro(ts).Unix()-unixEpoch*secondsPerDay, 0)
}

// offsetIn returns how many seconds east of UTC a zone is at an instant.
func offsetIn(zone *time.Location, ts int64) int {
	if zone == time.UTC {
		return 0
	}
	_, offset := toTime(ts).In(zone).Zone()
	return offset
}

// offsetOfClock is offsetIn for the instant at which the zone's clocks show local.
// If they skip that time or show it twice, the reading that is later in UTC wins.
func offsetOfClock(zone *time.Location, local int64) int {
	if zone == time.UTC {
		return 0
	}
	before, after := offsetIn(zone, local-microsPerDay), offsetIn(zone, min(local, math.MaxInt64-microsPerDay)+microsPerDay)
	if before == after || offsetIn(zone, local-int64(after)*microsPerSecond) == after {
		return after
	}
	return before
}

// ToLocal returns what a zone's clocks show at the instant ts.
func ToLocal(ts int64, zone *time.Location) (int64, error) {
	return Add(ts, int64(offsetIn(zone, ts))*microsPerSecond)
}

// FromLocal returns the instant at which a zone's clocks show local.
func FromLocal(local int64, zone *time.Location) (int64, error) {
	return Add(local, -int64(offsetOfClock(zone, local))*microsPerSecond)
}

// usesAbbreviation reports whether the zone has ever gone by a name such as CST.
func usesAbbreviation(zone *time.Location, name string) bool {
	if zone == time.UTC || len(name) < len("CST") {
		return false
	}
	t, err := time.ParseInLocation("MST", strings.ToUpper(name), zone)
	return err == nil && t.Location() == zone
}

// abbreviatedOffset returns what one of a zone's abbreviations meant when it was
// last used before ts or, failing that, when it was first used.
func abbreviatedOffset(zone *time.Location, name string, ts int64) int {
	const settled = 50 * 365 * microsPerDay // from 2050 on, each year is like the last
	for t := toTime(min(ts, settled)).In(zone); ; t = t.Add(-time.Second) {
		if used, offset := t.Zone(); strings.EqualFold(used, name) {
			return offset
		}
		if t, _ = t.ZoneBounds(); t.IsZero() {
			first, _ := time.ParseInLocation("MST", strings.ToUpper(name), zone)
			return -int(first.Sub(time.Date(0, 1, 1, 0, 0, 0, 0, time.UTC)).Seconds())
		}
	}
}
