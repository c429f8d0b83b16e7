package sniff

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	pgcopy "github.com/tamsim/tamsim/copy"
	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/slot"
)

// copyFrom reads f with COPY, and returns its columns and its rows, a line each.
func copyFrom(f *File) (string, error) {
	options, err := pgcopy.ParseOptions([]pgcopy.Option{
		{Name: "format", Kind: pgcopy.OptionString, Value: "csv"},
		{Name: "delimiter", Kind: pgcopy.OptionString, Value: string(f.delimiter)},
	}, pgcopy.From)
	if err != nil {
		return "", err
	}
	r, err := pgcopy.NewReader(f, pgcopy.ReaderConfig{Table: "t", Desc: slot.NewDesc(f.Columns...), Options: options})
	var out []byte
	for _, c := range f.Columns {
		out = fmt.Appendf(out, "%s %s|", c.Name, c.Type)
	}
	for b := new(pgcopy.Batch); err == nil; {
		err = r.Read(b)
		for i := range b.Len() {
			out = append(out, '\n')
			for j, d := range b.Row(i) {
				if d.IsNull() {
					out = append(out, "∅|"...)
				} else {
					out = append(f.Columns[j].Type.AppendText(out, d), '|')
				}
			}
		}
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return string(out), f.Explain(err)
}

func load(text string, o Options) (string, error) {
	f, err := Detect(iotest.HalfReader(strings.NewReader(text)), o)
	if err != nil {
		return "", err
	}
	return copyFrom(f)
}

var (
	utf16LE = unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	utf16BE = unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
)

func encode(t *testing.T, e encoding.Encoding, text string) string {
	t.Helper()
	encoded, err := e.NewEncoder().String(text)
	if err != nil {
		t.Fatal(err)
	}
	return encoded
}

func compress(t *testing.T, text string) string {
	t.Helper()
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	if _, err := io.WriteString(w, text); errors.Join(err, w.Close()) != nil {
		t.Fatal("cannot compress")
	}
	return b.String()
}

func TestEveryWayOfSavingGivesTheSameRows(t *testing.T) {
	const clean = "id,item,code,price,sold\n1,Crème,007,1234.50,2024-03-25\n2,\"Mug \"\"XL\"\"\",120,7.25,2024-04-05\n3,,031,,2023-12-01\n"
	const want = "id integer|item text|code text|price numeric|sold date|\n" +
		"1|Crème|007|1234.50|2024-03-25|\n2|Mug \"XL\"|120|7.25|2024-04-05|\n3|∅|031|∅|2023-12-01|"
	swap := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(clean) }
	dates := func(a, b, c string) string { return swap("2024-03-25", a, "2024-04-05", b, "2023-12-01", c) }
	header, _, _ := strings.Cut(clean, "\n")
	for name, text := range map[string]string{
		"clean": clean, "gzip": compress(t, clean), "BOM": "\ufeff" + clean,
		"UTF-16LE, BOM": encode(t, utf16LE, "\ufeff"+clean), "UTF-16BE, BOM, gzip": compress(t, encode(t, utf16BE, "\ufeff"+clean)),
		"semicolons": swap(",", ";"), "tabs": swap(",", "\t"), "bars": swap(",", "|"), "spaces after commas": swap(",", ", "),
		"CRLF": swap("\n", "\r\n"), "CR": swap("\n", "\r"), "mixed ends": swap("\n1", "\r\n1", "\n3", "\r3"),
		"no last line end": strings.TrimSpace(clean), "Ctrl-Z": clean + "\x1a",
		"blank lines": "\n" + swap("\n", "\n\n"), "empty rows": swap("\n2", "\n,,,,\n2") + ",,,,\n",
		"title": "Stock\n" + clean, "titles with commas": "Stock, by item\nPrinted:,2024-05-01\n\n" + clean,
		"padded titles": "Stock,,,,\nYear:,2024,,,\n,,,,\n" + clean, "title with quotes": "\"Stock\" list\n" + clean,
		"sep line": "sep=;\n" + swap(",", ";"), "repeated header": swap("\n3", "\n\ufeff"+header+"\n3"),
		"trailing delimiter": swap("\n", ",\n"), "trailing delimiter in data": header + strings.ReplaceAll(clean[len(header):], "\n", ",\n")[1:],
		"empty first column": "," + swap("\n", "\n,"),
		"decimal comma":      swap(",", ";", ".", ","), "quoted decimal comma": swap("1234.50", `"1234,50"`, "7.25", `"7,25"`),
		"thousands": swap("1234.50", `"1,234.50"`), "German thousands": swap("1234.50", "1.234,50", ",", ";", ".", ","),
		"backslash escapes": swap(`""XL""`, `\"XL\"`), "bare quotes": swap(`"Mug ""XL"""`, `Mug "XL"`), "NA": swap("031,,", "031,NA,"),
		"Markdown fence": "```csv\n" + clean + "```\n",
		"all quoted":     strings.TrimSuffix(`"`+swap(`,"Mug ""XL""",`, `","Mug ""XL""","`, ",", `","`, "\n", "\"\n\""), `"`),
		"day first":      dates("25/03/2024", "5/4/2024", "01/12/2023"), "month first": dates("3/25/2024", "4/5/2024", "12/1/2023"),
		"dotted dates": dates("25.03.2024", "05.04.2024", "01.12.2023"), "month names": dates("25-MAR-2024", `"April 5, 2024"`, "1 Dec 2023"),
	} {
		if got, err := load(text, Options{}); got != want || err != nil {
			t.Errorf("%s: got %v\n%s", name, err, got)
		}
	}
}

