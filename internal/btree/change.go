package btree

import (
	"github.com/tamsim/tamsim/heap/page"
	"github.com/tamsim/tamsim/tam/bufmgr"
)

// Every change to an index follows the recipe of package bufmgr: its pages are all
// pinned, then each is given to [Tree.edit] and changed, and [Tree.log] ends it.

// edit locks and registers a pinned page. It also returns a copy of the page, from
// which a rewrite can read.
func (t *Tree) edit(id uint8, b *bufmgr.Buffer, flags bufmgr.Flags) (n, old Node) {
	t.pool.Lock(b)
	t.pool.Register(id, b, flags)
	return Node{b.Page}, Node{(*page.Page)(t.pool.Save(b.Page[:]))}
}

// editForInsert is edit for the common case, in which only the line pointers from
// an item on will move.
func (t *Tree) editForInsert(b *bufmgr.Buffer, item int) Node {
	t.pool.Lock(b)
	t.pool.Register(0, b, 0)
	t.pool.Save(b.Page[pointerAt(item):b.Page.Lower()])
	return Node{b.Page}
}

// log logs the edited pages, or takes their change back, and unlocks them. Data is for
// the first page, and the values are those of the kind's mainFields.
func (t *Tree) log(kind Kind, data []byte, values ...int) error {
	defer t.pool.Unlock()
	defer t.countWAL(t.st.Counters.WALRecords, t.st.Counters.WALBytes)
	t.pool.SetData(0, data)
	t.main = t.main[:0]
	for i, value := range values {
		t.main = le.AppendUint32(t.main, uint32(value))[:len(t.main)+mainFields[kind][i].Size]
	}
	return t.pool.Log(t.st.XID, Rmgr, uint8(kind), t.main)
}

// countWAL takes what the statement has logged beyond so much for the tree's share.
func (t *Tree) countWAL(records, bytes int64) {
	t.counts.records += t.st.Counters.WALRecords - records
	t.counts.bytes += t.st.Counters.WALBytes - bytes
}

func appendUint16s(dst []byte, fields ...int) []byte {
	for _, field := range fields {
		dst = le.AppendUint16(dst, uint16(field))
	}
	return dst
}
