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

// Format returns a piece up to each comma.
func (j *job) Format() ([]byte, bool, error) {
	for range j.delay {
		runtime.Gosched()
	}
	if end := strings.IndexByte(j.text, ',') + 1; end > 0 {
		piece := j.text[:end]
		j.text = j.text[end:]
		return []byte(piece), true, nil
	}
	text, err := j.text, j.err
	*j = job{}
	return []byte(text), false, err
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
			j := job{text: strings.Repeat("piece,", rng.IntN(3)) + strconv.Itoa(i) + ";", delay: rng.IntN(9)}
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
