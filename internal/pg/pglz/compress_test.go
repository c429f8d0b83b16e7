package pglz

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/tamsim/tamsim/internal/testing/pgtest"
)

// samples returns values of about size bytes, of the kinds that tables hold.
func samples(size int) map[string][]byte {
	rng := rand.New(rand.NewPCG(1, uint64(size)))
	pick := func(alphabet string, n int) string {
		b := make([]byte, n)
		for i := range b {
			b[i] = alphabet[rng.IntN(len(alphabet))]
		}
		return string(b)
	}
	words := make([]string, 300)
	for i := range words {
		words[i] = pick("eeettaaoinshrdlucm", 2+rng.IntN(8))
	}
	zipf := rand.NewZipf(rng, 1.2, 2, uint64(len(words)-1))
	word := func() string { return words[zipf.Uint64()] }
	paragraph := pick("abcdefghijklmnopqrstuvwxyz ", 700)
	values := map[string][]byte{}
	for name, piece := range map[string]func(i int) string{
		"run":     func(int) string { return "A" },
		"pattern": func(int) string { return `A\A` },
		"prose":   func(int) string { return word() + " " },
		"json": func(i int) string {
			return fmt.Sprintf(`{"id": %d, "name": %q, "price": %.2f, "tags": [%q]},`, i, word(), rng.Float64()*99, word())
		},
		"log": func(i int) string {
			return fmt.Sprintf("2025-03-01 12:%02d:%02d UTC [%d] LOG:  statement on table %s of the main database took %d ms\n", i/60%60, i%60, 400+rng.IntN(9), word(), rng.IntN(999))
		},
		"numbers": func(i int) string { return strconv.Itoa(100000+3*i) + "," },
		"dna":     func(int) string { return pick("ACGT", 1) },
		"bits":    func(int) string { return pick("01", 1) },
		"padded":  func(int) string { return fmt.Sprintf("%-100s", word()) },
		"sparse":  func(int) string { return pick("0000000000000000000000000000000123", 1) },
		"excerpts": func(int) string {
			from := rng.IntN(400)
			return paragraph[from : from+rng.IntN(300)]
		},
		"greek": func(int) string { return strings.Map(func(r rune) rune { return r - 'a' + 'α' }, word()) + " " },
		"hex":   func(int) string { return pick("0123456789abcdef", 1) },
	} {
		*rng = *rand.New(rand.NewPCG(2, uint64(size))) // whatever the map's order
		for i := 0; len(values[name]) < size; i++ {
			values[name] = append(values[name], piece(i)...)
		}
	}
	return values
}

func roundTrip(t *testing.T, c *Compressor, src []byte) ([]byte, bool) {
	t.Helper()
	out, ok := c.Compress([]byte("head"), src)
	stream, kept := bytes.CutPrefix(out, []byte("head"))
	if !kept || !ok && len(stream) > 0 {
		t.Fatalf("dst became %.20q", out)
	}
	if ok {
		back := make([]byte, len(src))
		if err := Decompress(back, stream); err != nil || !bytes.Equal(back, src) || len(stream) >= len(src)*3/4 {
			t.Fatalf("%d bytes to %d and back: %v", len(src), len(stream), err)
		}
	}
	return stream, ok
}

func TestEarlierInputsLeaveNoTrace(t *testing.T) {
	for _, fast := range []bool{false, true} {
		used := &Compressor{Fast: fast, base: math.MaxUint32 - 100_000} // so that it wraps too
		for _, size := range []int{32, 100, 3000, 20_000} {
			for name, src := range samples(size) {
				want, _ := roundTrip(t, &Compressor{Fast: fast}, src)
				if got, _ := roundTrip(t, used, src); !bytes.Equal(got, want) {
					t.Errorf("%s, %d bytes, fast %t: the output depends on earlier inputs", name, size, fast)
				}
			}
		}
	}
}

