package hint_test

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/tamsim/tamsim"
	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/tam/vfs"
)

type judge struct {
	*testing.T
	session *tamsim.Session
	notices []*tamsim.Error
}

func newJudge(t *testing.T) *judge {
	db, err := tamsim.Open("db", tamsim.WithFS(vfs.NewMem()), tamsim.WithSetting("wal_segment_size", "1MB"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := db.Close(); err != nil {
			t.Error(err)
		}
	})
	return &judge{T: t, session: db.Session()}
}

// load runs statements that end in a COPY FROM STDIN, and rolls them back.
func (j *judge) load(statements, input string) error {
	j.notices = nil
	err := j.session.Run(j.Context(), "BEGIN; "+statements, tamsim.Client{
		CopyIn: func(tamsim.CopyInfo) (io.Reader, error) { return strings.NewReader(input), nil },
		Notice: func(n *tamsim.Error) { j.notices = append(j.notices, n) },
	})
	if _, err := j.session.Exec(j.Context(), "ROLLBACK"); err != nil {
		j.Fatal(err)
	}
	return err
}

// expect requires a failure whose hint contains want, or has none if want is "".
func (j *judge) expect(name, statements, input, want string) {
	j.Helper()
	for _, scanner := range []string{"scalar", "mask"} {
		err := j.load("SET tamsim.copy_scanner = '"+scanner+"'; "+statements, input)
		if err == nil {
			j.Errorf("%s: the load succeeded", name)
		} else if e := pgerr.From(err); !strings.Contains(e.Hint, want) || want == "" && e.Hint != "" {
			j.Errorf("%s, %s: %v\n got hint %q\nwant hint %q", name, scanner, e, e.Hint, want)
		}
	}
}

var recordedHints = map[string]string{
	"bom-before-integer": "byte order mark", "bom-header-match": "byte order mark",
	"utf16-without-bom": "UTF-16", "gzip-file": "gzip", "nul-padding": "NUL byte",
	"win1252-read-as-utf8": "ENCODING 'WIN1252'", "utf8-read-as-win1252": "in UTF-8, not WIN1252",
	"crlf-rows-appended-to-lf": "this line ends in CRLF", "raw-cr-in-text-value": "A value on this line",
	"unquoted-newline-in-value": "line break", "unquoted-comma": `"item" seems to contain the delimiter`,
	"trailing-delimiter": "ends in a delimiter", "trailing-tab-trimmed": "the tab before it",
	"semicolons-read-as-commas": "DELIMITER ';'", "csv-read-as-text": "Use FORMAT csv.",
	"inch-mark": "opened on line 2", "dump-marker-ends-csv": `\. is data`,
	"empty-text-not-null": "FORCE_NOT_NULL (note)", "empty-number-in-text-format": "NULL ''",
	"windows-path-with-year": "Windows path", "windows-path-ends-in-backslash": "Windows path",
	"windows-path-with-dot-folder": "Windows path", "json-lines-with-escaped-quote": "backslashes out of the JSON",
	"decimal-comma": "decimal comma", "decimal-comma-unquoted": "24,90 is one number",
	"currency-and-thousands": "currency", "integer-written-as-float": "decimal point",
	"id-in-scientific-notation": "scientific notation", "day-first-dates": "day first", "zero-date": "missing date",
	"epoch-seconds": "2024-03-07 08:26:40+00", "epoch-milliseconds": "milliseconds since 1970",
	"binary-number-sent-as-text": `the text "24.9"`, "json-empty": "NULL ''",
}

