package heap_test

import (
	"bytes"
	"fmt"
	"slices"
	"testing"

	"github.com/tamsim/tamsim/slot"
	"github.com/tamsim/tamsim/tam"
	"github.com/tamsim/tamsim/tam/vfs"
)

func TestToastOrder(t *testing.T) {
	const plain, compressed, external = slot.Plain, slot.Compressed, slot.External
	rel := tam.Relation{File: notes.File, Desc: slot.NewDesc(
		slot.Column{Type: slot.Text}, slot.Column{Type: slot.Bytea}, slot.Column{Type: slot.Numeric})}
	random := func(n int) []byte { return noise(seeded(n), n) }
	runs := func(n int) []byte { return bytes.Repeat([]byte("A"), n) }
	for name, c := range map[string]struct {
		values [3][]byte
		want   []slot.Toast
	}{
		"at the threshold":                {[3][]byte{runs(2002)}, []slot.Toast{plain, plain, plain}},
		"a byte over":                     {[3][]byte{runs(2003)}, []slot.Toast{compressed, plain, plain}},
		"only the biggest":                {[3][]byte{runs(1000), runs(1500)}, []slot.Toast{plain, compressed, plain}},
		"compression before moving":       {[3][]byte{runs(1000), random(1500)}, []slot.Toast{compressed, plain, plain}},
		"too long by itself goes at once": {[3][]byte{runs(1000), random(2500)}, []slot.Toast{plain, external, plain}},
		"moving the biggest":              {[3][]byte{random(1500), random(1000)}, []slot.Toast{external, plain, plain}},
		"compressed, then moved":          {[3][]byte{runs(1 << 20)}, []slot.Toast{external, plain, plain}},
		"numeric is compressed last":      {[3][]byte{random(100), nil, runs(3000)}, []slot.Toast{external, plain, compressed}},
		"numeric stays while it fits":     {[3][]byte{2: random(8000)}, []slot.Toast{plain, plain, plain}},
		"numeric moves if it must":        {[3][]byte{2: random(8200)}, []slot.Toast{plain, plain, external}},
	} {
		w := newWorld(t, vfs.NewMem(), 16)
		w.load(rel, single, [][]slot.Datum{{slot.BytesDatum(c.values[0]), slot.BytesDatum(c.values[1]), slot.BytesDatum(c.values[2])}})
		var got []slot.Toast
		w.must(w.scan(rel, func(row *slot.Slot) error {
			stored, err := row.Stored()
			for _, v := range stored {
				got = append(got, v.Toast())
			}
			w.must(err)
			values, err := row.Values()
			for i, v := range values {
				if !bytes.Equal(v.Bytes(), c.values[i]) {
					t.Errorf("%s: column %d changed", name, i)
				}
			}
			return err
		}))
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: stored as %v, want %v", name, got, c.want)
		}
		if _, err := w.fs.Size("kv"); err == nil {
			t.Errorf("%s: Pebble was opened", name)
		}
		if _, err := w.fs.Size(fmt.Sprint("base/", rel.File+2)); (err == nil) != slices.Contains(c.want, external) {
			t.Errorf("%s: the chunks get a B-tree when, and only when, a value goes out of line; got %v", name, err)
		}
	}
}
