package btree

import (
	"errors"
	"slices"

	"github.com/tamsim/tamsim/tam/bufmgr"
	"github.com/tamsim/tamsim/wal"
)

// Redo is btree_redo: it applies one record after a crash. It compares no keys,
// and so needs no catalog.
func Redo(pool *bufmgr.Pool, rec *wal.Record) error {
	if err := checkShape(rec); err != nil {
		return err
	}
	for i := range rec.Blocks {
		ref := &rec.Blocks[i]
		if err := pool.Redo(rec, ref, func(b *bufmgr.Buffer) error { return Node{b.Page}.redo(rec, ref) }); err != nil {
			return err
		}
	}
	return nil
}

var errMismatch = errors.New("the page is not as the record found it")

func (n Node) redo(rec *wal.Record, ref *wal.BlockRef) error {
	if !ref.WillInit && n.Special() != specialAt {
		return errMismatch
	}
	switch kind := KindOf(rec); {
	case kind == SplitLeft || kind == SplitRight:
		return n.redoSplit(rec, ref)
	case kind == NewRoot && ref.ID == 0:
		level := le.Uint32(rec.Main[4:])
		n.restore(Links{Level: level, Flags: Root | leafIf(level)}, ref.Data)
	case kind == NewRoot && ref.ID == 2:
		const mergeableField = 24
		n.setMetadata(Metadata{le.Uint32(rec.Main), le.Uint32(rec.Main[4:]), ref.Data[mergeableField] != 0})
	case ref.ID == 1: // the left half of the split that this record completes
		n.completeSplit()
	case kind == Dedup:
		n.rewriteMerged(n.clone(), ref.Data)
	case kind == Delete:
		n.rewriteWithout(n.clone(), ref.Data)
	case kind == MultiInsertLeaf:
		for data := ref.Data; len(data) > 0; {
			entry := firstTuple(data[2:])
			if err := n.redoInsert(insertion{tuple: entry, item: field(data, 0)}); err != nil {
				return err
			}
			data = data[2+len(entry):]
		}
	case kind == InsertPost:
		return n.redoInsert(insertion{tuple: ref.Data[2:], item: field(rec.Main, 0), position: field(ref.Data, 0)})
	default:
		return n.redoInsert(insertion{tuple: ref.Data, item: field(rec.Main, 0)})
	}
	return nil
}

func (n Node) clone() Node { return Node{new(*n.Page)} }

func (n Node) redoInsert(in insertion) error {
	switch {
	case in.item < n.First() || in.item > n.Items()+1 || len(in.tuple) > n.free():
		return errMismatch
	case in.position != 0:
		n.insertInPosting(in)
	default:
		n.insert(in.item, in.tuple)
	}
	return nil
}

func (n Node) redoSplit(rec *wal.Record, ref *wal.BlockRef) error {
	right := rec.Blocks[1].Block
	switch ref.ID {
	case 0:
		return n.redoLeftHalf(rec, ref.Data, right)
	case 1:
		level := le.Uint32(rec.Main)
		links := Links{Left: rec.Blocks[0].Block, Level: level, Flags: leafIf(level)}
		if len(rec.Blocks) > 2 && rec.Blocks[2].ID == 2 {
			links.Right = rec.Blocks[2].Block
		}
		n.restore(links, ref.Data)
	case 2:
		n.setLeft(right)
	case 3:
		n.completeSplit()
	}
	return nil
}

func (n Node) redoLeftHalf(rec *wal.Record, data []byte, right uint32) error {
	old := n.clone()
	firstRight := field(rec.Main, 4)
	if firstRight < old.First() || firstRight > old.Items()+1 {
		return errMismatch
	}
	items, cut := old.appendItems(nil), firstRight-old.First()
	in := insertion{item: field(rec.Main, 6), position: field(rec.Main, 8)}
	if KindOf(rec) == SplitLeft || in.position != 0 {
		in.tuple = firstTuple(data)
		items, data = old.itemsWith(items[:0], in), data[len(in.tuple):]
	}
	if KindOf(rec) == SplitLeft {
		cut++
	}
	n.rewriteAsLeft(old.Links(), right, data, items[:cut])
	return nil
}

// restore is _bt_restore_page: it makes a page from its tuples as they lay in
// memory, which is last first.
func (n Node) restore(links Links, data []byte) {
	var items []Tuple
	for len(data) > 0 {
		items = append(items, firstTuple(data))
		data = data[Tuple(data).size():]
	}
	slices.Reverse(items)
	n.reset(links)
	n.add(items...)
}
