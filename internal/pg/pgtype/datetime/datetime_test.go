package datetime

import (
	"testing"
	"time"
)

func TestCalendarAgreesWithPackageTime(t *testing.T) {
	for days := int64(julianDayZero); days < dateEnd; {
		want := time.Date(2000, 1, 1+int(days), 0, 0, 0, 0, time.UTC)
		year, month, day := civilFromDays(days)
		if year != want.Year() || month != int(want.Month()) || day != want.Day() || daysFromCivil(year, month, day) != days {
			t.Fatalf("day %d is %d-%d-%d, want %s", days, year, month, day, want)
		}
		if last := want.AddDate(0, 0, 1).Day() == 1; last != (day == daysInMonth(year, month)) {
			t.Fatalf("%s: its month has %d days", want, daysInMonth(year, month))
		}
		days += 1 + max(days, -days)/daysIn400Years*97 // every day near the present
	}
}

// TestFastPathAgreesWithFullParser puts every byte in every position.
func TestFastPathAgreesWithFullParser(t *testing.T) {
	for _, usual := range []string{"2024-02-29 23:59:59", "0001-11-30T00:00:00.12345-15:30", "1900-01-29 19:09:00Z"} {
		if _, _, ok := isoTimestamp([]byte(usual)); !ok {
			t.Errorf("%s misses the fast path", usual)
		}
		for at := range usual {
			for c := range 256 {
				text := []byte(usual)
				text[at] = byte(c)
				for n := at + 1; n <= len(text); n++ {
					checkFastPath(t, text[:n])
				}
			}
		}
	}
}

func checkFastPath(t *testing.T, text []byte) {
	if local, offset, ok := isoTimestamp(text); ok {
		if offset == noOffset {
			offset = 0
		}
		if want, err := DecodeTimestamp(text, true, time.Time{}); err != nil || local-int64(offset)*microsPerSecond != want {
			t.Fatalf("%q: got %d at offset %d, want %d, %v", text, local, offset, want, err)
		}
	}
	if len(text) == dateLen {
		if days, ok := isoDate(text); ok {
			if want, err := DecodeDate(text, time.Time{}); err != nil || days != int64(want) {
				t.Fatalf("%q: got %d, want %d, %v", text, days, want, err)
			}
		}
	}
}

func TestWordsThatReadTheClock(t *testing.T) {
	before := FromTime(time.Now())
	current, _ := ParseTimestamp([]byte("now"), true, time.Time{})
	tomorrow, _ := ParseDate([]byte("Tomorrow"), time.Time{})
	after := FromTime(time.Now())
	if current < before || current > after || tomorrow <= TimestampToDate(before) || tomorrow > TimestampToDate(after)+1 {
		t.Errorf("now is %s and tomorrow %s", AppendTimestamp(nil, current, nil), AppendDate(nil, tomorrow))
	}
}

func TestDateArithmeticStaysInRange(t *testing.T) {
	if _, err := AddDays(dateEnd-1, 1); err == nil {
		t.Error("the last date has a successor")
	}
	if date, _ := AddDays(DateInfinity, -1); date != DateInfinity {
		t.Errorf("infinity - 1 = %d", date)
	}
	if _, err := SubDates(DateInfinity, 0); err == nil {
		t.Error("infinity is a number of days away")
	}
	if _, err := DateToTimestamp(timestampEnd); err == nil {
		t.Error("a date beyond the timestamps became one")
	}
	if ts, _ := DateToTimestamp(-1); TimestampToDate(ts) != -1 || TimestampToDate(ts-1) != -2 {
		t.Errorf("day -1 starts at %d", ts)
	}
}
