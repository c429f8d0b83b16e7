package datetime

import (
	"math"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // JDBC names its machine's zone, which ours may have no file for

	"github.com/tamsim/tamsim/internal/base/pgerr"
)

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
	if location, err := time.LoadLocation(name); err == nil && strings.Contains(name, "/") && loadLocation(name) == nil {
		return location, nil // newer than our list of places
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
