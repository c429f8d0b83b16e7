package lab

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tamsim/tamsim/internal/tools/lab/report"
	"github.com/tamsim/tamsim/internal/tools/lab/stats"
)

// invented makes an experiment from speed-ups of a and b that nobody measured.
func invented(speedups ...[2]float64) report.Experiment {
	e := report.Experiment{Contenders: []report.Contender{{Name: "old"}, {Name: "a"}, {Name: "b"}}}
	timing := func(speedup float64) stats.Timing {
		if speedup < 0 { // so noisy that it is too close to call
			return stats.Summarize([]float64{4 / -speedup, 0.5 / -speedup, 3 / -speedup, 16 / -speedup, 1.25 / -speedup})
		}
		return stats.Summarize([]float64{1 / speedup, 2 / speedup, 3 / speedup, 4 / speedup, 5 / speedup})
	}
	for i, pair := range speedups {
		c := report.Case{Name: fmt.Sprint(i + 1)}
		for j, speedup := range []float64{1, pair[0], pair[1]} {
			wall := timing(speedup)
			c.Results = append(c.Results, report.Result{Name: e.Contenders[j].Name, Wall: wall, Comparison: stats.Compare(timing(1), wall)})
		}
		e.Cases = append(e.Cases, c)
	}
	return e
}

func TestAnswers(t *testing.T) {
	for _, c := range []struct {
		answer   answer
		speedups [][2]float64
		want     string
	}{
		{yesOrNo, [][2]float64{{2, 2}, {0.5, 8}}, "Yes: b runs at 4.00x the speed of old on average and a at 1.00x; a loses on 2, at 0.50x"},
		{yesOrNo, [][2]float64{{4, 1}, {1, 1}}, "In some cases: a runs at 2.00x the speed of old on average; b runs at 1.00x on average, which is too close to call"},
		{yesOrNo, [][2]float64{{0.5, 0.8}}, "No: b runs at 0.80x the speed of old and a at 0.50x"},
		{yesOrNo, [][2]float64{{1.02, 1}}, "a runs at 1.02x the speed of old and b at 1.00x, which is too close to call"},
		{yesOrNo, [][2]float64{{0.5, -1.53}}, "No gain is certain: b runs at 1.53x the speed of old, which is too close to call; a runs at 0.50x"},
		{yesOrNo, [][2]float64{{1.2, -1.53}}, "Yes: a runs at 1.20x the speed of old; b runs at 1.53x, which is too close to call"},
		{fastest, [][2]float64{{2, 3}}, "The fastest is b, at 1.50x the speed of the next, a"},
		{fastest, [][2]float64{{0.5, 0.8}}, "The fastest is old, at 1.25x the speed of the next, b"},
		{fastest, [][2]float64{{2, 2.02}}, "The fastest are b and a, which are too close to call; b runs at 2.02x the speed of the next, old"},
		{fastest, [][2]float64{{1.02, 1}}, "No winner: a runs at 1.02x the speed of old and b at 1.00x, which is too close to call"},
		{spans([2]string{"b", "a"}), [][2]float64{{2, 3}, {2, 8}}, "b runs at 1.50x to 4.00x the speed of a"},
		{courses, [][2]float64{{2, 2}, {1, 2}, {0.5, 2}}, "Against old, by size: a is faster up to 1 but slower from 3 on; b is faster at every step"},
		{courses, [][2]float64{{1, 1}, {2, 3}}, "Against old, by size: a and b are too close to call up to 1, faster from 2 on"},
	} {
		e := invented(c.speedups...)
		e.Axis = "size"
		if got := c.answer(e); got != c.want {
			t.Errorf("got  %s\nwant %s", got, c.want)
		}
	}
}

func TestAgreementWithTheServer(t *testing.T) {
	ours, servers := invented([2]float64{2, 3}, [2]float64{0.5, 3}), invented([2]float64{2, 1}, [2]float64{2, 1})
	for i, c := range servers.Cases {
		ours.Cases[i].Results[1].Server = &report.Result{Comparison: c.Results[1].Comparison}
	}
	if got, want := fmt.Sprintf("%.2v", agreement(ours)), "[{a 0.5 [2]}]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestATwinHasItsContendersBuffer(t *testing.T) {
	s, err := newSession(Config{Scale: 1, Rounds: 1, Set: []string{"batch_rows=50"}})
	if err != nil {
		t.Fatal(err)
	}
	got := ""
	for _, c := range s.copyDesigns() {
		twin, obstacle, err := s.twin(c, benchCase{})
		if err != nil {
			t.Fatal(err)
		}
		values := map[string]string{}
		for _, a := range twin.buffering {
			values[strings.TrimPrefix(a.Name, "tamsim.")] = a.Value
		}
		if obstacle != "" {
			got += "{no " + c.name + "}"
		} else {
			got += fmt.Sprintf("{%s %s %s %s}", values["insert_method"], values["insert_buffer"], values["batch_rows"], values["batch_bytes"])
		}
	}
	if want := "{single heap 50 0}{no pg19}{multi virtual 50 0}{multi tuplestore 50 0}{multi heap 50 65535}{no tuned}"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
