package copy_test

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"testing"

	pgcopy "github.com/tamsim/tamsim/copy"
	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/base/simd"
	"github.com/tamsim/tamsim/slot"
)

// inputOptions reads "format=csv header force_null=(a,b) force_not_null=*".
func inputOptions(written string) (opts []pgcopy.Option) {
	for word := range strings.SplitSeq(written, " ") {
		name, value, hasValue := strings.Cut(word, "=")
		o := pgcopy.Option{Name: name, Kind: pgcopy.OptionString, Value: value}
		switch {
		case word == "":
			continue
		case !hasValue:
			o.Kind = pgcopy.OptionNone
		case value == "*":
			o.Kind = pgcopy.OptionStar
		case strings.HasPrefix(value, "("):
			o.Kind, o.List = pgcopy.OptionList, strings.Split(strings.Trim(value, "()"), ",")
		case value != "" && strings.Trim(value, "-0123456789") == "":
			o.Kind = pgcopy.OptionNumber
		}
		opts = append(opts, o)
	}
	return opts
}

// table returns the configuration for a table t with the columns a, b, c ...,
// one for each letter of types: i for integer, t for text, d for text with the
// default 'usual'.
func table(t testing.TB, types, options string) pgcopy.ReaderConfig {
	t.Helper()
	o, err := pgcopy.ParseOptions(inputOptions(options), pgcopy.From)
	if err != nil {
		t.Fatal(err)
	}
	cfg := pgcopy.ReaderConfig{Table: "t", Options: o, Defaults: make([]func() (slot.Datum, error), len(types))}
	var columns []slot.Column
	for i, letter := range types {
		columns = append(columns, slot.Column{Name: string(rune('a' + i)), Type: slot.Text})
		switch letter {
		case 'i':
			columns[i].Type = slot.Int4
		case 'b':
			columns[i].Type = slot.Bytea
		case 'd':
			cfg.Defaults[i] = func() (slot.Datum, error) { return slot.BytesDatum([]byte("usual")), nil }
		}
	}
	cfg.Desc = slot.NewDesc(columns...)
	return cfg
}

// outcome is all that a load shows.
type outcome struct {
	rows    []string // values between bars; NULL is ∅
	places  []string // each row's size and CONTEXT
	notices []string
	err     *pgerr.Error
}

func (o outcome) String() string {
	s := fmt.Sprintf("rows %q\nplaces %q\nnotices %q\n", o.rows, o.places, o.notices)
	if o.err != nil {
		// What a hint can tell depends on how much input has come.
		s += fmt.Sprintf("%v; %s; %s; %d %s", o.err, o.err.Detail, o.err.Context, o.err.Line, o.err.Column)
	}
	return s
}

// readAll looks at each batch only after it has read the next, as the executor may.
func readAll(t testing.TB, src io.Reader, cfg pgcopy.ReaderConfig) (o outcome) {
	t.Helper()
	cfg.Notice = func(n *pgerr.Error) { o.notices = append(o.notices, n.Message) }
	r, err := pgcopy.NewReader(src, cfg)
	if err != nil {
		t.Fatal(err)
	}
	pgcopy.CutSmallPieces(r)
	b, previous := new(pgcopy.Batch), new(pgcopy.Batch)
	if cfg.Parsers == 3 {
		b.Shape, previous.Shape = slot.AsTuples, slot.AsTuples
	}
	for ; err == nil; b, previous = previous, b {
		if err = r.Read(b); (err == nil) != (b.Len() > 0) {
			t.Fatalf("Read gave %d rows and %v", b.Len(), err)
		}
		for i := range previous.Len() {
			var values []string
			for j, d := range rowValues(t, previous, i) {
				if values = append(values, "∅"); !d.IsNull() {
					values[j] = string(cfg.Desc.Column(j).Type.AppendText(nil, d))
				}
			}
			o.rows = append(o.rows, strings.Join(values, "|"))
			o.places = append(o.places, fmt.Sprint(previous.Sizes[i], " ", previous.Context(i)))
		}
	}
	if !errors.Is(err, io.EOF) {
		o.err = pgerr.From(err)
	}
	return o
}

