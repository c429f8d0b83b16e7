package copy_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	pgcopy "github.com/tamsim/tamsim/copy"
)

func TestOptionsGetTheirDefaults(t *testing.T) {
	for written, want := range map[string]pgcopy.Options{
		"": {Encoding: "UTF8", Delimiter: '\t', Null: `\N`},
		"format=csv quote=' header=MATCH encoding=iso-8859-1 force_null=*": {
			Format: pgcopy.CSV, Header: pgcopy.HeaderMatch, Encoding: "LATIN1",
			Delimiter: ',', Quote: '\'', Escape: '\'', ForceNull: pgcopy.ColumnSet{All: true},
		},
	} {
		got, err := pgcopy.ParseOptions(inputOptions(written), pgcopy.From)
		if diff := cmp.Diff(want, got); diff != "" || err != nil {
			t.Errorf("%s: %v\n%s", written, err, diff)
		}
	}
}

func TestBadOptionsAreRefused(t *testing.T) {
	for written, want := range map[string]string{
		"header header":               "42601: conflicting or redundant options",
		"header=2":                    `42601: header requires a Boolean value or "match"`,
		"delimiter=n":                 `22023: COPY delimiter cannot be "n"`,
		"quote=ab delimiter=ab":       "0A000: COPY delimiter must be a single one-byte character",
		"reject_limit=1":              "22023: COPY REJECT_LIMIT requires ON_ERROR to be set to IGNORE",
		"encoding=KOI8-R":             `0A000: encoding "KOI8-R" is not supported`,
		"format=csv force_null=(z)":   `42703: column "z" of relation "t" does not exist`,
		"format=csv force_null=(a,a)": `42701: column "a" specified more than once`,
		"format=csv force_null=(b)":   `42P10: FORCE_NULL column "b" not referenced by COPY`,
	} {
		cfg := table(t, "tt", "")
		cfg.Columns = []string{"a"}
		var err error
		if cfg.Options, err = pgcopy.ParseOptions(inputOptions(written), pgcopy.From); err == nil {
			_, err = pgcopy.NewReader(strings.NewReader(""), cfg)
		}
		if fmt.Sprint(err) != want {
			t.Errorf("%s: got %v, want %s", written, err, want)
		}
	}
}