func TestGuesses(t *testing.T) {
	target := slot.NewDesc(slot.Column{Name: "id", Type: slot.Int4}, slot.Column{Name: "unit_price", Type: slot.Float8}, slot.Column{Name: "note", Type: slot.Text})
	for _, tt := range []struct {
		text    string
		options Options
		want    string
	}{
		{"1,,\n2,a,b\n", Options{}, "column1 integer|column2 text|column3 text|\n1|∅|∅|\n2|a|b|"},
		{"a,b\nx,y\n", Options{}, "a text|b text|\nx|y|"},
		{"x,UK\ny,UK\n", Options{}, "column1 text|column2 text|\nx|UK|\ny|UK|"},
		{"a,b\n", Options{}, "a text|b text|"},
		{"land,2019,2020\nx,5,6\n", Options{}, "land text|2019 integer|2020 integer|\nx|5|6|"},
		{",a\n0,x\n1,y\n", Options{}, "column1 integer|a text|\n0|x|\n1|y|"},
		{"name\nLee, Al\nPo, Jo\n", Options{}, "name text|\nLee, Al|\nPo, Jo|"},
		{"a;1,5\nb;2,5\n", Options{}, "column1 text|column2 numeric|\na|1.5|\nb|2.5|"},
		{"id,size\n1,12\" pan\n2,9\" lid\n", Options{}, "id integer|size text|\n1|12\" pan|\n2|9\" lid|"},
		{"\"a \"\"b\"\"\",xmin,c,c\n1,2,3,4\n", Options{}, "a \"b\" integer|xmin_2 integer|c integer|c_2 integer|\n1|2|3|4|"},
		{"a,b,c\n1,1,1\n3000000000,9223372036854775808,0x1F\n", Options{}, "a bigint|b numeric|c text|\n1|1|1|\n3000000000|9223372036854775808|0x1F|"},
		{"tel,ip,v,land\n+4420794601,10.100.100.100,1.2.10,NA\n", Options{}, "tel text|ip text|v text|land text|\n+4420794601|10.100.100.100|1.2.10|NA|"},
		{"a,b,c\n2024-01-02,2024-01-02T03:04:05+01:00,TRUE\n1/13/2024 3:04 PM,,false\n", Options{},
			"a timestamp without time zone|b timestamp with time zone|c boolean|\n2024-01-02 00:00:00|2024-01-02 02:04:05+00|t|\n2024-01-13 15:04:00|∅|f|"},
		{"a,b,c\n(1.50),2.5-,(1)\n", Options{}, "a numeric|b numeric|c text|\n-1.50|-2.5|(1)|"},
		{"a,b\nTotal,1\nShell,2\n", Options{}, "a text|b integer|\nTotal|1|\nShell|2|"},
		{"a,b\nShell,2\nTotal,1\n", Options{LastLine: 3}, "a text|b integer|\nShell|2|\nTotal|1|"},
		{"1,a;b,3\n2,c;d,4\n", Options{}, "column1 integer|column2 text|column3 integer|\n1|a;b|3|\n2|c;d|4|"},
		{"Report,2024\nid,v\n1,2\n2,3\n", Options{}, "id integer|v integer|\n1|2|\n2|3|"},
		{"w,1\nx,none yet\ny,2\nz,3\n", Options{}, "column1 text|column2 text|\nw|1|\nx|none yet|\ny|2|\nz|3|"},
		{strings.Repeat("é", 40) + "," + strings.Repeat("é", 41) + "\n1,2\n", Options{},
			strings.Repeat("é", 31) + " integer|" + strings.Repeat("é", 30) + "_2 integer|\n1|2|"},
		{"Saved by:,x\n\na,b\ny,z\n", Options{}, "a text|b text|\ny|z|"},
		{"| a | b |\n|---|--:|\n| x | 1 |\n", Options{}, "a text|b integer|\nx|1|"},
		{"a,b\n1.234,x\n", Options{}, "a numeric|b text|\n1.234|x|"},
		{"a;b\n1,234;01/02/03\n", Options{Decimal: "comma", DateOrder: "ymd"}, "a numeric|b date|\n1.234|2001-02-03|"},
		{"a;b\n1,234;01/02/03\n", Options{Decimal: "point", DateOrder: "mdy"}, "a integer|b date|\n1234|2003-01-02|"},
		{"x\n1:'a:b':?\n2\nend\n", Options{Skip: new(1), LastLine: 3, Delimiter: ":", Quote: "'", Pad: true, Null: new("?"), Columns: []string{"a", "-", "c"}},
			"a integer|c text|\n1|∅|\n2|∅|"},
		{"a,b\n1,2\n", Options{Header: new(false)}, "column1 text|column2 text|\na|b|\n1|2|"},
		{"a,b\n007,2\n", Options{Types: map[string]slot.Type{"A": slot.Int2, "b": slot.Text}}, "a smallint|b text|\n7|2|"},
		{"Note;Unit Price;ID\nx;1,5;4.0\n", Options{Target: target}, "note text|unit_price double precision|id integer|\nx|1.5|4|"},
		{"1,2.5,\n", Options{Target: target}, "id integer|unit_price double precision|note text|\n1|2.5|∅|"},
	} {
		if got, err := load(tt.text, tt.options); got != tt.want || err != nil {
			t.Errorf("%q: got %v\n%s\nwant\n%s", tt.text, err, got, tt.want)
		}
	}
}

