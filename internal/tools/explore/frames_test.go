package explore

import (
	"reflect"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

const rowArrives kind = "row"

// drawMoments returns a run in which a few patterns repeat.
func drawMoments(t *rapid.T) (moments []*moment) {
	var at place
	for range rapid.IntRange(0, 4).Draw(t, "patterns") {
		kinds := rapid.SliceOfN(rapid.SampledFrom([]kind{rowArrives, bufferFlushes, pageChanges, statementEnds}), 1, 4).Draw(t, "kinds")
		for _, k := range slices.Repeat(kinds, rapid.IntRange(1, 12).Draw(t, "repeats")) {
			if k == rowArrives {
				at.row++
			}
			moments = append(moments, &moment{kind: k, scene: scene{place: at}})
			if k == statementEnds {
				at = place{statement: at.statement + 1}
			}
		}
	}
	return moments
}

func TestAlignedRunsKeepInStep(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		moments := [2][]*moment{drawMoments(t), drawMoments(t)}
		pairings := align(moments[0], moments[1])
		var next [2]int
		for _, p := range pairings {
			for side, at := range p.moments {
				others := moments[1-side][next[1-side]:]
				switch {
				case at < 0:
					continue
				case at != next[side]:
					t.Fatalf("moment %d comes in place of %d", at, next[side])
				case len(others) > 0 && moments[side][at].compare(others[0].place) > 0:
					t.Fatalf("a design is at %v before the other has done %v", moments[side][at].place, others[0].place)
				}
				next[side]++
			}
		}
		if next != [2]int{len(moments[0]), len(moments[1])} {
			t.Fatalf("only %v moments are shown", next)
		}

		last, count := [2]int{-1, -1}, 0
		for _, p := range fold(pairings, moments) {
			last, count = [2]int{max(last[0], p.moments[0]), max(last[1], p.moments[1])}, count+max(p.folded, 1)
		}
		if count != len(pairings) || last != [2]int{next[0] - 1, next[1] - 1} {
			t.Fatalf("folded, %d pairings stand for %d and end at %v", len(pairings), count, last)
		}
	})
}

func TestRepeatsFold(t *testing.T) {
	var moments []*moment
	for _, k := range append(slices.Repeat([]kind{rowArrives, pageChanges}, 10), statementEnds) {
		moments = append(moments, &moment{kind: k})
	}
	kept := fold(align(moments, nil), [2][]*moment{moments})
	want := pairing{moments: [2]int{19, -1}, folded: 14, times: 7, inner: align(moments, nil)[6:20]}
	if len(kept) != 8 || !reflect.DeepEqual(kept[6], want) {
		t.Errorf("got %v, want three repeats, then %v, then the end", kept, want)
	}
}
