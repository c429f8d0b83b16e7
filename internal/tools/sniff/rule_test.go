package sniff

import (
	"io"
	"strings"
	"testing"

	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/slot"
)

// loadAndWarn returns the rows without their heading, and the warnings.
func loadAndWarn(t *testing.T, text string, o Options) (rows, warnings string) {
	t.Helper()
	f, err := Detect(strings.NewReader(text), o)
	if err == nil {
		rows, err = copyFrom(f)
	}
	if err != nil {
		t.Fatalf("%q: %v", text, err)
	}
	for _, w := range f.Warnings {
		warnings += w.Verbose()
	}
	_, rows, _ = strings.Cut(rows, "\n")
	return rows, warnings
}

func typed(column string, t slot.Type) Options {
	return Options{Types: map[string]slot.Type{column: t}}
}

func TestWhatHasTwoReadingsStaysText(t *testing.T) {
	for _, values := range [][]string{
		{"6/17/47", "3/14/71"}, {"24-03-25", "24-04-01"}, {"20-11-45", "30-09-62"}, {"25-Mar-24"},
		{"2024/03/25 10:15:00 AM GMT+2"}, {"2024-03-25 10:15 UTC-5"}, {"2024-03-25 10:15 CST"}, {"2024-03-25 10:15.5"},
		{"2024-01-01 10:00:00", "2024-01-01 10:00:00.123456789"}, {"2016-12-31 23:59:59", "2016-12-31 23:59:60"},
		{"2024-01-01 10:00:00+02", "2024-01-01 10:00:00"}, {"2024-01-01 10:00:00", "2024-01-01 10:00:00Z"},
		{"2024-01-01 10:00:00+02", "2024-01-02"},
		{"612 345 678"}, {"1", "+44"}, {"5E3", "7"}, {"1", "007"},
	} {
		text, want := "id,v\n", "id integer|v text|"
		for _, v := range values {
			text, want = text+"1,"+v+"\n", want+"\n1|"+v+"|"
		}
		if got, err := load(text, Options{}); got != want || err != nil {
			t.Errorf("%q: got %v\n%s", values, err, got)
		}
	}
}

func TestAnAmbiguousFileStopsAndItsFlagSettlesIt(t *testing.T) {
	yes, no := new(true), new(false)
	for _, tt := range []struct {
		text  string
		line  int64
		hint  string
		flags Options
		rows  string
	}{
		{"apple,red\nplum,blue,soft\nfig,brown,sweet\n", 2, "--pad", Options{Pad: true, Header: no}, "apple|red|∅|\nplum|blue|soft|\nfig|brown|sweet|"},
		{"7\n1,a\n3,b\n", 1, "--pad", Options{Pad: true}, "7|∅|\n1|a|\n3|b|"},
		{"id,s\n1,a\nid,s,n\n3,c,4\n4,d,5\n5,e,6\n", 3, "in quotes", Options{LastLine: 2}, "1|a|"},
		{"Year,2024\nWeek,7\n\nname,n\nx,1\ny,2\nz,3\n", 1, "--skip 3", Options{Skip: new(3)}, "x|1|\ny|2|\nz|3|"},
		{"Sales,Q1,\n,,\na,b,c\nx,y,z\n", 1, "--skip 2", Options{Skip: new(2), Header: yes}, "x|y|z|"},
		{"Pairs\n1,2\n3,4\n", 2, "--delimiter comma", Options{Delimiter: "comma", Skip: new(1)}, "1|2|\n3|4|"},
		{"price\n1,5\n2,25\n", 2, "--delimiter none", Options{Delimiter: "none"}, "1.5|\n2.25|"},
		{"1#\"7;12\"#5\n2#\"7;13\"#6\n", 1, "--delimiter", Options{Delimiter: "#"}, "1|7;12|5|\n2|7;13|6|"},
		{"a,b\n,kg\nx,1\ny,2\nz,3\n", 2, "--skip 2 --header=false --columns=a,b", Options{Skip: new(2), Header: no}, "x|1|\ny|2|\nz|3|"},
		{"time,v\ns,-\n0,1\n1,2\n2,3\n", 2, "--skip 0", Options{Skip: new(0)}, "s|∅|\n0|1|\n1|2|\n2|3|"},
		{"shop,sold,sold\n,2023,2024\nx,1,2\ny,3,4\n", 2, "--skip 2", Options{Skip: new(2), Header: no}, "x|1|2|\ny|3|4|"},
		{"id,n,note\n1,950,ok\n2,1,200,\n3,700,late\n", 3, "in quotes", Options{LastLine: 2}, "1|950|ok|"},
		{"id,s\n1,a\n2,b,,\n", 3, "--pad", Options{Pad: true}, "1|a|\n2|b|"},
		{"s,n\na,1\nb,2\nGrand Total,3\n", 4, "--last-line 3", Options{LastLine: 3, Header: yes}, "a|1|\nb|2|"},
		{"a,b\n01/02/2024,13/02/2024\n", 2, "--date-order", Options{DateOrder: "dmy"}, "2024-02-01|2024-02-13|"},
		{"a,b\n\"2,5\",\"1,250\"\n", 2, "--decimal", Options{Decimal: "point"}, "2,5|1250|"},
		{"id,s\n1,\xe8\n", 2, "--encoding windows-1252", Options{Encoding: "iso-8859-2"}, "1|č|"},
		{"id,\xe8\n1,\x81\n", 1, "--encoding windows-1252", Options{Encoding: "latin1"}, "1|\u0081|"},
		{encode(t, utf16LE, "id,s\n1,é\n"), 1, "--encoding utf-16le", Options{Encoding: "utf-16le"}, "1|é|"},
	} {
		expectRefusal(t, tt.text, Options{}, tt.line, tt.hint)
		if rows, warnings := loadAndWarn(t, tt.text, tt.flags); rows != tt.rows || warnings != "" {
			t.Errorf("%q with its flag: got\n%s\n%swant\n%s", tt.text, rows, warnings, tt.rows)
		}
	}
}