func expectRefusal(t *testing.T, text string, o Options, line int64, want string) {
	t.Helper()
	_, err := load(text, o)
	if err == nil {
		t.Errorf("%s was loaded", excerpt(text[max(0, len(text)-50):]))
	} else if e := pgerr.From(err); e.Line != line || !strings.Contains(e.Verbose(), want) {
		t.Errorf("got %swant line %d and %q", e.Verbose(), line, want)
	}
}

func TestRefusalsNameTheLineAndTheFlag(t *testing.T) {
	target := Options{Target: slot.NewDesc(slot.Column{Name: "a", Type: slot.Int2}, slot.Column{Name: "b", Type: slot.Text})}
	expectRefusal(t, "a,b\nx,01/01/2024\ny,05/04/2022\n", Options{}, 3, "--date-order dmy for 2022-04-05")
	expectRefusal(t, "a;b\nx;1,234\n", Options{}, 2, "--decimal point for 1234, or --decimal comma for 1.234")
	expectRefusal(t, "a;b\nx;1.234\n", Options{}, 2, "--decimal")
	expectRefusal(t, "a,b\n1,2\n3,4\nend\n", Options{}, 4, "--last-line 3")
	expectRefusal(t, "a,b\nx,2\ny,4\nTOTAL,6\n\n", Options{}, 4, "--last-line 3")
	expectRefusal(t, "a,b\n1,2\n3,4\nTotal:,6\nend\n", Options{}, 4, "--last-line 3")
	expectRefusal(t, "a,b\n1,x\x00\n", Options{}, 2, "NUL")
	expectRefusal(t, "a,b\n1,x\n2,y\n3,y,z\n", Options{}, 4, "in quotes")
	expectRefusal(t, "a,b\n1,x\n2,\"y\n3,z\n", Options{}, 3, "--quote none")
	expectRefusal(t, "a,b\n1,é\n2,\xe9t\n", Options{}, 3, "--encoding")
	expectRefusal(t, "a,b\n1,\xe9\n2,\x81\n", Options{Encoding: "windows-1252"}, 3, "--encoding")
	expectRefusal(t, "a,c\n1,2\n", target, 0, "--columns=a,-,")
	expectRefusal(t, "T\n\na,b\n1,\"x\ny\"\n\n2,\"x\r\ny\"\n3,z\n\n4,z\n99999,z\n", target, 12, "out of range")
	expectRefusal(t, compress(t, "a,b\n1,2\n")[:20], Options{}, 0, "cut short")
	expectRefusal(t, "PK\x03\x04", Options{}, 0, "Excel")
	expectRefusal(t, "\n\n", Options{}, 0, "no rows")
}

