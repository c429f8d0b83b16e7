package fill_test

import (
	"bytes"
	"math/rand/v2"
	"testing"

	"github.com/tamsim/tamsim/heap/internal/fill"
	"github.com/tamsim/tamsim/heap/internal/heapwal"
	"github.com/tamsim/tamsim/heap/page"
	"github.com/tamsim/tamsim/internal/base/simd"
	"github.com/tamsim/tamsim/internal/testing/guardpage"
	"github.com/tamsim/tamsim/slot"
)

const xid, cid, infomask = 0x01020304, 0x05060708, slot.XmaxInvalid | slot.XminFrozen

// addPlainly states what the kernel does to a page, a tuple at a time.
func addPlainly(p *page.Page, tuples []slot.Tuple, block uint32, reserve int) (count int) {
	for _, tuple := range tuples {
		left := p.Upper() - p.Lower() - page.ItemSize - page.Align(len(tuple))
		if len(tuple) < len(fill.Stamp{}) || left < min(count, 1)*reserve {
			break
		}
		stored := slot.Tuple(p.Add(len(tuple)))
		copy(stored, tuple)
		stored.Stamp(xid, cid, slot.TID{Block: block, Offset: uint16(p.Items())}, infomask)
		count++
	}
	return count
}

func TestPageAndRecordAreThoseOfThePlainPath(t *testing.T) {
	if simd.Auto.Resolve() == simd.Off {
		t.Skip("this build or CPU has no kernel")
	}
	source := rand.NewChaCha8([32]byte{})
	rng := rand.New(source)
	pages, records, sources := guardpage.New(t, page.Size), guardpage.New(t, page.Size), guardpage.New(t, page.Size)
	for round := range 2000 {
		var want page.Page
		want.Init()
		got := (*page.Page)(pages.AtEnd(want[:]))
		block, reserve := rng.Uint32(), []int{0, 0, 819, 7372}[rng.IntN(4)]
		longest := []int{1, 9, 40, 200, page.MaxTupleSize - 23}[rng.IntN(5)]
		for range 3 {
			tuples := make([]slot.Tuple, 1+rng.IntN(1+2*page.Size/(24+longest)))
			for i := range tuples {
				tuples[i] = make([]byte, 24+rng.IntN(longest))
				_, _ = source.Read(tuples[i])
			}
			if round%50 == 0 {
				tuples[len(tuples)/2] = make([]byte, rng.IntN(24))
			}
			tuples[0] = []func([]byte) []byte{sources.AtStart, sources.AtEnd}[round%2](tuples[0])

			first := want.Items() + 1
			var stamp fill.Stamp
			slot.Tuple(stamp[:]).Stamp(xid, cid, slot.TID{Block: block, Offset: uint16(first)}, infomask)
			record := (*[page.Size]byte)(records.AtStart(bytes.Repeat([]byte{0xFF}, page.Size)))
			count, length := fill.Page(got, record, tuples, &stamp, reserve)

			var data []byte
			added := addPlainly(&want, tuples, block, reserve)
			if added > 0 {
				data = heapwal.PutTuples(nil, &want, first)
			}
			if count != added || *got != want || !bytes.Equal(record[:length], data) {
				t.Fatalf("round %d: added %d tuples, want %d; same page: %t; record\n%x, want\n%x", round, count, added, *got == want, record[:length], data)
			}
		}
	}
}
