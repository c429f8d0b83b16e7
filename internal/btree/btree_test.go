package btree

import (
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/tamsim/tamsim/heap/page"
	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/slot"
	"github.com/tamsim/tamsim/wal"
)

func rowsFor(s shape) int {
	if s.name == longKeys.name {
		return 1500
	}
	return 5000
}

func TestInsertsMakeSoundTreesThatRedoRepeats(t *testing.T) {
	seen := map[int]int{}
	for name, insert := range ways {
		for _, s := range shapes {
			t.Run(name+"/"+s.name, func(t *testing.T) {
				w := newWorld(t, s, 64).build(0)
				w.load(insert, rowsFor(s))
				w.mustBeSound()
				w.mustReplay()
				for kind := range mainFields {
					seen[kind] += w.count(Kind(kind))
				}
			})
		}
	}
	for kind, fields := range mainFields {
		if fields != nil && seen[kind] == 0 && Kind(kind) != Delete && !t.Failed() {
			t.Errorf("no load wrote a %v record", kind)
		}
	}
}

func TestBuildIsTheSameWhetherOrNotItSpills(t *testing.T) {
	for _, s := range shapes {
		t.Run(s.name, func(t *testing.T) {
			roomy, cramped := newWorld(t, s, 64), newWorld(t, s, 16)
			for range rowsFor(s) {
				roomy.storeNext()
			}
			cramped.rows = roomy.rows
			roomy.build(64 << 20)
			cramped.build(32 << 10)
			if roomy.st.Counters.BytesSpilled != 0 || cramped.st.Counters.BytesSpilled == 0 {
				t.Errorf("spilled %d and %d bytes", roomy.st.Counters.BytesSpilled, cramped.st.Counters.BytesSpilled)
			}
			for block := range roomy.tree.fork.Blocks() + 1 {
				if roomy.page(block) != cramped.page(block) {
					t.Fatalf("block %d differs", block)
				}
			}
			roomy.load(byRow, 500)
			roomy.mustBeSound()
			roomy.mustReplay()
		})
	}
}

// The order of entries is held to that of their types, which knows nothing of
// abbreviations.
func TestEntriesAreInTheOrderOfTheirTypes(t *testing.T) {
	for _, s := range shapes {
		w := newWorld(t, s, 256).build(0)
		w.load(byLeaf, 1000)
		want := slices.SortedFunc(maps.Keys(w.rows), func(a, b slot.TID) int {
			for i, typ := range s.types {
				switch x, y := w.rows[a].values[i], w.rows[b].values[i]; {
				case x.IsNull() && y.IsNull():
				case x.IsNull():
					return 1
				case y.IsNull():
					return -1
				case typ.Compare(x, y) != 0:
					return typ.Compare(x, y)
				}
			}
			return int(addressOf(a)) - int(addressOf(b))
		})
		first, _, _ := w.Fetch(want[0])
		got, err := w.tree.Find(nil, first, len(want)+1)
		if w.must(err); !slices.Equal(got, want) {
			t.Errorf("%s: the leaves have %d entries, and not in the order of the %d rows", s.name, len(got), len(want))
		}
	}
}

func TestARefusedRecordLeavesASoundTree(t *testing.T) {
	for name, insert := range ways {
		for _, s := range []shape{longKeys, sevenValues} {
			t.Run(name+"/"+s.name, func(t *testing.T) {
				w := newWorld(t, s, 16).build(0)
				cutShort := 0
				w.refuse = func(rec *wal.Record) bool {
					last := KindOf(w.records[len(w.records)-1])
					if (last == SplitLeft || last == SplitRight) && w.rng.IntN(3) > 0 {
						cutShort++
						return true
					}
					return KindOf(rec) != InsertLeaf && w.rng.IntN(10) == 0 || w.rng.IntN(500) == 0
				}
				for round := 0; round < 10 || cutShort < 5; round++ {
					w.load(insert, 400)
					w.mustBeSound()
				}
				w.mustReplay()
			})
		}
	}
}