// COPY would take most of these values, and misread them.
func TestLateValuesAreCheckedOrWidenTheType(t *testing.T) {
	row := "1,2024-01-02," + strings.Repeat("x", 500) + "\n"
	rows := sampleBytes/len(row) + 600
	for _, tt := range []struct{ late, flag, surveyed string }{
		{"007,2024-01-02,x", "--type n=text", "n text"},
		{"1_000,2024-01-02,x", "--type n=text", "n text"},
		{"2147483648,2024-01-02,x", "--type n=bigint", "n bigint"},
		{"1.5,2024-01-02,x", "--type n=numeric", "n numeric"},
		{"1,2024-01-02 03:04:05,x", "--type 'd=timestamp", "d timestamp"},
		{"1,2024-01-02,\xe9", "--encoding", ""},
		{"1,05/04/2022,x", "--date-order", ""},
		{"\"1,234\",2024-01-02,x", "--decimal", ""},
	} {
		text := "n,d,s\n" + strings.Repeat(row, rows) + tt.late + "\n"
		expectRefusal(t, text, Options{}, int64(rows+2), tt.flag)
		var got string
		f, err := Survey(strings.NewReader(text), Options{})
		if err == nil {
			got, err = copyFrom(f)
		}
		if (err != nil) != (tt.surveyed == "") || !strings.Contains(got, tt.surveyed) {
			t.Errorf("%q: a survey gave %v and %s, want %q", tt.late, err, excerpt(got), tt.surveyed)
		}
	}
}

type endless byte

func (e endless) Read(p []byte) (int, error) {
	return copy(p, bytes.Repeat([]byte{byte(e)}, len(p))), nil
}

func TestEndlessQuoteIsRefused(t *testing.T) {
	if testing.Short() {
		t.Skip("reads 64 MB")
	}
	_, err := Detect(io.MultiReader(strings.NewReader("a,b\n\""), endless('\n')), Options{})
	if err == nil || pgerr.From(err).Code != pgerr.ProgramLimitExceeded {
		t.Errorf("got %v, want 54000", err)
	}
}

// checkShortcut requires the same outcome with and without the pass for clean lines.
func checkShortcut(t *testing.T, text string, o Options) {
	t.Helper()
	var outcomes [2]string
	for i := range outcomes {
		f, err := Detect(strings.NewReader(text), o)
		if err != nil {
			return
		}
		f.mayBeClean = f.mayBeClean && i == 0
		rows, err := copyFrom(f)
		if outcomes[i] = rows; err != nil {
			outcomes[i] = fmt.Sprint("error on line ", pgerr.From(err).Line)
		}
	}
	if outcomes[0] != outcomes[1] {
		t.Errorf("%q:\nwith the shortcut\n%s\nwithout it\n%s", text, outcomes[0], outcomes[1])
	}
}

func TestCleanLinesAreReadAsTheOthersAre(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 3))
	kinds := [][]string{
		{"0", "-5", "12345678", "1999999999", "2147483648", "-0", " 7", "NA"},
		{"1.5", "-0.25", "1.234", "10", "1e3", `"2,5"`, "123456789012345678901"},
		{"x", `""`, `"a,b"`, `"a""b"`, `a"b`, " y ", "\"two\nlines\"", `\N`, "é", "a\tb", "007"},
		{"2024-01-02", "2024-01-02 03:04:05", "2024-01-02T03:04:05.5Z", "2024-01-02 03:04:05-01:30"},
		{"t", "false", "TRUE"},
	}
	for range 150 {
		columns := rng.Perm(len(kinds))[:1+rng.IntN(3)]
		text := "a,b,c"[:2*len(columns)-1] + "\n"
		for range 5 {
			var cells []string
			for _, c := range columns {
				cells = append(cells, append(kinds[c], "")[rng.IntN(len(kinds[c])+1)])
			}
			text += strings.Join(cells, ",") + []string{"\n", "\n", "\r\n", "\r"}[rng.IntN(4)]
		}
		checkShortcut(t, text, Options{})
	}
}

