// Package scantest checks that a COPY scanner of your own gives the results of
// the built-in ones. One call does it:
//
//	func TestConformance(t *testing.T) {
//		if err := scantest.TestScanner(NewScanner); err != nil {
//			t.Fatal(err)
//		}
//	}
//
// A scanner that is wrong about a quoted line end, an escaped backslash or a row
// that a read has cut still loads most files correctly. The kit makes thousands of
// small inputs that are dense in such things, some of them malformed, in each
// dialect. The invariant is that the rows, their line numbers and the error are
// those of the scalar scanner.
//
// PostgreSQL has no counterpart; a patch's author runs the regression suite.
package scantest

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	pgcopy "github.com/tamsim/tamsim/copy"
	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/slot"
	"github.com/tamsim/tamsim/tam"
)

// dialects are lists of options, as names and values in turn.
var dialects = [][]string{
	{"format", "text"},
	{"format", "text", "delimiter", ",", "null", ""},
	{"format", "csv"},
	{"format", "csv", "escape", `\`},
	{"format", "csv", "delimiter", ";", "quote", "'", "header", "true"},
}

const inputsPerDialect = 1000

// TestScanner returns nil, or an error that has, for each dialect in which the
// scanner fails or panics, a short input that shows it. The scanner's own settings
// have their defaults, so call it again with others.
func TestScanner(newScanner pgcopy.NewScanner, settings ...tam.Setting) error {
	values := defaults{}
	for _, s := range settings {
		values[s.Name] = s.Default
	}
	var failures []error
	for _, dialect := range dialects {
		if err := checkDialect(trial{newScanner: newScanner, settings: values}, dialect); err != nil {
			failures = append(failures, fmt.Errorf("with the options %q, %w", dialect, err))
		}
	}
	return errors.Join(failures...)
}

// defaults is a [tam.Settings].
type defaults map[string]string

func (d defaults) Text(name string) string { return d[name] }

func (d defaults) Int(name string) int {
	n, _ := strconv.Atoi(d[name]) // 0 for a setting that is no integer, as in a database
	return n
}

func checkDialect(t trial, dialect []string) error {
	var written []pgcopy.Option
	for i := 0; i < len(dialect); i += 2 {
		written = append(written, pgcopy.Option{Name: dialect[i], Kind: pgcopy.OptionString, Value: dialect[i+1]})
	}
	options, err := pgcopy.ParseOptions(written, pgcopy.From)
	if err != nil {
		return err
	}
	rng := rand.New(rand.NewPCG(1, 1))
	for range inputsPerDialect {
		t.options, t.input, t.readSize = options, randomInput(rng, options), 1<<rng.IntN(14)
		if t.check() != nil {
			return t.shrunk().check()
		}
	}
	return nil
}

// trial is one input, and the size of the reads in which it comes.
type trial struct {
	newScanner pgcopy.NewScanner
	settings   defaults
	options    pgcopy.Options
	input      string
	readSize   int
}

func (t trial) check() error {
	if got, want := t.load(t.newScanner), t.load(nil); got != want {
		return fmt.Errorf("the input %q in reads of %d bytes gives\n%s\nwhere the scalar scanner gives\n%s", t.input, t.readSize, got, want)
	}
	return nil
}

// shrunk returns a failing trial without the bytes that it does not need to fail.
func (t trial) shrunk() trial {
	for size := len(t.input) / 2; size > 0; size /= 2 {
		for at := len(t.input) - size; at >= 0; at -= size {
			shorter := t
			shorter.input = t.input[:at] + t.input[at+size:]
			if shorter.check() != nil {
				t = shorter
			}
		}
	}
	return t
}

// load returns all that loading the input shows, as text.
func (t trial) load(newScanner pgcopy.NewScanner) (outcome string) {
	defer func() {
		if value := recover(); value != nil {
			outcome += fmt.Sprint("  panic: ", value)
		}
	}()
	desc := slot.NewDesc(slot.Column{Name: "a", Type: slot.Text}, slot.Column{Name: "b", Type: slot.Text})
	var reads []io.Reader
	for piece := range slices.Chunk([]byte(t.input), t.readSize) {
		reads = append(reads, bytes.NewReader(piece))
	}
	r, err := pgcopy.NewReader(io.MultiReader(reads...),
		pgcopy.ReaderConfig{Table: "t", Desc: desc, Options: t.options, Scanner: "scalar", NewScanner: newScanner, Settings: t.settings})
	var b pgcopy.Batch
	for err == nil {
		err = r.Read(&b)
		for i := range b.Len() {
			outcome += fmt.Sprintf("  line %d: %s, %s\n", b.Line(i), show(b.Row(i)[0]), show(b.Row(i)[1]))
		}
	}
	if errors.Is(err, io.EOF) {
		return outcome + "  the end"
	}
	return outcome + fmt.Sprintf("  %v (%q)", err, pgerr.From(err).Context)
}

func show(d slot.Datum) string {
	if d.IsNull() {
		return "NULL"
	}
	return fmt.Sprintf("%q", d.Bytes())
}

// randomInput returns a few good rows of two fields, a third of the time with a
// stray byte or an end marker among them.
func randomInput(rng *rand.Rand, o pgcopy.Options) string {
	pick := func(from ...string) string { return from[rng.IntN(len(from))] }
	delimiter, quote, escape := string(o.Delimiter), string(o.Quote), string(o.Escape)
	plain := func() string { return pick("", ".", "é", strings.Repeat("a", rng.IntN(1<<rng.IntN(10)))) }
	special := func() string {
		if o.Format == pgcopy.Text {
			return pick("", "", `"`, `\`+pick(`\`, "n", "101", "N", delimiter, "\n", "\r"))
		}
		return pick("", `\`, quote+plain()+pick("", delimiter, "\n", "\r", escape+quote, escape+escape)+plain()+quote)
	}
	field := func() string { return pick(o.Null, plain(), plain()+special()+plain()+special()) }

	input, lineEnd := "", pick("\n", "\n", "\r\n", "\r")
	for range 1 + rng.IntN(5) {
		input += field() + delimiter + field() + lineEnd
	}
	if rng.IntN(3) == 0 {
		at := rng.IntN(len(input))
		input = input[:at] + pick(`"`, `\`, "\n", "\r", delimiter, `\.`, lineEnd+`\.`+lineEnd, "\xff") + input[at:]
	}
	return strings.TrimSuffix(input, pick("", "", lineEnd))
}
