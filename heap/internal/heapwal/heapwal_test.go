package heapwal

import (
	"bytes"
	"slices"
	"testing"

	"github.com/tamsim/tamsim/heap/page"
	"github.com/tamsim/tamsim/wal"
)

// blockData returns the logged form of tuples of these lengths, and their bodies.
func blockData(lengths ...int) (data []byte, bodies [][]byte) {
	var p page.Page
	p.Init()
	for _, length := range lengths {
		tuple := p.Add(length)
		copy(tuple, bytes.Repeat([]byte{byte(length)}, length))
		bodies = append(bodies, tuple[BodyAt:])
	}
	return PutTuples(nil, &p, 1), bodies
}

func TestPutTuplesAtEveryShortLength(t *testing.T) {
	for length := 24; length < 60; length++ {
		got, bodies := blockData(length, length, length)
		var want []byte
		for _, body := range bodies {
			want = append(want, make([]byte, len(want)%2)...)
			want = append(le.AppendUint16(want, uint16(length-23)), body...)
		}
		if !bytes.Equal(got, want) {
			t.Errorf("length %d: got % x, want % x", length, got, want)
		}
	}
}

func TestMultiInsertRoundTrip(t *testing.T) {
	data, bodies := blockData(24, 25, 31)
	for first, info := range map[int]uint8{1: MultiInsert.Info | InitPage, 9: MultiInsert.Info} {
		rec := wal.Record{Rmgr: Heap2, Info: info, Main: AppendMultiInsert(nil, first, 3, LastInMulti), Blocks: []wal.BlockRef{{Data: data}}}
		var c Change
		if err := c.Decode(&rec); err != nil {
			t.Fatal(err)
		}
		if !slices.Equal(c.Items, []int{first, first + 1, first + 2}) || !slices.EqualFunc(c.Bodies, bodies, bytes.Equal) ||
			c.String() != "ntuples: 3, flags: 0x02" {
			t.Errorf("%s: got %+v", Records{}.Kind(&rec), c)
		}
		if rec.Blocks[0].Data = data[:len(data)-1]; c.Decode(&rec) == nil {
			t.Errorf("%s: data that is cut short was accepted", Records{}.Kind(&rec))
		}
	}
}

func FuzzDecode(f *testing.F) {
	data, bodies := blockData(32)
	f.Add(uint8(Heap), Insert.Info, AppendInsert(nil, 3, 0), bodies[0])
	f.Add(uint8(Heap2), MultiInsert.Info, AppendMultiInsert(nil, 2, 1, 0), data)
	f.Add(uint8(Heap2), Visible.Info, AppendVisible(nil, 3), []byte(nil))
	f.Fuzz(func(t *testing.T, rmgr, info uint8, main, data []byte) {
		rec := wal.Record{Rmgr: wal.RmgrID(rmgr), Info: info, Main: main, Blocks: []wal.BlockRef{{Data: data}, {}}}
		var c Change
		if c.Decode(&rec) == nil && len(c.Bodies) > 0 && len(c.Bodies) != len(c.Items) {
			t.Errorf("%v has %d bodies", &c, len(c.Bodies))
		}
	})
}