// Whatever a shape lets through must fit its type, and need no respelling.
func TestCleanValuesTeachNothing(t *testing.T) {
	seeds := map[slot.Type][]string{
		slot.Int4: {"0", "-214748364", "1947483648"}, slot.Int8: {"922337203685477580"}, slot.Numeric: {"-10.250"},
		slot.Date: {"2024-01-02"}, slot.Timestamp: {"2024-01-02 03:04:05.5"}, slot.TimestampTZ: {"2024-01-02T03:04:05+01:30"},
		slot.Bool: {"true"}, slot.UUID: {"01234567-89ab-cdef-0123-456789ABCDEF"},
	}
	for typ, values := range seeds {
		c := column{quantity: true, ways: []way{{style: style{decimal: '.', order: dayFirst}, typ: typ}}}
		c.reshape()
		for _, seed := range values {
			if _, clean := c.appendIfClean(nil, []byte(seed)); !clean {
				t.Errorf("%s is not clean as %s", seed, typ)
			}
			for _, v := range edits(seed, "09-+.,:/ Tgé") {
				if _, clean := c.appendIfClean(nil, []byte(v)); !clean {
					continue
				}
				direct, err := typ.Parse([]byte(v), new(slot.Arena))
				if err != nil && slices.Contains(dates, typ) {
					continue // a month 91 is COPY's to refuse
				}
				spelt, narrowest := c.ways[0].spell(nil, []byte(v))
				respelt, _ := typ.Parse(spelt, new(slot.Arena))
				if err != nil || widen(typ, narrowest) != typ || typ.Compare(direct, respelt) != 0 {
					t.Errorf("%q is clean as %s, but is the %s %q (%v)", v, typ, narrowest, spelt, err)
				}
			}
		}
	}
}

// edits returns s with one of the characters put in, or put in place of another.
func edits(s, characters string) (all []string) {
	for at := range len(s) + 1 {
		for _, c := range characters {
			all = append(all, s[:at]+string(c)+s[at:], s[:at]+string(c)+s[min(at+1, len(s)):])
		}
	}
	return all
}

func TestCleanFileIsPassedOnWithoutBeingSplit(t *testing.T) {
	const rows = "1,-2.50,\"a \"\"b\"\"\",2024-01-02 03:04:05.5,t\n,1700000000000,c d,2024-01-02,f\n"
	f, err := Detect(strings.NewReader("a,b,c,d,e\r\n"+strings.ReplaceAll(rows, "\n", "\r\n")), Options{})
	if err != nil {
		t.Fatal(err)
	}
	if f.passClean(f.splitter); string(f.out) != rows {
		t.Errorf("passed %q, want %q", f.out, rows)
	}
}

func FuzzLoad(f *testing.F) {
	f.Add("T\na;b\n1,5;\"x\"\"\"\r\n\n2;25/04/2022 1:02\n")
	f.Add("a,b\n1,x\n2.5,\"y\"\n")
	target := slot.NewDesc(slot.Column{Name: "a", Type: slot.Int4}, slot.Column{Name: "b", Type: slot.Date})
	f.Fuzz(func(t *testing.T, text string) {
		checkShortcut(t, text, Options{})
		if _, err := load(text, Options{Target: target}); err != nil && pgerr.From(err).Code == pgerr.InternalError {
			t.Errorf("%q: %v", text, err)
		}
	})
}

func BenchmarkRead(b *testing.B) {
	for name, row := range map[string]string{
		"narrow": "1234567,567\n", "wide": strings.Repeat("123456,", 99) + "1\n",
		"long":      "1," + strings.Repeat("A", 4096) + "\n",
		"mixed":     "1234567,567,24.9,0123456789abcdef0123,2024-01-02 03:04:05,t\n",
		"rewritten": "1234567;567;24,9;0123456789abcdef0123;25.01.2024 03:04:05;t\n",
	} {
		text := strings.Repeat(row, 16<<20/len(row))
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				f, err := Detect(strings.NewReader(text), Options{})
				if err == nil {
					_, err = io.Copy(io.Discard, f)
				}
				if err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
