package heapwal

import (
	"bytes"
	"slices"
	"testing"

	"github.com/tamsim/tamsim/wal"
)

func TestMultiInsertRoundTrip(t *testing.T) {
	var data []byte
	var bodies [][]byte
	for _, length := range []int{24, 25, 31} {
		tuple := bytes.Repeat([]byte{byte(length)}, length)
		data, bodies = AppendTuple(data, tuple), append(bodies, tuple[BodyAt:])
	}
	for first, info := range map[int]uint8{1: MultiInsert | InitPage, 9: MultiInsert} {
		rec := wal.Record{Rmgr: Heap2, Info: info, Main: AppendMultiInsert(nil, first, 3, LastInMulti), Blocks: []wal.BlockRef{{Data: data}}}
		var c Change
		if err := c.Decode(&rec); err != nil {
			t.Fatal(err)
		}
		if !slices.Equal(c.Items, []int{first, first + 1, first + 2}) || !slices.EqualFunc(c.Bodies, bodies, bytes.Equal) ||
			c.String() != "ntuples: 3, flags: 0x02" {
			t.Errorf("%s: got %+v", Name(&rec), c)
		}
		if rec.Blocks[0].Data = data[:len(data)-1]; c.Decode(&rec) == nil {
			t.Errorf("%s: data that is cut short was accepted", Name(&rec))
		}
	}
}

func FuzzDecode(f *testing.F) {
	tuple := make([]byte, 32)
	f.Add(uint8(Heap), uint8(Insert), AppendInsert(nil, 3, 0), tuple[BodyAt:])
	f.Add(uint8(Heap2), uint8(MultiInsert), AppendMultiInsert(nil, 2, 1, 0), AppendTuple(nil, tuple))
	f.Add(uint8(Heap2), uint8(Visible), AppendVisible(nil, 3), []byte(nil))
	f.Fuzz(func(t *testing.T, rmgr, info uint8, main, data []byte) {
		rec := wal.Record{Rmgr: wal.RmgrID(rmgr), Info: info, Main: main, Blocks: []wal.BlockRef{{Data: data}, {}}}
		var c Change
		if c.Decode(&rec) == nil && len(c.Bodies) > 0 && len(c.Bodies) != len(c.Items) {
			t.Errorf("%v has %d bodies", &c, len(c.Bodies))
		}
	})
}
