package relay

import (
	"errors"
	"math/rand/v2"
	"runtime"
	"strconv"
	"strings"
	"testing"
)

var errBad, errFull = errors.New("bad row"), errors.New("full")

// job takes an uneven time, so that jobs finish out of order.
type job struct {
	text  string
	delay int
	err   error
}

func (j *job) Format() ([]byte, error) {
	for range j.delay {
		runtime.Gosched()
	}
	text, err := j.text, j.err
	*j = job{}
	return []byte(text), err
}

// disk fails to write the text "full".
type disk struct{ strings.Builder }

func (d *disk) Write(p []byte) (int, error) {
	if string(p) == "full" {
		return 0, errFull
	}
	return d.Builder.Write(p)
}

func TestOutputIsInOrderUpToTheFirstFailure(t *testing.T) {
	rng := rand.New(rand.NewPCG(4, 4))
	for range 300 {
		var got disk
		var want string
		var wantErr error
		r := New(&got, []*job{{}, {}, {}}[:1+rng.IntN(3)])
		for i := range 20 {
			j := job{text: strconv.Itoa(i) + ";", delay: rng.IntN(9)}
			switch rng.IntN(30) {
			case 0:
				j.err = errBad
			case 1:
				j.text = "full"
			}
			if wantErr == nil && j.text == "full" {
				wantErr = errFull
			} else if wantErr == nil {
				want, wantErr = want+j.text, j.err
			}
			*r.Job() = j
			if err := []func() error{r.Start, r.Start, r.Flush}[rng.IntN(3)](); err != nil && !errors.Is(err, wantErr) {
				t.Fatalf("got %v, want %v", err, wantErr)
			}
		}
		if err := r.Flush(); !errors.Is(err, wantErr) || got.String() != want {
			t.Fatalf("got %q and %v, want %q and %v", &got, err, want, wantErr)
		}
	}
}
