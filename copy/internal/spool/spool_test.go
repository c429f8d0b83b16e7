package spool

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
)

// recorder keeps each write, and fails from the write numbered failAt.
type recorder struct {
	writes []string
	failAt int
}

var errFull = errors.New("full")

func (r *recorder) Write(p []byte) (int, error) {
	r.writes = append(r.writes, string(p))
	if r.failAt > 0 && len(r.writes) >= r.failAt {
		return 0, errFull
	}
	return len(p), nil
}

func TestRowsArriveWholeAndInOrder(t *testing.T) {
	for size, want := range map[int][]string{
		0:  {"head", "0;", "1;", "2;", "3;", "4;"},
		3:  {"head", "0;1;", "2;3;", "4;"},
		99: {"head", "0;1;2;3;4;"},
	} {
		var dst recorder
		s := New(&dst, size)
		s.HoldAlone([]byte("head"))
		for i := range 5 {
			_ = append(s.Buffer(), "dropped"...)
			if err := s.Commit(fmt.Appendf(s.Buffer(), "%d;", i)); err != nil {
				t.Fatal(err)
			}
		}
		if err := s.Flush(); err != nil || !slices.Equal(dst.writes, want) {
			t.Errorf("size %d: wrote %q, %v; want %q", size, dst.writes, err, want)
		}
	}
}

func TestNothingIsWrittenAfterAFailure(t *testing.T) {
	dst := recorder{failAt: 2}
	s := New(&dst, 4)
	var err error
	for i := 0; i < 3 && err == nil; i++ {
		err = s.Commit(append(s.Buffer(), strings.Repeat("x", 4)...))
	}
	if !errors.Is(err, errFull) || !errors.Is(s.Flush(), errFull) || len(dst.writes) != 2 {
		t.Errorf("got %v after %d writes, want the failure of the second", err, len(dst.writes))
	}
}
