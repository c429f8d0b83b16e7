package hint

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tamsim/tamsim/slot"
)

// The rules here are about how one value is spelled.

func (s *Scene) badValue() string {
	c := s.Column
	value, base := strings.TrimSpace(s.Value), c.Type.Base()
	switch {
	case c.Name == "" || isText(base):
		return ""
	case s.Value == "" && s.CSV && s.Null == "":
		return fmt.Sprintf("An empty field in quotes is an empty string, not NULL. Use FORCE_NULL (%s).", c.Name)
	case s.Value == "":
		return fmt.Sprintf("An empty field is not NULL here; only %s is. Use NULL ''.", s.Null)
	case s.Value != s.Null && slices.Contains([]string{`\N`, "NULL", "null", "NA", "N/A", "#N/A"}, s.Value):
		return fmt.Sprintf("If %s stands for a missing value, use NULL '%[1]s'.", s.Value)
	case isInteger(base), isFractional(base):
		return badNumber(c.Type, value)
	case base == slot.Date, base == slot.Timestamp, base == slot.TimestampTZ:
		return badDate(c.Type, value)
	case base == slot.JSON && !s.CSV && slices.ContainsFunc(s.fields(s.Line), func(raw string) bool { return strings.Contains(raw, `\`) && accepts(base, raw) }):
		return `The text format took the backslashes out of the JSON. Double each of them, or use FORMAT csv with a QUOTE and a DELIMITER that never occur, such as E'\x01' and E'\x02'.`
	}
	return ""
}

func badNumber(t slot.Type, value string) string {
	const currency, thousands = `[$€£¥]`, `^[-+]?\d{1,3}([,' ]\d{3})+(\.\d+)?$`
	bare := strings.TrimSpace(regexp.MustCompile(currency).ReplaceAllString(value, ""))
	switch {
	case bare != value && matches(`^[-+]?\d[\d,.' ]*$`, bare):
		return "A number cannot have a currency sign, or a mark between its thousands. Remove them, or load the column as text."
	case isFractional(t) && matches(`^[-+]?[1-9]\d{0,2},\d{3}$`, value):
		return "The comma is a decimal comma or a mark between thousands, and COPY reads neither. Rewrite the number, or use tamsim load with --decimal."
	case matches(thousands, value) && !strings.HasPrefix(value, "0"):
		return "A number cannot have a mark between its thousands. Remove it, or use tamsim load."
	case isFractional(t) && matches(`^[-+]?(\d+|\d{1,3}([. ]\d{3})+),\d+$`, value):
		return "The number has a decimal comma, and COPY needs a point. Rewrite it, or use tamsim load."
	case isInteger(t) && matches(`^[-+]?\d+\.0+$`, value):
		return "The integer is written with a decimal point, as some programs do in a column that has missing values. Remove the fraction, or use tamsim load."
	case isInteger(t) && matches(`^\d\.\d+[Ee]\+\d+$`, value):
		return "A spreadsheet has rounded this integer into scientific notation, and its last digits may be lost. Export it again with the column formatted as text."
	}
	return ""
}

func badDate(t slot.Type, value string) string {
	if m := regexp.MustCompile(`^(\d\d)([-/.])(\d\d?)[-/.](\d{4}\b.*|\d\d\b.*)$`).FindStringSubmatch(value); m != nil && accepts(t, m[3]+m[2]+m[1]+m[2]+m[4]) {
		return "The date has its day first, but COPY reads the month first, also in the earlier rows that it accepted. Write dates as YYYY-MM-DD, or use tamsim load."
	}
	if strings.HasPrefix(value, "0000-00-00") {
		return fmt.Sprintf("This is MySQL's way to write a missing date. Use NULL '%s'.", value)
	}
	n, err := strconv.ParseInt(value, 10, 64)
	switch {
	case err == nil && 20000 < n && n < 80000:
		day := time.Date(1899, time.December, 30+int(n), 0, 0, 0, 0, time.UTC)
		return fmt.Sprintf("The value looks like a spreadsheet's number for %s. Export it again with the column formatted as a date.", day.Format(time.DateOnly))
	case err == nil && 1e9 <= n && n < 2e9:
		return epoch("seconds", time.Unix(n, 0))
	case err == nil && 1e12 <= n && n < 2e12:
		return epoch("milliseconds", time.UnixMilli(n))
	}
	return ""
}

func epoch(unit string, t time.Time) string {
	return fmt.Sprintf("The value looks like %s since 1970, which COPY does not convert. Write it as %s+00, or load the column as bigint.", unit, t.UTC().Format(time.DateTime))
}
