package kernel

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
	"unicode/utf8"

	"github.com/tamsim/tamsim/internal/base/simd"
	"github.com/tamsim/tamsim/internal/pg/pgtype"
	"github.com/tamsim/tamsim/internal/testing/guardpage"
)

var (
	best   = simd.Auto.Resolve()
	levels = simd.Supported()[1:] // from Off up
)

// random returns n bytes: one in sparsity is from specials, the rest are filler.
func random(rng *rand.Rand, n int, specials string) []byte {
	b := bytes.Repeat([]byte{'A'}, n)
	sparsity := []int{1, 1, 3, 40, 300}[rng.IntN(5)]
	specials = specials[:1+rng.IntN(len(specials))]
	for i := range b {
		if rng.IntN(sparsity) == 0 {
			b[i] = specials[rng.IntN(len(specials))]
		}
	}
	return b
}

// everywhere calls check with random input of every length up to three blocks,
// at every alignment. With its slack, it touches a guard page at either end.
func everywhere(t *testing.T, specials string, slack int, check func(src []byte)) {
	region, rng := guardpage.New(t, 1024), rand.New(rand.NewPCG(1, 2))
	for n := range 3*BlockSize + 1 {
		for shift := range BlockSize {
			data := random(rng, shift+n+slack, specials)
			check(region.AtStart(data)[shift:][:n])
			if shift%8 == 0 {
				check(region.AtEnd(data)[shift:][:n])
			}
		}
	}
}

// stepwiseMarks states the rules one byte at a time.
func stepwiseMarks(src []byte, s syntax) (marks []Mark, quotedLineEnds bool) {
	var inside, escaped bool
	var dirty Mark
	for i, c := range src {
		protected := escaped
		escaped = !protected && c == s.escape && (inside || s.text != 0)
		switch lineEnd := c == '\r' || c == '\n'; {
		case s.text != 0 && (escaped || protected):
			dirty = Dirty
		case c == s.quote && !protected:
			inside, dirty = !inside, Dirty
		case inside:
			quotedLineEnds = quotedLineEnds || lineEnd
		case lineEnd:
			marks, dirty = append(marks, Mark(i)<<markFlagBits|LineEnd|dirty), 0
		case c == s.delimiter:
			marks, dirty = append(marks, Mark(i)<<markFlagBits|dirty), 0
		}
	}
	return marks, quotedLineEnds
}

func TestMarksFollowTheRules(t *testing.T) {
	region, rng := guardpage.New(t, 1024), rand.New(rand.NewPCG(3, 4))
	for _, chars := range [][3]byte{{',', 0, '\\'}, {',', '"', 0}, {',', '"', '\\'}, {',', '"', ','}} {
		var markers []*Marker
		for _, level := range levels {
			markers = append(markers, NewMarker(chars[0], chars[1], chars[2], level))
		}
		for i := range 3000 {
			shift, size := i%BlockSize, rng.IntN(5)*BlockSize
			data := random(rng, shift+size, []string{",\\\"\n\r", "\\\",\n"}[rng.IntN(2)])
			src := []func([]byte) []byte{region.AtStart, region.AtEnd}[rng.IntN(2)](data)[shift:]
			want, quoted := stepwiseMarks(src, markers[0].syntax)
			cut := rng.IntN(size/BlockSize+1) * BlockSize
			carries := make([]Carry, len(markers))
			for j, m := range markers {
				room := make([]Mark, size+Slack+1)
				got := m.Append(room[:0:size+Slack], src[:cut], 0, &carries[j])
				got = m.Append(got, src[cut:], uint32(cut), &carries[j])
				if !slices.Equal(got, want) || quoted != (carries[j].QuotedLineEnds != 0) || room[size+Slack] != 0 {
					t.Fatalf("%q at level %v: marks of %q = %v, want %v", chars, m.level, src, got, want)
				}
			}
			if len(slices.Compact(carries)) > 1 {
				t.Fatalf("%q: carries after %q differ: %x", chars, src, carries)
			}
		}
	}
}

