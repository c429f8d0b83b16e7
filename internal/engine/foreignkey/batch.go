package foreignkey

import (
	"maps"
	"slices"

	"github.com/tamsim/tamsim/slot"
	"github.com/tamsim/tamsim/tam"
)

// Batch is tamsim.key_check = batch. It keeps one row for each distinct key, and
// checks those in the order of the keys, so that neighbours find their parents on
// the leaf of the last descent. It tells only whether all rows hold, and not which
// was the first to fail.
type Batch struct {
	checker *Checker
	rows    tam.Fetcher // the child's
	limit   int         // of bytes

	waiting map[string]slot.TID // by key, in a form that sorts as the index does
	bytes   int
	key     []byte
}

// entryBytes is about what a waiting key takes besides its own bytes.
const entryBytes = 56

// NewBatch returns a batch that checks what it has whenever that fills workMem.
func NewBatch(c *Checker, child tam.Fetcher, workMem int) *Batch {
	return &Batch{checker: c, rows: child, limit: workMem, waiting: map[string]slot.TID{}}
}

// Add takes a stored row's key. It reports false for a row that cannot hold.
func (b *Batch) Add(row *slot.Slot, tid slot.TID) (bool, error) {
	c := b.checker
	if v, err := c.read(row); v != wanting {
		return v == exempt, err
	}
	b.key = b.key[:0]
	for _, column := range c.parent.Order {
		b.key = c.parent.Desc.Column(column).Type.AppendKey(b.key, c.wanted[column])
	}
	if _, waits := b.waiting[string(b.key)]; !waits {
		b.waiting[string(b.key)] = tid
		b.bytes += len(b.key) + entryBytes
	}
	return true, nil
}

// Full reports whether it is time to flush.
func (b *Batch) Full() bool { return b.bytes >= b.limit }

// Flush checks the waiting keys, and reports whether all have their parents.
func (b *Batch) Flush() (holds bool, err error) {
	for _, key := range slices.Sorted(maps.Keys(b.waiting)) {
		row, _, err := b.rows.Fetch(b.waiting[key])
		if row == nil {
			return false, err
		}
		if holds, err := b.checker.Holds(row); !holds || err != nil {
			return false, err
		}
	}
	clear(b.waiting)
	b.bytes = 0
	return true, nil
}