func TestAFailedReadOrWriteLeavesASoundTree(t *testing.T) {
	for name, insert := range ways {
		w := newWorld(t, longKeys, 16).build(0)
		for every := range int64(40) {
			w.failEvery.Store(3 + every)
			w.load(insert, 100)
			w.failEvery.Store(0)
			w.load(insert, 30)
		}
		w.mustBeSound()
		w.mustReplay()
		if len(w.aborted) < 20 {
			t.Errorf("%s: only %d loads failed", name, len(w.aborted))
		}
	}
}

func TestACrashInMidSplitLeavesASoundTree(t *testing.T) {
	fourToAPage := shape{types: longKeys.types, row: func(rng *rand.Rand, _ int) []slot.Datum {
		return []slot.Datum{slot.BytesDatum(noise(rng, 1000+rng.IntN(1600)))}
	}}
	w := newWorld(t, fourToAPage, 256).build(0)
	var rows []*slot.Slot
	var ends []int // of each row's records
	for range 80 {
		rows = append(rows, w.storeNext())
		w.must(w.tree.Insert(rows[len(rows)-1]))
		ends = append(ends, len(w.records))
	}
	levels := map[uint32]bool{}
	for i, rec := range w.records {
		if kind := KindOf(rec); rec.Rmgr != Rmgr || kind != SplitLeft && kind != SplitRight {
			continue
		}
		levels[le.Uint32(rec.Main)] = true
		r := w.replay(w.records[:i+1])
		done, _ := slices.BinarySearch(ends, i+1)
		r.rows = map[slot.TID]storedRow{}
		for _, row := range rows[:done+1] {
			r.rows[row.TID()] = w.rows[row.TID()]
			if found, err := r.tree.Find(nil, row, 1); err != nil || len(found) != 1 || found[0] != row.TID() {
				t.Fatalf("after record %d, row %v is found at %v: %v", i, row.TID(), found, err)
			}
		}
		r.mustBeSound()
		r.load(byRow, 30)
		r.mustBeSound()
	}
	if len(levels) < 3 {
		t.Errorf("splits were cut short on levels %v only", levels)
	}
}

func TestDeadEntriesAreClearedAsTheyAreMet(t *testing.T) {
	for name, insert := range ways {
		w := newWorld(t, ascending, 16).build(0)
		for range 200 {
			w.st.XID++
			var rows []*slot.Slot
			for key := range 10 {
				rows = append(rows, w.store([]slot.Datum{number(key)}))
			}
			w.must(insert(w, rows))
			w.aborted[w.st.XID] = true
		}
		if leaf := w.page(1); leaf.Items() != 10 || w.count(Delete) == 0 {
			t.Errorf("%s: the leaf has %d items", name, leaf.Items())
		}
		w.mustBeSound()
		w.mustReplay()
	}
}

func TestAnEntryThatOutlivedItsRowTakesNoKey(t *testing.T) {
	for name, insert := range ways {
		w := newWorld(t, ascending, 16).build(0)
		w.load(insert, 5)
		clear(w.rows) // a crash takes the rows, and their TIDs are used again
		w.made = 0
		for _, key := range []int{-100, -98, -99, -97} {
			w.must(insert(w, []*slot.Slot{w.store([]slot.Datum{number(key)})}))
		}
		if findings := w.findings(false); findings != nil {
			t.Errorf("%s: %q", name, findings)
		}
		if err := w.tree.Insert(w.store([]slot.Datum{number(-99)})); err == nil || pgerr.From(err).Detail != "Key (a)=(-99) already exists." {
			t.Errorf("%s: a duplicate gives %v", name, err)
		}
	}
}

func TestSizeLimit(t *testing.T) {
	w := newWorld(t, longKeys, 16).build(0)
	for length, want := range map[int]string{
		2692: "",
		2693: `index row size 2712 exceeds btree version 4 maximum 2704 for index "i"`,
		8200: "index row requires 8216 bytes, maximum size is 8191",
	} {
		for range 20 {
			err := w.tree.Insert(w.store([]slot.Datum{slot.BytesDatum(noise(w.rng, length))}))
			if (err == nil) != (want == "") || err != nil && pgerr.From(err).Message != want {
				t.Fatalf("a key of %d bytes gives %v, want %q", length, err, want)
			}
		}
	}
}