func TestAFlagGivesTheOtherReading(t *testing.T) {
	for _, tt := range []struct {
		text, warning string
		flags         Options
		rows          string
	}{
		{"size,10,20\nsmall,1,2\n", "", Options{Header: new(true)}, "small|1|2|"},
		{"name,type\nid,integer\nname,text\n", "--header", Options{Header: new(true)}, "id|integer|\nname|text|"},
		{"http://a\nhttp://b\n", "--header=false", Options{Header: new(false)}, "http://a|\nhttp://b|"},
		{"id,d\n1,24-03-25\n", "", Options{DateOrder: "ymd"}, "1|2024-03-25|"},
		{"id x\n1 2.5\n", "--delimiter space", Options{Delimiter: "space"}, "1|2.5|"},
		{"1 200 300\n2 150 450\n", "--delimiter space", Options{Delimiter: "space"}, "1|200|300|\n2|150|450|"},
		{"\"id,n\"\n\"1,x\"\n", "quotes off whole lines", Options{Delimiter: "none", Header: new(true)}, "1,x|"},
		{"id,item,n\n1,'cook''s',4\n", "", Options{Quote: "'"}, "1|cook's|4|"},
		{"id,n\n1,612 345 678\n", "", typed("n", slot.Int8), "1|612345678|"},
		{"id,t\n1,2024-01-01 10:00:00.123456789\n", "", typed("t", slot.Timestamp), "1|2024-01-01 10:00:00.123457|"},
		{"id,t\n1,2024-01-01 10:00:00+02\n2,2024-01-01 10:00:00\n", "", typed("t", slot.TimestampTZ), "1|2024-01-01 08:00:00+00|\n2|2024-01-01 10:00:00+00|"},
	} {
		if _, warnings := loadAndWarn(t, tt.text, Options{}); !strings.Contains(warnings, tt.warning) || tt.warning == "" && warnings != "" {
			t.Errorf("%q: want %q in the warnings:\n%s", tt.text, tt.warning, warnings)
		}
		if rows, warnings := loadAndWarn(t, tt.text, tt.flags); rows != tt.rows || warnings != "" {
			t.Errorf("%q with its flag: got\n%s\n%swant\n%s", tt.text, rows, warnings, tt.rows)
		}
	}
}

func TestAnExistingColumnRoundsNothingUnasked(t *testing.T) {
	for _, tt := range []struct{ typ, exact, inexact, rounded string }{
		{"date", "2024-03-25 00:00:00", "2024-03-25 10:00:00", "2024-03-25"},
		{"timestamp", "2024-03-25 10:00:00.123456000", "2024-03-25 10:00:00.1234567", "2024-03-25 10:00:00.123457"},
		{"timestamp", "2024-03-25", "2024-03-25 10:00:00+02", "2024-03-25 10:00:00"},
		{"timestamptz(0)", "2024-03-25 10:00:00", "2024-03-25 10:00:00.6Z", "2024-03-25 10:00:01+00"},
		{"numeric(6,2)", "1.2500", "1.2567", "1.26"},
		{"numeric(6,-2)", "1200", "1250", "1300"},
		{"real", "0.100000001", "16777217", "1.6777216e+07"},
		{"float8", "0.10000000000000001", "9007199254740993", "9.007199254740992e+15"},
	} {
		var typ slot.Type
		if err := typ.UnmarshalText([]byte(tt.typ)); err != nil {
			t.Fatal(err)
		}
		o := Options{Target: slot.NewDesc(slot.Column{Name: "v", Type: typ})}
		text := "v\n" + tt.exact + "\n" + tt.inexact + "\n"
		expectRefusal(t, text, o, 3, "--round")
		o.Round = true
		if rows, _ := loadAndWarn(t, text, o); !strings.HasSuffix(rows, "\n"+tt.rounded+"|") {
			t.Errorf("%s with --round: got %q", tt.typ, rows)
		}
	}
	o := Options{Target: slot.NewDesc(slot.Column{Name: "v", Type: slot.TimestampTZ})}
	for _, v := range []string{"6/17/47", "Jun 17 47", "2024-03-25 10:00 GMT+2", "today"} {
		expectRefusal(t, "v\n"+v+"\n", o, 2, "does not fit")
	}
}

