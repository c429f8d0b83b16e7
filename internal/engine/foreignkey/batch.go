package foreignkey

import (
	"maps"
	"math/bits"
	"slices"

	"github.com/tamsim/tamsim/slot"
	"github.com/tamsim/tamsim/tam"
)

// Batch is tamsim.key_check = batch. It keeps each distinct key once, and checks
// them in their order, so that neighbours find their parents on the leaf of the last
// descent. The row that it fails on need not be the first without a parent.
type Batch struct {
	checker *Checker
	child   tam.Fetcher
	limit   int // of bytes

	// The usual key, one integer, waits as a bit in a word that 64 neighbours share.
	// Any other waits as a row that has it, under a form that sorts as the index does.
	isInteger bool
	integers  map[int64]uint64
	rows      map[string]slot.TID
	bytes     int
	key       []byte
}

// entryBytes is about what a waiting key takes besides its own bytes.
const entryBytes = 40

// NewBatch returns a batch that is full when its keys take workMem.
func NewBatch(c *Checker, child tam.Fetcher, workMem int) *Batch {
	order := c.parent.Order
	isInteger := len(order) == 1 && slices.Contains(integers, c.parent.Desc.Column(order[0]).Type)
	return &Batch{checker: c, child: child, limit: workMem, isInteger: isInteger, integers: map[int64]uint64{}, rows: map[string]slot.TID{}}
}

// Add takes a stored row's key.
func (b *Batch) Add(row *slot.Slot, tid slot.TID) error {
	c := b.checker
	if needed, err := c.read(row); !needed {
		return err
	}
	if b.isInteger {
		n := c.wanted[c.parent.Order[0]].Int()
		b.integers[n&^63] |= 1 << (n & 63)
		return nil
	}
	b.key = b.key[:0]
	for _, column := range c.parent.Order {
		b.key = c.parent.Desc.Column(column).Type.AppendKey(b.key, c.wanted[column])
	}
	if _, waits := b.rows[string(b.key)]; !waits {
		b.rows[string(b.key)] = tid
		b.bytes += len(b.key)
	}
	return nil
}

// Full reports whether it is time to flush.
func (b *Batch) Full() bool { return b.bytes+entryBytes*(len(b.integers)+len(b.rows)) >= b.limit }

// Flush checks the waiting keys.
func (b *Batch) Flush() error {
	c := b.checker
	for _, first := range slices.Sorted(maps.Keys(b.integers)) {
		for word := b.integers[first]; word != 0; word &= word - 1 {
			c.wanted[c.parent.Order[0]] = slot.IntDatum(first + int64(bits.TrailingZeros64(word)))
			if err := c.findParent(); err != nil {
				return err
			}
		}
	}
	for _, key := range slices.Sorted(maps.Keys(b.rows)) {
		row, _, err := b.child.Fetch(b.rows[key]) // as it was before Add
		if err == nil {
			err = c.Check(row)
		}
		if err != nil {
			return err
		}
	}
	clear(b.integers)
	clear(b.rows)
	b.bytes = 0
	return nil
}