func rowValues(t testing.TB, b *pgcopy.Batch, i int) []slot.Datum {
	if len(b.Tuples) == 0 {
		return b.Row(i)
	}
	row := slot.New(b.Desc, nil)
	row.StoreHeap(b.Tuples[i])
	values, err := row.Values()
	if err != nil {
		t.Fatal(err)
	}
	return values
}

// variants returns cfg under every scanner, with and without assembly, and
// under both conversions. The first is the plainest.
func variants(cfg pgcopy.ReaderConfig) (all []pgcopy.ReaderConfig) {
	for _, cfg.Scanner = range pgcopy.Scanners() {
		for _, cfg.SIMD = range []simd.Level{simd.Off, simd.Auto} {
			cfg.Convert = pgcopy.Conversions()[(len(all)+len(all)/2)%2]
			cfg.BatchRows = []int{0, 0, 1}[len(all)%3]
			cfg.Thresholds = pgcopy.Thresholds{MinSkip: 2, MaxPause: 2, SampleSteps: 1, SpecialPercent: 50} // so that small inputs get vectors
			all = append(all, cfg)
		}
	}
	return all
}

// pieces yields text in reads of at most n bytes.
type pieces struct {
	text string
	n    int
}

func (p *pieces) Read(b []byte) (int, error) {
	if p.text == "" {
		return 0, io.EOF
	}
	n := copy(b[:min(len(b), p.n)], p.text)
	p.text = p.text[n:]
	return n, nil
}

// dialects are the options under which random input is read.
var dialects = []string{
	"", "header", "default=D null=", `delimiter=, default=\D on_error=ignore log_verbosity=verbose`, "encoding=win1252",
	"format=csv", "format=csv header=match", `format=csv escape=\`, "format=csv escape=, null=N",
	"format=csv default=D force_null=(a) on_error=ignore reject_limit=3", "format=csv force_not_null=* force_null=(a) null=1",
	"format=csv quote=\n escape=\r", `null=\.`,
}

// randomInput returns rows that suit cfg, with a few random edits.
func randomInput(rng *rand.Rand, cfg pgcopy.ReaderConfig, rows, edits int) string {
	pick := func(from ...string) string { return from[rng.IntN(len(from))] }
	o, lineEnd := cfg.Options, pick("\n", "\n", "\r\n", "\r")
	delimiter, escape := string(o.Delimiter), string(o.Escape)
	text := func() string {
		plain := pick("", "x", "é", "1", "a word or two", strings.Repeat("long", rng.IntN(30)))
		if o.Format == pgcopy.Text {
			return plain + pick("", "", "", `\\`, `\n`, `\101`, `\x4`, `\x`, `\\.`, `\N`, `\`+delimiter, "\\\n", "\\\r", `"`)
		}
		return plain + pick("", "", `""`, `"`+pick(plain, delimiter, "\n", "\r", escape+`"`, escape+escape, escape+"x")+`"`)
	}
	var b strings.Builder
	for row := range rows {
		for i, c := range cfg.Desc.Columns() {
			switch {
			case row == 0 && o.Header != pgcopy.HeaderOff:
				b.WriteString(c.Name)
			case rng.IntN(10) == 0:
				b.WriteString(o.Null)
			case rng.IntN(5) == 0 && o.HasDefault && cfg.Defaults[i] != nil:
				b.WriteString(o.Default)
			case c.Type == slot.Int4:
				fmt.Fprint(&b, int32(rng.Uint32())>>rng.IntN(32))
			default:
				b.WriteString(text() + text())
			}
			if i < cfg.Desc.Len()-1 {
				b.WriteString(delimiter)
			}
		}
		b.WriteString(lineEnd)
	}
	input := b.String()
	for range edits {
		at := rng.IntN(len(input) + 1)
		insert := pick("", "x", `"`, `\`, "\n", "\r", delimiter, `\.`, lineEnd+`\.`+pick(lineEnd, "\n", "\r"), "\x81", "\xe2", "\x00", `\0`, `\351`, o.Default)
		input = input[:at] + insert + input[min(len(input), at+[]int{0, 0, 1, 1, len(input)}[rng.IntN(5)]):]
	}
	return input
}

var shapes = []string{"t", "it", "tdi", "dt", "iii"}
