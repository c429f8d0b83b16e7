package copy_test

import (
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	pgcopy "github.com/tamsim/tamsim/copy"
	"github.com/tamsim/tamsim/slot"
)

// Runs of integers go on across the ends of rows, and stop at a NULL, a long or
// negative number, or a column of another type.
func TestRunsOfIntegersKeepTheirPlaceInTheRow(t *testing.T) {
	options := toOptions(t, "format=csv")
	rapid.Check(t, func(r *rapid.T) {
		columns := make([]slot.Column, rapid.SampledFrom([]int{1, 2, 3, 7, 130}).Draw(r, "columns"))
		for i := range columns {
			columns[i] = slot.Column{Name: strconv.Itoa(i), Type: slot.Int8}
		}
		if i := rapid.IntRange(0, 2*len(columns)).Draw(r, "text"); i < len(columns) {
			columns[i].Type = slot.Text
		}
		var got, want strings.Builder
		row := slot.New(slot.NewDesc(columns...), nil)
		w := startWriter(t, &got, pgcopy.WriterConfig{Desc: row.Desc(), Options: options})
		values, texts := make([]slot.Datum, len(columns)), make([]string, len(columns))
		n, odd := rapid.Int64Range(0, 1e8).Draw(r, "first"), rapid.Int64Range(2, 900).Draw(r, "odd one in")
		for range 700 / len(columns) {
			for i, c := range columns {
				n++
				v := n * n % 1e8 >> (n % 27)
				if n%odd == 0 {
					v = (v - 5e7) * 3
				}
				values[i], texts[i] = slot.IntDatum(v), strconv.FormatInt(v, 10)
				if n%(odd+1) == 0 {
					values[i], texts[i] = slot.Datum{}, ""
				} else if c.Type == slot.Text {
					values[i] = slot.BytesDatum([]byte(texts[i]))
				}
			}
			want.WriteString(strings.Join(texts, ",") + "\n")
			if row.StoreVirtual(values); w.Write(row) != nil {
				r.Fatal("a sound row failed")
			}
		}
		if err := w.Close(); err != nil || got.String() != want.String() {
			r.Fatalf("got %q, %v; want %q", &got, err, &want)
		}
	})
}
