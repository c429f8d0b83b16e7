package btree

import (
	"fmt"
	"strings"

	"github.com/tamsim/tamsim/heap/page"
	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/tam/bufmgr"
	"github.com/tamsim/tamsim/wal"
)

// Rmgr is the resource manager of the B-tree's records.
const Rmgr wal.RmgrID = 11

// Kind is a kind of record. Its main data is listed in mainFields.
type Kind uint8

// The kinds of record, with the data of block 0, whose numbers have 16 bits. All
// are PostgreSQL's but the last, which takes the one number that it leaves free.
const (
	InsertLeaf  Kind = 0x00 // the entry
	InsertUpper Kind = 0x10 // the pivot. Block 1 is the child that split
	// The new tuple if the left half needs it, and the high key. Block 1 is the right
	// half with all its tuples, 2 its right sibling, and 3 the child that split.
	SplitLeft       Kind = 0x30
	SplitRight      Kind = 0x40 // the same, when the new tuple goes right
	InsertPost      Kind = 0x50 // the position in the posting list, and the entry
	Dedup           Kind = 0x60 // the first item and the count of each run
	Delete          Kind = 0x70 // the items
	NewRoot         Kind = 0xA0 // the root's tuples. Block 1 is the old root, and 2 the metapage with its fields
	MultiInsertLeaf Kind = 0xF0 // the item and the entry, for each
)

// kindNames includes those that only PostgreSQL writes.
var kindNames = strings.Fields(`INSERT_LEAF INSERT_UPPER INSERT_META SPLIT_L SPLIT_R INSERT_POST DEDUP DELETE
	UNLINK_PAGE UNLINK_PAGE_META NEWROOT MARK_PAGE_HALFDEAD VACUUM REUSE_PAGE META_CLEANUP MULTI_INSERT`)

var (
	levelField   = wal.Field{Name: "level", Size: 4, Note: "The page's height in the tree. A leaf has 0."}
	insertFields = []wal.Field{{Name: "off", Size: 2, Note: "The item that the new tuple becomes."}}
	splitFields  = []wal.Field{
		levelField,
		{Name: "firstrightoff", Size: 2, Note: "The first of the old items that goes to the right half."},
		{Name: "newitemoff", Size: 2, Note: "The item that the new tuple would have become."},
		{Name: "postingoff", Size: 2, Note: "Its place inside a posting list, or 0."},
	}
	deleteFields = []wal.Field{
		{Name: "horizon", Size: 4, Form: wal.Local, Note: "The newest transaction that could still see the items."},
		{Name: "ndeleted", Size: 2, Note: "How many items go."},
		{Name: "nupdated", Size: 2, Form: wal.Bits, Note: "How many posting lists are shortened."},
		{Name: "isCatalogRel", Size: 1, Form: wal.Bits, Note: "Whether this is the index of a catalog."},
	}
	mainFields = [...][]wal.Field{
		InsertLeaf: insertFields, InsertUpper: insertFields, InsertPost: insertFields, SplitLeft: splitFields, SplitRight: splitFields,
		Dedup:           {{Name: "nintervals", Size: 2, Note: "How many runs of equal keys are merged."}},
		Delete:          deleteFields,
		NewRoot:         {{Name: "rootblk", Size: 4, Form: wal.Bits, Note: "The new root's block."}, levelField},
		MultiInsertLeaf: {{Name: "ntuples", Size: 2, Note: "How many entries the record holds."}},
	}
)

// KindOf returns the kind of a B-tree record.
func KindOf(rec *wal.Record) Kind { return Kind(rec.Info & 0xF0) }

// field returns the 16-bit number at an offset.
func field(b []byte, at int) int { return int(le.Uint16(b[at:])) }

// Records is the [wal.Describer] of the B-tree's records.
type Records struct{}

// Kind implements [wal.Describer].
func (Records) Kind(rec *wal.Record) string { return kindNames[rec.Info>>4] }

// Describe implements [wal.Describer]. The summary is in pg_waldump's words.
func (Records) Describe(rec *wal.Record) (d wal.Description, _ error) {
	d.Main = mainFields[KindOf(rec)]
	if d.Main == nil {
		return d, nil
	}
	if err := checkShape(rec); err != nil {
		return d, err
	}
	var numbers []string
	main := rec.Main
	for _, f := range d.Main {
		if f.Form == wal.Number {
			var n [4]byte
			copy(n[:], main[:f.Size])
			numbers = append(numbers, fmt.Sprint(f.Name, ": ", le.Uint32(n[:])))
		}
		main = main[f.Size:]
	}
	d.Summary = strings.Join(numbers, ", ")
	if KindOf(rec) == NewRoot {
		d.Data = make([][]wal.Field, len(rec.Blocks))
		d.Data[len(d.Data)-1] = []wal.Field{{Name: "metadata", Size: 25, Note: "What the metapage says from now on."}, {Size: 3, Form: wal.Padding}}
	}
	return d, nil
}

func checkShape(rec *wal.Record) error {
	kind, size, blocks := KindOf(rec), 0, 1
	for _, f := range mainFields[kind] {
		size += f.Size
	}
	if kind == SplitLeft || kind == SplitRight {
		blocks = 2
	}
	if size == 0 || len(rec.Main) < size || len(rec.Blocks) < blocks {
		return pgerr.New(pgerr.DataCorrupted, "cannot read the Btree %s record at %v", Records{}.Kind(rec), rec.LSN)
	}
	return nil
}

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