// Every refused everyday file gets its hint, and a value that is just wrong gets none.
func TestRecordedCases(t *testing.T) {
	data, err := os.ReadFile("../../../testdata/copy-cases.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	j, seen := newJudge(t), 0
	for cases := json.NewDecoder(bytes.NewReader(data)); cases.More(); {
		var c struct {
			Name, Input, Load string
			Hex               string `json:"input_hex"`
			Setup             []string
			Error             *struct{}
		}
		if err := cases.Decode(&c); err != nil {
			t.Fatal(err)
		}
		raw, err := hex.DecodeString(c.Hex)
		if err != nil {
			t.Fatal(err)
		}
		statements := strings.Join(append(c.Setup, strings.Replace(c.Load, "'{input}'", "STDIN", 1)), "; ")
		if group, name, _ := strings.Cut(c.Name, "/"); c.Error != nil && (group == "everyday" || group == "types") {
			if recordedHints[name] != "" {
				seen++
			} else if group == "everyday" {
				t.Errorf("%s should have a hint", c.Name)
			}
			j.expect(c.Name, statements, c.Input+string(raw), recordedHints[name])
		}
	}
	if seen != len(recordedHints) {
		t.Errorf("found %d of the %d cases that have hints", seen, len(recordedHints))
	}
}

func TestHints(t *testing.T) {
	const csv, header = "(FORMAT csv)", "(FORMAT csv, HEADER)"
	j := newJudge(t)
	for _, tt := range [][3]string{
		{csv, "\xff\xfe1\x00,\x00", "UTF-16"},
		{csv, "PK\x03\x04\x14\x00", "Excel"},
		{"", "PGCOPY\n\xff\r\n\x00", "FORMAT binary"},
		{"(FORMAT binary)", "1\ta\t2\n2\tb\t3\n", "FORMAT csv"},
		{csv, "\ufeffid,item,price\n1,a,2\n", "HEADER skips both"},
		{csv, "1,é,2\n2,\xe9t,3\n", "mixes encodings"},
		{csv, "ID,Item,Price\n1,a,2\n", "Add the option HEADER"},
		{csv, "Nr,Artikel,Preis\n1,a,2\n", "Add the option HEADER"},
		{csv, "Stock\nid,item,price\n1,a,2\n", "title above"},
		{header, "Stock\nid,item,price\n1,a,2\n", "Line 2 is a header"},
		{header, "item,price,id\na,2.5,1\n", "(item, price, id)"},
		{csv, "1,a,2\n\n", "Line 2 is blank"},
		{"", "1\ta\t2\r\n\r\n", "Line 2 is blank"},
		{csv, "1,a,2\r\n2,b,3\n", "this line ends in LF"},
		{csv, "1,a,2\n2,b,3\r3,c,4\n", "lone CR"},
		{csv, "1\ta\t2\n", `DELIMITER E'\t'`},
		{header, "id;item;price\n1;a;2,5\n", "DELIMITER ';'"},
		{"", "1;a;2\n", "FORMAT csv, DELIMITER ';'"},
		{"(DELIMITER ',')", "1,\"a,b\",2\n", "quoted fields"},
		{csv, "1,a,2\n2,12\" pan,3\n3,b,4\n4,9\" lid,5,6\n", "opened on line 2"},
		{csv, "1,\"9\\\" tin\",2\n", `ESCAPE '\'`},
		{csv, "1,a,\"\"\n", "FORCE_NULL (price)"},
		{csv, "1,a,NA\n", "NULL 'NA'"},
		{csv, "1,a,\"1,234\"\n", "--decimal"},
		{csv, "1,a,\"1,234.5\"\n", "thousands"},
		{csv, "\"1,bolt,4\"\n", "whole row is inside one pair of quotes"},
		{csv, "\"id,item,price\"\n\"1,bolt,4\"\n", "whole row"},
		{header, "\"id;item;price\"\n\"1;\"\"a;b\"\";4\"\n", "whole row"},
		{"", "\"1,bolt,4\"\n", "whole row"},

		// Ordinary bad data.
		{csv, "\"x\",\"a\",\"2\"\n", ""},
		{csv, "\"one, two, three\"\n", ""},
		{csv, "x,a,2\n", ""},
		{csv, "1,a,2\nx,b,3\n", ""},
		{csv, "1.5,a,2\n", ""},
		{csv, "1,a,cheap\n", ""},
		{csv, "1,a;b;c,cheap\n", ""},
		{csv, "1,a,2\nx;y;z,b,3\n", ""},
		{csv, "1,a,2,3,4\n", ""},
		{csv, "1,a,2,x\n", ""},
		{csv, "1,a\n2,b,3\n", ""},
		{csv, "1,\"two\nlines\",x\n", ""},
		{csv, "1,\"say \"\"a,b\"\"\"\n", ""},
		{header, "\ufeffid,item,price\nx,a,2\n", ""},
		{"", "x\tC:\\temp\t2\n", ""},
		{"", "1\ta, b, c\tx\n", ""},
		{csv, "1,a\xe2\x82,2\n", ""},
	} {
		j.expect(tt[1], "CREATE TABLE t (id int, item text, price numeric); COPY t FROM STDIN "+tt[0], tt[1], tt[2])
	}
	j.expect("not in the input", "CREATE TABLE t (a text, b text NOT NULL); COPY t (a) FROM STDIN CSV", "x\n", "")
	j.expect("serial date", "CREATE TABLE t (d date); COPY t FROM STDIN", "45376\n", "2024-03-25")
	j.expect("no such day", "CREATE TABLE t (d date); COPY t FROM STDIN", "02/30/2024\n", "")
}

func TestStoredBOMIsWarnedOf(t *testing.T) {
	j := newJudge(t)
	for _, tt := range []struct {
		options, input string
		warnings       int
	}{{"", "\ufeffa\nb\n", 1}, {"(HEADER)", "\ufeffa\nb\n", 0}, {"", "a\n\ufeffb\n", 0}} {
		if err := j.load("CREATE TABLE t (a text); COPY t FROM STDIN "+tt.options, tt.input); err != nil || len(j.notices) != tt.warnings {
			t.Errorf("%q %s: got %v and the notices %v, want %d", tt.input, tt.options, err, j.notices, tt.warnings)
		}
	}
}