// checkDecoder compares the forms of a kernel that writes to dst.
func checkDecoder(t *testing.T, region guardpage.Region, src []byte, decode func(dst []byte, level simd.Level) int) {
	want := make([]byte, len(src)+Slack)
	got := region.AtEnd(want)
	n := decode(want, simd.Off)
	for _, level := range levels[1:] {
		clear(got)
		if m := decode(got, level); n != m || n > 0 && !bytes.Equal(got[:n], want[:n]) {
			t.Fatalf("%q at level %v gives %d, %q; want %d, %q", src, level, m, got[:max(m, 0)], n, want[:max(n, 0)])
		}
	}
}

func TestUnescapeEqualsTwin(t *testing.T) {
	region := guardpage.New(t, 1024)
	check := func(src []byte) {
		if trailing := len(src) - len(bytes.TrimRight(src, `\`)); trailing%2 == 0 {
			checkDecoder(t, region, src, func(dst []byte, level simd.Level) int { return Unescape(dst, src, level) })
		}
	}
	everywhere(t, "\\n\\t\\bfrv8\xe2\xee.x0", Slack, check)
	for c := range 256 {
		for _, at := range []int{0, 15, 30, 31, 62, 63} {
			src := make([]byte, 70, 70+Slack)
			src[at], src[at+1], src[at+2] = '\\', byte(c), byte(c)
			check(src)
		}
	}
}

func TestUnquoteEqualsTwin(t *testing.T) {
	region := guardpage.New(t, 1024)
	everywhere(t, `"b,c`, Slack, func(src []byte) {
		checkDecoder(t, region, src, func(dst []byte, level simd.Level) int { return Unquote(dst, src, '"', level) })
	})
}

// A search starts again after each byte that stops it, so that all of src is seen.
func TestSearchesEqualTheirTwinAndEachOther(t *testing.T) {
	dialects := []Dialect{{Escape: '\\'}, {CSV: true, Quote: '"', Counted: '\n'}, {CSV: true, Quote: '"', Escape: '\\', Counted: '\r'}}
	calls := 0
	everywhere(t, "\"\\\n\r.\x80", 0, func(src []byte) {
		calls++
		d := dialects[calls%len(dialects)]
		d.Last = []int{-1, len(src) - 1}[calls%2]
		for loop := range VectorsFirst + 1 {
			got := Search{Vectors: calls%5 > 0}
			for ; got.Pos < len(src); got.Pos++ {
				twin, plain := got, got
				got.Run(src, &d, loop, best)
				twin.Run(src, &d, loop, simd.Off)
				plain.Run(src, &d, Bytes, simd.Off)
				if got.Blind && got.Pos == len(src) && plain.Pos == d.Last {
					plain.Pos++ // a vector does not wait at a quoted CR
				}
				if got != twin || got.Pos != plain.Pos || got.Quoted != plain.Quoted || !got.Blind && got.QuotedLines != plain.QuotedLines {
					t.Fatalf("loop %d on %q in %+v:\n got %+v\ntwin %+v\nstep %+v", loop, src, d, got, twin, plain)
				}
			}
		}
	})
}

func checkValidPrefix(t *testing.T, src []byte) {
	want := 0
	for want < len(src) {
		r, size := utf8.DecodeRune(src[want:])
		if r == 0 || r == utf8.RuneError && size == 1 {
			break
		}
		want += size
	}
	if plain, got := pgtype.ValidPrefix(src), ValidPrefix(src, best); plain != want || got != want {
		t.Fatalf("valid prefix of %q = %d, twin's %d; want %d", src, got, plain, want)
	}
	// The twin would cover for a kernel that gave up on good input.
	if best != simd.Off && verifyVector(src, &utf8Tables) <= want-BlockSize/2 {
		t.Fatalf("the kernel stops early in %q", src)
	}
}

func TestValidPrefixAtEveryLength(t *testing.T) {
	everywhere(t, "b\x7f\xc3\xa9\x00\xe2", 0, func(src []byte) { checkValidPrefix(t, src) })
	text := bytes.Repeat([]byte("é€😀a\uD7FF\U0010FFFF\u0800"), 8)
	for n := range text {
		checkValidPrefix(t, text[:n])
	}
}

func TestValidPrefixKnowsEveryPair(t *testing.T) {
	src := make([]byte, 2*BlockSize)
	for pair := 0x7F00; pair <= 0xFFFF; pair++ {
		for i, rest := range []string{"AA", "\x80A", "\xbf\x80"} {
			copy(src, bytes.Repeat([]byte{'A'}, len(src)))
			at := 28 + (pair+pair>>8+i)%6
			src[at], src[at+1] = byte(pair>>8), byte(pair)
			copy(src[at+2:], rest)
			checkValidPrefix(t, src)
		}
	}
}

func TestCutEqualsTwin(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 6))
	for n := range 200 {
		// Spare room shows a write past the end.
		marks, pos := make([]Mark, n), uint32(MaxPos-5000)
		want, wantNotable, wantLines := make([]Field, n+8), make([]uint64, n/64+2), 0
		for i := range marks {
			want[i] = Field{pos, rng.Int32N(9)}
			pos += uint32(want[i].Len) + 1
			marks[i] = Mark(pos-1)<<markFlagBits | Mark(rng.IntN(4)&rng.IntN(4))
			if marks[i]&Dirty != 0 || want[i].Len == 0 || want[i].Len == 5 {
				wantNotable[i/64] |= 1 << (i % 64)
			}
			wantLines += int(marks[i] & LineEnd >> 1)
		}
		for _, level := range []simd.Level{simd.Off, best} {
			got, notable := make([]Field, len(want)), make([]uint64, len(wantNotable))
			lines := Cut(got, notable, marks, MaxPos-5000, [2]int32{0, 5}, level)
			if !slices.Equal(got, want) || !slices.Equal(notable, wantNotable) || lines != wantLines {
				t.Fatalf("level %v: %v, %x, %d; want %v, %x, %d", level, got, notable, lines, want, wantNotable, wantLines)
			}
		}
	}
}

