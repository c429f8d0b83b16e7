package pgtype

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/tamsim/tamsim/internal/base/pgerr"
)

// TestShortIntAtEveryLength also puts every byte in every position.
func TestShortIntAtEveryLength(t *testing.T) {
	for _, digits := range []string{"918273645546372819", "-99999999999999999"} {
		for n := 1; n <= len(digits); n++ {
			for at := range n {
				for c := range 256 {
					text := []byte(digits[:n])
					text[at] = byte(c)
					want, err := strconv.ParseInt(string(text), 10, 64)
					if got, ok := ShortInt(text); ok != (err == nil && text[0] != '+') || ok && got != want {
						t.Fatalf("ShortInt(%q) = %d, %v", text, got, ok)
					}
				}
			}
		}
	}
}

func TestAppendInt(t *testing.T) {
	check := func(v int64) {
		if got, want := string(AppendInt([]byte("x"), v)), "x"+strconv.FormatInt(v, 10); got != want {
			t.Fatalf("got %s, want %s", got, want)
		}
	}
	for v := range int64(10000) {
		check(v * 10001) // every value of both halves of the word
	}
	for power := int64(1); power < 1e18; power *= 10 {
		check(power - 1)
		check(-power)
	}
	check(math.MinInt64)
}

func TestAppendMicros(t *testing.T) {
	for micros := uint64(0); micros < 1e6; micros += 1 + micros/100 {
		want := strings.TrimRight(fmt.Sprintf(".%06d", micros), "0.")
		if got := string(AppendMicros(nil, micros)); got != want {
			t.Fatalf("got %q, want %q", got, want)
		}
	}
}

func TestFloatFastPathsAgreeWithFullOnes(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 50000 {
		text := strconv.AppendInt(nil, int64(r.Uint64())>>r.IntN(64), 10)
		text[r.IntN(len(text))] = '.'
		for _, bitSize := range []int{32, 64} {
			got, gotErr := ParseFloat(text, bitSize)
			want, wantErr := Strtod(text, bitSize)
			if math.Float64bits(got) != math.Float64bits(want) || (gotErr == nil) != (wantErr == nil) {
				t.Fatalf("%s in %d bits: got %v, %v; want %v, %v", text, bitSize, got, gotErr, want, wantErr)
			}
			if fast, full := AppendFloat(nil, got, bitSize), appendAnyFloat(nil, got, bitSize); !bytes.Equal(fast, full) {
				t.Fatalf("%s in %d bits prints as %s, want %s", text, bitSize, fast, full)
			}
		}
	}
}

func TestCheckUTF8ShowsTheBadSequence(t *testing.T) {
	for text, want := range map[string]string{
		"a\xe9qrs": "0xe9 0x71 0x72", "é\xe9q": "0xe9 0x71", "\ufffd\x00": "0x00", "\x80a": "0x80",
		"\xf8aaaa": "0xf8", "\xed\xa0\x80": "0xed 0xa0 0x80",
	} {
		if err := CheckUTF8([]byte(text)); err == nil || !strings.HasSuffix(err.Error(), `"UTF8": `+want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

func TestJSONErrorsSayWhatAndWhere(t *testing.T) {
	long := `["` + strings.Repeat("é", 40) + `", 01, 2]`
	for _, c := range [][3]string{
		{"", "The input string ended unexpectedly.", "1: "},
		{"{\n\"a\" 1}", `Expected ":", but found "1".`, `2: "a" 1...`},
		{`["\q"]`, `Escape sequence "\q" is invalid.`, `1: ["\q...`},
		{long, `Token "01" is invalid.`, "1: ..." + strings.Repeat("é", 22) + `", 01...`},
	} {
		e := pgerr.From(ValidateJSON([]byte(c[0])))
		if e.Detail != c[1] || e.Context != "JSON data, line "+c[2] {
			t.Errorf("%q: got %s", c[0], e.Verbose())
		}
	}
}

func FuzzJSON(f *testing.F) {
	for _, s := range []string{`{"a":[1,-2.5e+3,true,null],"long enough for a word \" é":{}}`, `"\u00e9"`, `[1,]`, "\"1234567\t\""} {
		f.Add([]byte(s))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		if !utf8.Valid(text) || len(text) > MaxJSONDepth {
			return
		}
		if err := ValidateJSON(text); (err == nil) != json.Valid(text) {
			t.Fatalf("%q: got %v, unlike encoding/json", text, err)
		}
	})
}
