package datetime

import (
	"math"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func TestRememberedDayNeverShows(t *testing.T) {
	edges := []int64{0, firstPlainMoment, endOfPlainMoments, -microsPerDay, 9000 * microsPerDay}
	steps := []int64{-microsPerDay, -1, 0, 1, microsPerSecond, microsPerDay - 1, microsPerDay}
	rapid.Check(t, func(t *rapid.T) {
		var s Speller
		edge, zone := rapid.SampledFrom(edges).Draw(t, "edge"), rapid.SampledFrom([]*time.Location{nil, time.UTC, loadLocation("America/St_Johns")}).Draw(t, "zone")
		moments := rapid.Map(rapid.SampledFrom(steps), func(step int64) int64 { return edge + step })
		for _, ts := range rapid.SliceOfN(rapid.OneOf(moments, moments, rapid.SampledFrom([]int64{math.MinInt64, math.MaxInt64})), 8, 8).Draw(t, "moments") {
			if got, want := s.Append([]byte("x"), ts, zone), AppendTimestamp([]byte("x"), ts, zone); string(got) != string(want) {
				t.Fatalf("got %s, want %s", got, want)
			}
		}
	})
}
