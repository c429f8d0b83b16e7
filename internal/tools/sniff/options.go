package sniff

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tamsim/tamsim/slot"
)

// Options override guesses. Messages name each by its command-line flag. The
// zero value guesses everything.
type Options struct {
	Encoding  string // of a file without a byte order mark; UTF-8 if it is empty
	Delimiter string // a character, "tab" or "none"
	Quote     string // a character or "none"
	Escape    string // a character
	Skip      *int   // lines above the table
	LastLine  int64  // of the table
	Header    *bool
	Trim      *bool // take spaces off unquoted text
	Pad       bool  // fill short rows with NULL, and drop empty fields past the last column
	Round     bool  // let the target's types round values
	Null      *string
	Decimal   string // "point" or "comma"
	DateOrder string // "dmy", "mdy" or "ymd"

	Columns []string             // names in the file's order; "-" leaves a field out
	Types   map[string]slot.Type // by column name

	// Target is the existing table that the file is for, if any.
	Target *slot.Desc
}

// Check reports an option that makes no sense, whatever the file.
func (o *Options) Check() error {
	for _, c := range [][2]string{{"delimiter", o.Delimiter}, {"quote", o.Quote}, {"escape", o.Escape}} {
		if _, ok := character(c[1]); !ok && c[1] != "" {
			return fmt.Errorf(`--%s must be one ASCII character, "tab" or "none", not %q`, c[0], c[1])
		}
	}
	if _, err := lookupEncoding(o.Encoding); err != nil {
		return fmt.Errorf("--encoding %q is not known; try utf-8, utf-16le, windows-1252 or iso-8859-2", o.Encoding)
	}
	switch {
	case o.Delimiter == `"` || len(o.Delimiter) == 1 && o.Delimiter == o.Quote:
		return fmt.Errorf("--delimiter must not be a quote")
	case !slices.Contains([]string{"", "point", "comma", ".", ","}, o.Decimal):
		return fmt.Errorf("--decimal must be point or comma, not %q", o.Decimal)
	case !slices.Contains([]string{"", dayFirst, monthFirst, yearFirst}, strings.ToLower(o.DateOrder)):
		return fmt.Errorf("--date-order must be dmy, mdy or ymd, not %q", o.DateOrder)
	case o.Skip != nil && *o.Skip < 0, o.LastLine < 0:
		return fmt.Errorf("--skip and --last-line must not be negative")
	}
	return nil
}

// none stands for a delimiter or a quote that the file does not have.
const none = 0

var characterNames = map[byte]string{',': "comma", ';': "semicolon", '\t': "tab", '|': "bar", ' ': "space", none: "none"}

// character reads an option that is a character, or the name of one.
func character(s string) (byte, bool) {
	for c, name := range characterNames {
		if s == name || s == `\t` && c == '\t' {
			return c, true
		}
	}
	if len(s) != 1 || s[0] > '~' || s == "\n" || s == "\r" {
		return 0, false
	}
	return s[0], true
}

func characterName(c byte) string {
	return cmp.Or(characterNames[c], fmt.Sprintf("%q", c))
}

// styles returns the two ways in which a column may be written. A column holds
// numbers or dates, never both, so two are enough for both questions.
func (o *Options) styles() [2]style {
	styles := [2]style{{decimal: '.', order: monthFirst}, {decimal: ',', order: dayFirst}}
	for i := range styles {
		if o.Decimal != "" {
			styles[i].decimal = map[string]byte{"point": '.', ".": '.', "comma": ',', ",": ','}[o.Decimal]
		}
		if o.DateOrder != "" {
			styles[i].order, styles[i].shortYears = strings.ToLower(o.DateOrder), true
		}
	}
	return styles
}
