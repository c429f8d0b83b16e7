package trial

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
)

func digestOf(pieces ...string) Digest {
	d, _ := DigestOf(func(w io.Writer) error {
		for _, p := range pieces {
			fmt.Fprint(w, p)
		}
		return nil
	})
	return d
}

func TestDigestIgnoresOnlyOrder(t *testing.T) {
	want := digestOf("a\nbc\nbc\n")
	if got := digestOf("b", "c\na", "\nbc\n"); got != want {
		t.Errorf("reordered and cut: %v, want %v", got, want)
	}
	for _, other := range []string{"a\nxy\nxy\n", "a\na\nbc\n", "ab\nc\nbc\n", "a\nbc\nbc\nd", "a\nbc\nbc"} {
		if digestOf(other).Equal(want) {
			t.Errorf("%q passes for other rows", other)
		}
	}
}

func giving(name string, rows func() string) Runner {
	return Runner{
		Name: name,
		Load: func(context.Context) (Cost, error) { return Cost{}, nil },
		Rows: func(context.Context) (Digest, error) { return digestOf(rows()), nil },
	}
}

func TestSameRowsCheck(t *testing.T) {
	fixed := func(name, rows string) Runner { return giving(name, func() string { return rows }) }
	calls := 0
	random := giving("random", func() string { calls++; return fmt.Sprintln(calls) })
	input := digestOf("2\n")
	for _, c := range []struct {
		runners []Runner
		want    *Digest
		outcome string
	}{
		{[]Runner{fixed("a", "1\n2\n"), fixed("b", "2\n1\n")}, nil, "2 rows, unrepeatable false"},
		{[]Runner{fixed("a", "1\n2\n"), fixed("b", "1\n")}, nil, "b gave 1 rows, but a has 2"},
		{[]Runner{fixed("a", "1\n"), fixed("b", "3\n")}, nil, "b gave 1 rows, but not the same ones as a"},
		{[]Runner{fixed("a", "1\n"), fixed("b", "1\n")}, &input, "a gave 1 rows, but not the same ones as the input"},
		{[]Runner{random, random}, nil, "1 rows, unrepeatable true"},
	} {
		out, err := Trial{Runners: c.runners, Rounds: 1, Want: c.want, Progress: func(string) {}}.Run(t.Context())
		got := fmt.Sprintf("%d rows, unrepeatable %t", out.Rows, out.Unrepeatable)
		if err != nil {
			got = err.Error()
		}
		if got != c.outcome {
			t.Errorf("got %q, want %q", got, c.outcome)
		}
	}
}

func TestRoundsAreInterleavedAndShuffled(t *testing.T) {
	var log strings.Builder
	runner := func(name string) Runner {
		say := func(s string) func(context.Context) error {
			return func(context.Context) error { log.WriteString(s); return nil }
		}
		return Runner{Before: say("("), After: say(")"), Load: func(ctx context.Context) (Cost, error) { return Cost{}, say(name)(ctx) }}
	}
	const rounds = 40
	out, err := Trial{Runners: []Runner{runner("a"), runner("b")}, Rounds: rounds, Progress: func(string) { log.WriteString(" ") }}.Run(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	ab, ba := strings.Count(log.String(), " (a)(b)"), strings.Count(log.String(), " (b)(a)")
	if ab+ba != 1+rounds || ab < 2 || ba < 1 {
		t.Errorf("ran %s", &log)
	}
	if n := len(out.Measurements[1].Wall); n != rounds {
		t.Errorf("%d samples from %d rounds and a warm-up", n, rounds)
	}
}

func TestCancelStopsATrial(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, err := Trial{Runners: []Runner{giving("a", func() string { cancel(); return "" })}, Rounds: 1, Progress: func(string) {}}.Run(ctx)
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