func TestQuotesAndColumnsAreJudgedByAllOfTheSample(t *testing.T) {
	for _, rows := range []int{2 * topRows, sampleBytes / 6} {
		text := "id,s,\n" + strings.Repeat("1,\"p\",\n", rows) + `2,"a \"b\"",late` + "\n"
		f, err := Detect(strings.NewReader(text), Options{})
		if len(text) > sampleBytes {
			f, err = Survey(strings.NewReader(text), Options{})
		}
		var got string
		if err == nil {
			got, err = copyFrom(f)
		}
		if err != nil || !strings.HasSuffix(got, `2|a "b"|late|`) {
			t.Errorf("after %d rows: got %v", rows, err)
		}
	}
}

func TestAPlainFileGetsNoWarning(t *testing.T) {
	for text, want := range map[string]string{
		"id,s\n1,é\n":                                   "1|é|",
		"1,a\n2,b\n":                                    "1|a|\n2|b|",
		"bolt,4\nnut,6\n":                               "bolt|4|\nnut|6|",
		"id,part\n1,12E3\n2,70211\n":                    "1|12E3|\n2|70211|",
		"n;m\n1 234;+5\n7,5;-3\n":                       "1234|5|\n7.5|-3|",
		"Total,5,6\n":                                   "Total|5|6|",
		"land,2010,2015\nnorth,1,2\n":                   "north|1|2|",
		"x,d\n1e-05,25/03/2024\n1e+02,1/4/2024\n":       "0.00001|2024-03-25|\n100|2024-04-01|",
		"id,s,\n1,a,\n":                                 "1|a|",
		"id,s\n1,<meta charset=\"koi8-r\">é\n":          "1|<meta charset=\"koi8-r\">é|",
		"id,s\n" + strings.Repeat("\n", 5000) + "1,é\n": "1|é|",
	} {
		if rows, warnings := loadAndWarn(t, text, Options{}); rows != want || warnings != "" {
			t.Errorf("%s: got\n%s\n%swant\n%s", excerpt(text), rows, warnings, want)
		}
	}
}

func TestRowsThatDoNotMatchTheHeader(t *testing.T) {
	expectRefusal(t, "shape,size\nround,small,worn\nflat,large,new\n", Options{Header: new(true)}, 2, "in quotes")
	expectRefusal(t, "1,open\n2,closed,late\n3,closed,early\n", Options{}, 1, "--skip 1")
}

func TestALineOfCountlessFieldsIsRefusedUnread(t *testing.T) {
	for _, start := range []string{"", "a,b\n1,2\n", "a;b,c|d\n"} {
		rest := &io.LimitedReader{R: endless(','), N: 2 * sampleBytes}
		_, err := Detect(io.MultiReader(strings.NewReader(start), rest), Options{})
		if err == nil || pgerr.From(err).Code != pgerr.TooManyColumns || rest.N == 0 {
			t.Errorf("after %q: got %v with %d bytes unread, want 54011 before the end", start, err, rest.N)
		}
	}
	list := strings.Repeat("1,", 2*maxFields)
	if rows, _ := loadAndWarn(t, "id\tlist\n1\t"+list+"\n", Options{}); rows != "1|"+list+"|" {
		t.Errorf("a value full of commas gave %s", excerpt(rows))
	}
}

func TestAPointIsInDoubtBesideDecimalCommas(t *testing.T) {
	_, err := Detect(strings.NewReader("count\tprice\n1.200\t7,25\n950\t8,50\n"), Options{})
	if err == nil || !strings.Contains(pgerr.From(err).Hint, "--decimal comma for 1200") {
		t.Errorf("got %v", err)
	}
}

func TestNaNStaysInATypeThatHoldsIt(t *testing.T) {
	if rows, _ := loadAndWarn(t, "id,x\n1,nan\n2,0.5\n3,NA\n", typed("x", slot.Float8)); !strings.Contains(rows, "NaN") {
		t.Errorf("got %q", rows)
	}
}