func TestCheckNamesDamage(t *testing.T) {
	const leaf, root = 2, 3
	for want, damage := range map[string]func(w *world){
		"block 2: item 6 is out of order": func(w *world) { w.edit(leaf, func(n Node) { n.At(5)[headerSize] += 2 }) },
		"block 2: its left link is 4":     func(w *world) { w.edit(leaf, func(n Node) { n.setLeft(4) }) },
		"block 2: its right link is 1":    func(w *world) { w.edit(leaf, func(n Node) { n.Page[rightAt] = 1 }) },
		"block 2: it is its own right":    func(w *world) { w.edit(leaf, func(n Node) { n.Page[rightAt] = leaf }) },
		"block 2: its high key is not":    func(w *world) { w.edit(leaf, func(n Node) { n.At(highKey)[headerSize]++ }) },
		"block 2: item 3: its size is":    func(w *world) { w.edit(leaf, func(n Node) { n.At(3)[infoAt] += 8 }) },
		"block 2: it is not a B-tree":     func(w *world) { w.edit(leaf, func(n Node) { clear(n.Page[:]) }) },
		"block 3: its root flag":          func(w *world) { w.edit(root, func(n Node) { n.Page[flagsAt] = 0 }) },
		"block 99: it is beyond the end":  func(w *world) { w.edit(root, func(n Node) { n.At(2).setChild(99) }) },
		"block 0: it is not the metapage": func(w *world) { w.edit(metaBlock, func(n Node) { n.Page[magicAt]++ }) },
		"no entry for key (a)=(5000)":     func(w *world) { w.store([]slot.Datum{number(5000)}) },
		"entry for (0,2), where no row":   func(w *world) { delete(w.rows, slot.TID{Offset: 2}) },
	} {
		w := newWorld(t, ascending, 16).build(0)
		w.load(byRow, 1200)
		damage(w)
		if got := w.findings(true); len(got) == 0 || !strings.Contains(got[0], want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

// FuzzDamage changes a byte of a page. Nothing may then panic or loop.
func FuzzDamage(f *testing.F) {
	for i, at := range []uint16{12, 14, 24, 26, 28, 34, 8160, 8167, 8168, 8170, rightAt, levelAt, flagsAt} {
		f.Add(uint8(i), uint8(1), at, uint8(0x21))
		f.Add(uint8(i+1), uint8(3), at, uint8(0x04))
	}
	f.Add(uint8(1), uint8(109), uint16(rightAt), uint8(6)) // a leaf that will split links to itself
	f.Fuzz(func(t *testing.T, shape, block uint8, at uint16, flip uint8) {
		w := newWorld(t, shapes[int(shape)%len(shapes)], 256).build(0)
		w.load(byLeaf, 600)
		w.edit(uint32(block)%w.tree.fork.Blocks(), func(n Node) { n.Page[at%page.Size] ^= flip })
		w.findings(true)
		for range 300 {
			if err := w.tree.Insert(w.storeNext()); err != nil {
				if code := pgerr.From(err).Code; code != pgerr.IndexCorrupted && code != pgerr.UniqueViolation {
					t.Error(err)
				}
				return
			}
		}
	})
}

// BenchmarkInsert times the index alone, without a table or a log.
func BenchmarkInsert(b *testing.B) {
	for _, s := range shapes {
		for _, name := range []string{"row", "leaf"} {
			b.Run(s.name+"/"+name, func(b *testing.B) {
				w := newWorld(b, s, 1<<15)
				w.def.Unlogged = true
				w.build(0)
				rows := make([]*slot.Slot, min(b.N, 1<<16))
				for done := 0; done < b.N; done += len(rows) {
					b.StopTimer()
					for i := range rows {
						if rows[i] == nil {
							rows[i] = slot.New(w.def.Desc, nil)
						}
						rows[i].StoreVirtual(w.row(w.rng, done+i))
						rows[i].SetTID(slot.TID{Block: uint32(done+i) / 100, Offset: uint16((done+i)%100 + 1)})
					}
					b.StartTimer()
					w.must(ways[name](w, rows))
				}
			})
		}
	}
}
