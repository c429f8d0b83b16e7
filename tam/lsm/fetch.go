package lsm

import (
	"slices"

	"github.com/tamsim/tamsim/slot"
	"github.com/tamsim/tamsim/tam"
)

func (*am) Indexable() bool { return true }

// Fetch makes the table a [tam.Fetcher].
func (t *table) Fetch(tid slot.TID) (*slot.Slot, tam.XID, error) {
	// This comes first, since a row leaves the list only once it is in the store.
	if m := t.numbering.loaderOf(numberOf(tid)); m != nil {
		if m.table != t {
			return nil, m.table.st.XID, nil
		}
		if err := m.ingest(); err != nil {
			return nil, 0, err
		}
	}
	key := appendKey(nil, tid)
	value, found, err := t.store.Get(key)
	if !found {
		return nil, 0, err
	}
	row := slot.New(t.rel.Desc, t.st.Counters)
	if err := decode(tam.Entry{Key: key, Value: value}, row); err != nil {
		return nil, 0, err
	}
	return row, tam.XID(slot.Tuple(value).Xmin()), nil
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
