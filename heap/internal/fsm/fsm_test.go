package fsm

import (
	"testing"

	"pgregory.net/rapid"

	"github.com/tamsim/tamsim/tam"
	"github.com/tamsim/tamsim/tam/bufmgr"
	"github.com/tamsim/tamsim/tam/vfs"
)

func TestTreeSearchesInACircle(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var tr tree
		var plain [slots]uint8
		anySlot := rapid.OneOf(rapid.IntRange(0, slots-1), rapid.IntRange(slots-4, slots-1))
		for range 30 {
			slot, category := anySlot.Draw(t, "slot"), rapid.Uint8().Draw(t, "category")
			tr.set(slot, category)
			plain[slot] = category

			from, need, want := anySlot.Draw(t, "from"), rapid.Uint8Min(1).Draw(t, "need"), noSlot
			for i := slots - 1; i >= 0; i-- {
				if plain[(from+i)%slots] >= need {
					want = (from + i) % slots
				}
			}
			if tr.setNext(from); tr.search(need) != want {
				t.Fatalf("got slot %d, want %d", tr.search(need), want)
			}
		}
	})
}

func TestTornTreeIsRebuilt(t *testing.T) {
	var tr tree
	tr.set(4000, 9)
	tr[nodesAt+inner+4000], tr[nodesAt+inner+7] = 0, 9
	if got := tr.search(5); got != 7 {
		t.Errorf("got slot %d, want 7", got)
	}
}

func TestBlocksOfMapPages(t *testing.T) {
	for a, want := range map[address]uint32{root: 0, {1, 0}: 1, {0, 0}: 2, {0, slots - 1}: 4070, {1, 1}: 4071, {0, slots}: 4072} {
		if got := a.block(); got != want {
			t.Errorf("%+v is block %d, want %d", a, got, want)
		}
	}
}

func TestUpperLevelsLearnLate(t *testing.T) {
	must := func(err error) {
		if t.Helper(); err != nil {
			t.Fatal(err)
		}
	}
	pool, err := bufmgr.New(bufmgr.Config{FS: vfs.NewMem()})
	must(err)
	defer func() { must(pool.Close()) }()
	heap, err := pool.OpenOrCreate(1, bufmgr.Main)
	must(err)
	must(heap.Reach(9000))
	m := New(pool.NewClient(new(tam.Counters), "auto", tam.SIMDAuto), 1, heap)
	expect := func(when string, want uint32) {
		got, err := m.RecordAndSearch(0, 0, 100)
		if must(err); got != want {
			t.Errorf("%s: got block %d, want %d", when, got, want)
		}
	}

	must(m.Record(5000, 128))
	expect("recorded in another leaf", NoBlock)
	must(m.Publish(5000, 5001))
	expect("published", 5000)
	must(m.Record(5000, 127))
	expect("filled since", NoBlock)
	for _, block := range []uint32{9500, 20000} {
		must(m.Record(block, 128))
		must(m.Publish(block, block+1))
	}
	expect("beyond the heap's end", NoBlock)
}