func TestDigitsAgreesWithStrconv(t *testing.T) {
	region, rng := guardpage.New(t, 1024), rand.New(rand.NewPCG(7, 8))
	for n := range 1000 {
		buf := bytes.ReplaceAll(random(rng, 100, "0123456789/:-\xb0 "), []byte{'A'}, []byte{'9'})
		buf = []func([]byte) []byte{region.AtStart, region.AtEnd}[rng.IntN(2)](buf)
		want, wantAll := make([]int64, n%40), int64(0)
		fields := make([]Field, len(want))
		for i := range want {
			f := Field{rng.Uint32N(uint32(len(buf)) - 7), rng.Int32N(14) - 3}
			if rng.IntN(20) == 0 {
				f.Len += 1 << (5 + rng.IntN(25))
			}
			if n%2 == 0 {
				f.Len = 1 + f.Len&7 // so that some runs have no -1
			}
			fields[i], want[i] = f, -1
			if f.Len >= 1 && f.Len <= 8 {
				if v, err := strconv.ParseUint(string(f.In(buf)), 10, 63); err == nil {
					want[i] = int64(v)
				}
			}
			wantAll |= want[i]
		}
		for _, level := range []simd.Level{simd.Off, best} {
			got := make([]int64, len(want)+1)
			if all := Digits(got[:len(want)], buf, fields, level); all != wantAll || !slices.Equal(got, append(want, 0)) {
				t.Fatalf("level %v: %v in %q = %v, want %v", level, fields, buf, got, want)
			}
		}
	}
}
