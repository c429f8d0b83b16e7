// Package valuegen makes random spellings of values, for tests that compare
// tamsim with a real PostgreSQL. It has no opinion on what they mean: the
// server decides that. It only aims at edges, and mixes spellings that are
// surely valid with ones that are nearly so. Their grammar is spellings.txt.
package valuegen

import (
	_ "embed"
	"fmt"
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tamsim/tamsim/slot"
)

// Gen is a seeded source of random choices.
type Gen struct{ *rand.Rand }

// New returns a generator whose output depends only on seed.
func New(seed uint64) Gen { return Gen{rand.New(rand.NewPCG(seed, 0))} }

// Pick returns one of the choices.
func Pick[T any](g Gen, choices ...T) T { return choices[g.IntN(len(choices))] }

// OneIn is true once in n times.
func (g Gen) OneIn(n int) bool { return g.IntN(n) == 0 }

// Of returns one of the alternatives, which bars separate.
func (g Gen) Of(alternatives string) string { return Pick(g, strings.Split(alternatives, "|")...) }

// String returns n characters from the alphabet.
func (g Gen) String(alphabet string, n int) string {
	from, out := []rune(alphabet), make([]rune, n)
	for i := range out {
		out[i] = Pick(g, from...)
	}
	return string(out)
}

// Types returns every type, with and without modifiers.
func Types() []slot.Type {
	var types []slot.Type
	for name := range strings.FieldsSeq(`bool int2 int4 int8 float4 float8 numeric numeric(8,3) numeric(3,-2)
		numeric(2,5) numeric(90,70) text varchar varchar(5) bpchar char(4) bytea date timestamp timestamp(0)
		timestamptz timestamptz(2) uuid json`) {
		var t slot.Type
		if err := t.UnmarshalText([]byte(name)); err != nil {
			panic(err)
		}
		types = append(types, t)
	}
	return types
}

// Plain returns an ordinary spelling that is valid for t's base type.
func (g Gen) Plain(t slot.Type) string { return g.spell("plain-"+families[t.Base()], t) }

// Odd returns a spelling from the edge of what t accepts, or from just past it.
func (g Gen) Odd(t slot.Type) string {
	s := []rune(g.spell(g.Of("plain-|odd-|odd-|odd-")+families[t.Base()], t))
	for g.OneIn(3) { // insert, replace or delete a character, or cut s short
		at := g.IntN(len(s) + 1)
		end := Pick(g, at, at, min(at+1, len(s)), min(at+1, len(s)), len(s))
		s = slices.Replace(s, at, end, []rune(Pick(g, "", g.spell("mutation", t)))...)
	}
	return string(s)
}

// families name the rules of each type in spellings.txt.
var families = map[slot.Type]string{
	slot.Bool: "bool", slot.Int2: "integer", slot.Int4: "integer", slot.Int8: "integer",
	slot.Float4: "float", slot.Float8: "float", slot.Numeric: "numeric",
	slot.Text: "text", slot.Varchar: "text", slot.Char: "text", slot.Bytea: "bytea", slot.UUID: "uuid", slot.JSON: "json",
	slot.Date: "date", slot.Timestamp: "timestamp", slot.TimestampTZ: "timestamp",
}

//go:embed spellings.txt
var spellings string

// rules holds the alternatives of each rule.
var rules = func() map[string][]string {
	byName := map[string][]string{}
	unescape := strings.NewReplacer("␣", " ", "␉", "\t", "␊", "\n", "␍", "\r", "␋", "\v", "¦", "|")
	for _, rule := range regexp.MustCompile(`(?m)^([\w-]+) = (.*)$`).FindAllStringSubmatch(spellings, -1) {
		for alternative := range strings.SplitSeq(rule[2], "|") {
			byName[rule[1]] = append(byName[rule[1]], unescape.Replace(alternative))
		}
	}
	return byName
}()

// spell returns an alternative of a rule, with its references expanded.
func (g Gen) spell(rule string, t slot.Type) string {
	var out strings.Builder
	for rest := Pick(g, rules[rule]...); rest != ""; {
		literal, after, refers := strings.Cut(rest, "<")
		out.WriteString(literal)
		var reference string
		reference, rest, _ = strings.Cut(after, ">")
		if refers {
			out.WriteString(g.expand(reference, t))
		}
	}
	return out.String()
}

func (g Gen) expand(reference string, t slot.Type) string {
	name, times := reference, 1
	if at := strings.IndexAny(reference, "*#"); at >= 0 {
		name, times = reference[:at], number(reference[at+1:])
		if reference[at] == '*' {
			times = g.IntN(times + 1)
		}
	}
	bits := 8 * t.Len()
	switch {
	case name == "digits":
		return g.String(g.Of("0123456789|0123456789|09|0005|9994"), times)
	case name == "in-range":
		return strconv.FormatInt(int64(g.Uint64())>>(64-bits+g.IntN(bits)), 10)
	case name == "edge":
		return g.edge(bits)
	case name == "any-float":
		return g.anyFloat(bits)
	case rules[name] == nil:
		low, high, _ := strings.Cut(name, "-")
		return fmt.Sprintf("%0*d", len(low), number(low)+g.IntN(number(high)-number(low)+1))
	}
	var out strings.Builder
	for range times {
		out.WriteString(g.spell(name, t))
	}
	return out.String()
}

func number(text string) int {
	n, err := strconv.Atoi(text)
	if err != nil {
		panic("spellings.txt has no rule " + text)
	}
	return n
}

// edge spells, in any base, a number near the limit of an integer of so many bits, or any other.
func (g Gen) edge(bits int) string {
	if bits < 0 { // numeric
		bits = 64
	}
	n := Pick(g, uint64(1)<<(bits-1)-2+g.Uint64N(5), g.Uint64()>>g.IntN(64))
	s := fmt.Sprintf(g.Of("%d|%d|%d|%025d|%#x|%#X|%O|%#b"), n) + g.Of("||||0|00")
	if at := g.IntN(len(s)); g.OneIn(3) {
		s = s[:at] + "_" + s[at:]
	}
	return s
}

func (g Gen) anyFloat(bits int) string {
	random := math.Float64frombits(g.Uint64() >> 1)
	if bits == 32 {
		random = float64(math.Float32frombits(g.Uint32() >> 1))
	}
	return strconv.FormatFloat(random, Pick[byte](g, 'e', 'g', 'f', 'x'), Pick(g, -1, g.IntN(25)), bits)
}
