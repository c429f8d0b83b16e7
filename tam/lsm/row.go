package lsm

import (
	"encoding/binary"
	"fmt"
	"slices"
	"sync"

	"github.com/tamsim/tamsim/slot"
	"github.com/tamsim/tamsim/tam"
)

var be = binary.BigEndian

const (
	keySize = 6
	// There are no blocks, but a ctid has to have one.
	rowsPerBlock = 1 << 15
)

func tidOf(number uint64) slot.TID {
	return slot.TID{Block: uint32(number / rowsPerBlock), Offset: uint16(number%rowsPerBlock) + 1}
}

func numberOf(tid slot.TID) uint64 { return uint64(tid.Block)*rowsPerBlock + uint64(tid.Offset) - 1 }

func appendKey(dst []byte, tid slot.TID) []byte {
	return be.AppendUint16(be.AppendUint32(dst, tid.Block), tid.Offset)
}

func parseKey(key []byte) (slot.TID, error) {
	if len(key) != keySize {
		return slot.TID{}, fmt.Errorf("lsm: a key has %d bytes, not %d", len(key), keySize)
	}
	return slot.TID{Block: be.Uint32(key), Offset: be.Uint16(key[4:])}, nil
}

// decode makes the slot borrow the entry's row.
func decode(e tam.Entry, row *slot.Slot) error {
	tid, err := parseKey(e.Key)
	if err != nil {
		return err
	}
	if len(e.Value) < slot.TupleHeaderSize {
		return fmt.Errorf("lsm: row %v is shorter than a tuple's header", tid)
	}
	row.StoreHeap(e.Value)
	row.SetTID(tid)
	return nil
}

// numbering gives out one table's row numbers to all its statements.
type numbering struct {
	mu      sync.Mutex
	next    uint64 // 0 until the first is given out
	loading []loading
}

// reserve returns the first of count new numbers. Nothing is kept on disk for
// it: after a restart, numbers go on from the last key.
func (n *numbering) reserve(store tam.Store, count int) (uint64, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.next == 0 {
		last, err := store.Last()
		if err != nil {
			return 0, err
		}
		if last != nil {
			tid, err := parseKey(last)
			if err != nil {
				return 0, err
			}
			n.next = numberOf(tid) + 1
		}
	}
	n.next += uint64(count)
	return n.next - uint64(count), nil
}

// loading is a range of rows that are in an sstable which is not yet ingested.
// They have their TIDs, and perhaps index entries, but the store lacks them.
type loading struct {
	first, last uint64
	by          *multiInsert
}

func (n *numbering) noteLoading(l loading) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.loading = append(n.loading, l)
}

func (n *numbering) endLoading(m *multiInsert) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.loading = slices.DeleteFunc(n.loading, func(l loading) bool { return l.by == m })
}

func (n *numbering) loaderOf(number uint64) *multiInsert {
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, l := range n.loading {
		if l.first <= number && number <= l.last {
			return l.by
		}
	}
	return nil
}
