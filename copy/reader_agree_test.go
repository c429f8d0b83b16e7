package copy_test

import (
	"encoding/binary"
	"io"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
	"testing/iotest"

	pgcopy "github.com/tamsim/tamsim/copy"
)

// rounds scales a number of random trials to the kind of run.
func rounds(n int) int {
	switch {
	case testing.Short():
		return n / 4
	case os.Getenv("TAMSIM_LONG") != "":
		return n * 5
	}
	return n
}

// reference is what the scalar scanner makes of input, in plain Go.
func reference(t testing.TB, input string, cfg pgcopy.ReaderConfig) string {
	cfg.Scanner = "scalar"
	return readAll(t, strings.NewReader(input), variants(cfg)[0]).String()
}

func checkAgainst(t testing.TB, want, input string, src io.Reader, cfg pgcopy.ReaderConfig) {
	t.Helper()
	if got := readAll(t, src, cfg).String(); got != want {
		t.Fatalf("%s, SIMD %v, %+v\ninput %.2000q\n got %.2000s\nwant %.2000s", cfg.Scanner, cfg.SIMD, cfg.Options, input, got, want)
	}
}

func TestScannersAgreeWhereverReadsAreCut(t *testing.T) {
	for seed := range rounds(260) {
		rng := rand.New(rand.NewPCG(uint64(seed), 0))
		cfg := table(t, shapes[rng.IntN(len(shapes))], dialects[seed%len(dialects)])
		if rng.IntN(4) == 0 {
			cfg.MaxRowBytes = 1 + rng.IntN(100)
		}
		input := randomInput(rng, cfg, 1+rng.IntN(6), rng.IntN(3))
		want, all := reference(t, input, cfg), variants(cfg)
		for _, v := range all {
			checkAgainst(t, want, input, iotest.DataErrReader(strings.NewReader(input)), v)
			checkAgainst(t, want, input, &pieces{input, 1}, v)
		}
		for at := range len(input) {
			for _, v := range []pgcopy.ReaderConfig{all[at%len(all)], cfg} {
				checkAgainst(t, want, input, io.MultiReader(strings.NewReader(input[:at]), strings.NewReader(input[at:])), v)
			}
		}
	}
}

func TestScannersAgreeAcrossBuffers(t *testing.T) {
	for seed := range rounds(len(dialects)) {
		rng := rand.New(rand.NewPCG(uint64(seed), 1))
		cfg := table(t, shapes[rng.IntN(len(shapes))], dialects[seed%len(dialects)])
		input := randomInput(rng, cfg, 3000, rng.IntN(2))
		want := reference(t, input, cfg)
		for _, v := range variants(cfg) {
			checkAgainst(t, want, input, &pieces{input, 1 << (8 + rng.IntN(12))}, v)
		}
	}
}

func FuzzReader(f *testing.F) {
	rng := rand.New(rand.NewPCG(0, 2))
	options := append([]string{"format=binary"}, dialects...)
	f.Add(binaryInput("\x00\x02"+"\x00\x00\x00\x04\x00\x00\x00\x07"+"\x00\x00\x00\x01x"+"\xff\xff"), uint8(0), uint8(1), uint8(3))
	for i, dialect := range dialects {
		f.Add(randomInput(rng, table(f, shapes[i%len(shapes)], dialect), 4, 0), uint8(i+1), uint8(i), uint8(70))
	}
	f.Fuzz(func(t *testing.T, input string, dialect, shape, read uint8) {
		cfg := table(t, shapes[int(shape)%len(shapes)], options[int(dialect)%len(options)])
		want := reference(t, input, cfg)
		for _, v := range variants(cfg) {
			checkAgainst(t, want, input, &pieces{input, 1 + int(read)}, v)
		}
	})
}

// Pieces are so small here that most inputs have a quoted or escaped line end at
// the edge of one. Three parsers also form tuples.
func TestParsersAgreeWithOne(t *testing.T) {
	for seed := range rounds(400) {
		rng := rand.New(rand.NewPCG(uint64(seed), 3))
		cfg := table(t, shapes[rng.IntN(len(shapes))], dialects[seed%len(dialects)])
		input := randomInput(rng, cfg, 300, rng.IntN(3))
		want := reference(t, input, cfg)
		cfg.Parsers = 2 + rng.IntN(3)
		checkAgainst(t, want, input, strings.NewReader(input), cfg)
		checkAgainst(t, want, input, iotest.DataErrReader(strings.NewReader(input)), cfg)

		// A source that fails does so after the same rows.
		failing := func() io.Reader { return io.MultiReader(strings.NewReader(input), iotest.ErrReader(io.ErrClosedPipe)) }
		checkAgainst(t, readAll(t, failing(), variants(cfg)[0]).String(), input, failing(), cfg)
	}
}

// The values hold what looks like rows, so that many cuts are guessed wrong.
func TestBinaryParsersAgreeWithOne(t *testing.T) {
	const short = "\x00\x02" + "\x00\x00\x00\x01a" + "\xff\xff\xff\xff"
	values := []string{"", "x", "\x00\x02", short, short + short + short}
	for seed := range rounds(200) {
		rng := rand.New(rand.NewPCG(uint64(seed), 4))
		cfg := table(t, "bb", "format=binary")
		var rows []byte
		for range 200 {
			rows = append(rows, 0, 2)
			for range 2 {
				value := values[rng.IntN(len(values))]
				rows = append(binary.BigEndian.AppendUint32(rows, uint32(len(value))), value...)
			}
		}
		if rng.IntN(2) == 0 {
			rows[rng.IntN(len(rows))] = byte(rng.IntN(256))
		}
		input := binaryInput(string(rows) + "\xff\xff")
		want := reference(t, input, cfg)
		cfg.Parsers = 2 + rng.IntN(3)
		checkAgainst(t, want, input, strings.NewReader(input), cfg)
	}
}