func TestGivingUp(t *testing.T) {
	noise, run := make([]byte, 1000), bytes.Repeat([]byte("a"), 5000)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise) // never fails
	for name, test := range map[string]struct {
		src  []byte
		want bool
	}{
		"too short":        {run[:31], false},
		"just long enough": {run[:32], true},
		"saves a fifth":    {slices.Concat(run[:400], noise), false},
		"saves a third":    {slices.Concat(run[:800], noise), true},
		"early match":      {slices.Concat(noise[:900], run), true},
		"late match":       {slices.Concat(noise[:920], run), false},
	} {
		for _, fast := range []bool{false, true} {
			if _, ok := roundTrip(t, &Compressor{Fast: fast}, test.src); ok != test.want {
				t.Errorf("%s, fast %t: compressed is %v", name, fast, ok)
			}
		}
	}
}

func TestFastOutputIsAtMostATenthLarger(t *testing.T) {
	for _, size := range []int{2100, 8000, 50_000} {
		for name, src := range samples(size) {
			want, wantOK := roundTrip(t, new(Compressor), src)
			got, ok := roundTrip(t, &Compressor{Fast: true}, src)
			const header = 8
			t.Logf("%s, %d bytes: %d against %d", name, size, len(got), len(want))
			if ok != wantOK || 10*(len(got)+header) > 11*(len(want)+header) {
				t.Errorf("%s, %d bytes: %d bytes (%v) against the server's search's %d (%v)", name, size, len(got), ok, len(want), wantOK)
			}
		}
	}
}

func TestOutputIsTheServers(t *testing.T) {
	if runtime.GOARCH != "amd64" {
		t.Skip("the server's output depends on whether char is signed")
	}
	conn := pgtest.Connect(t, pgtest.Start(t))
	// The plain column makes every row long enough for the other to be compressed.
	pgtest.Query(t, conn, "CREATE EXTENSION pageinspect; CREATE TABLE t (pad text STORAGE PLAIN, v bytea STORAGE MAIN COMPRESSION pglz)")
	for _, size := range []int{32, 100, 200, 400, 800, 1500, 4200, 9000} {
		values := samples(size)
		for _, name := range slices.Sorted(maps.Keys(values)) {
			src := values[name]
			row := pgtest.Query(t, conn, fmt.Sprintf(`TRUNCATE t; INSERT INTO t VALUES (repeat('p', 2000), '\x%x');
				SELECT pg_column_compression(v), encode(substr(t_attrs[2], 9), 'hex')
				FROM t, heap_page_item_attrs(get_raw_page('t', 0), 't')`, src))[0]
			stream, ok := roundTrip(t, new(Compressor), src)
			ok = ok && len(stream)+8 < len(src)-2 // TOAST's own condition
			if ok != (row[0] == "pglz") || ok && hex.EncodeToString(stream) != row[1] {
				t.Errorf("%s, %d bytes: ours is %.40x (%v), the server's %.80s (%s)", name, len(src), stream, ok, row[1], row[0])
			}
		}
	}
}

func FuzzCompress(f *testing.F) {
	for _, src := range samples(300) {
		f.Add(src)
	}
	plain, fast := new(Compressor), &Compressor{Fast: true}
	f.Fuzz(func(t *testing.T, src []byte) {
		roundTrip(t, plain, src)
		roundTrip(t, fast, src)
	})
}

func BenchmarkCompress(b *testing.B) {
	const size, count = 10_000, 50 // too many for the branch predictor to learn
	values := samples(size * count)
	for _, name := range []string{"run", "pattern", "prose", "json", "log", "hex"} {
		for _, fast := range []bool{false, true} {
			b.Run(fmt.Sprintf("%s/fast=%t", name, fast), func(b *testing.B) {
				c := Compressor{Fast: fast}
				var out []byte
				b.SetBytes(size * count)
				for b.Loop() {
					for i := range count {
						out, _ = c.Compress(out[:0], values[name][i*size:][:size])
					}
				}
			})
		}
	}
}
