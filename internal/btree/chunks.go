package btree

import (
	"math"

	"github.com/tamsim/tamsim/slot"
	"github.com/tamsim/tamsim/tam"
	"github.com/tamsim/tamsim/tam/bufmgr"
)

// ChunkIndexes returns the OpenChunkIndex of a [tam.Env].
func ChunkIndexes(pool *bufmgr.Pool) func(*tam.Statement, tam.Relation, tam.FileNumber, bool) (tam.ChunkIndex, error) {
	return func(st *tam.Statement, toast tam.Relation, file tam.FileNumber, create bool) (tam.ChunkIndex, error) {
		if create {
			if _, err := pool.OpenOrCreate(file, bufmgr.Main); err != nil {
				return nil, err
			}
		}
		tree, err := Open(&Env{Pool: pool}, st, Def{
			Name: "the index of " + toast.Name, Table: toast.Name, File: file, Desc: chunkKey, Columns: []int{0, 1}, Unlogged: toast.Unlogged,
		})
		c := &chunks{tree: tree, row: slot.New(chunkKey, nil)}
		if create && err == nil {
			err = c.start()
		}
		return c, err
	}
}

var chunkKey = slot.NewDesc(slot.Column{Name: "chunk_id", Type: slot.Int4}, slot.Column{Name: "chunk_seq", Type: slot.Int4})

// chunks is a tree on a value's id and a chunk's sequence number. Ids are never
// used twice, so it needs no unique check.
type chunks struct {
	tree   *Tree
	row    *slot.Slot
	values [2]slot.Datum
	found  []slot.TID
}

// start gives the index a metapage and a root, in one record, unless it has them.
func (c *chunks) start() error {
	t := c.tree
	t.fork.Structure.Lock()
	defer t.fork.Structure.Unlock()
	if started, err := c.started(); started || err != nil {
		return err
	}
	if err := t.fork.Reach(metaBlock); err != nil {
		return err
	}
	return t.newRoot(nil)
}

// started reports whether the file has a metapage, which a crash may have taken.
// Writers must be locked out.
func (c *chunks) started() (bool, error) {
	if c.tree.fork.Blocks() == 0 {
		return false, nil
	}
	b, err := c.tree.pool.Pin(c.tree.fork, metaBlock, nil)
	if err != nil {
		return false, err
	}
	defer b.Unpin()
	return !b.Page.IsNew(), nil
}

func (c *chunks) key(id uint32, seq int, tid slot.TID) *slot.Slot {
	c.values[0], c.values[1] = slot.IntDatum(int64(id)), slot.IntDatum(int64(seq))
	c.row.StoreVirtual(c.values[:])
	c.row.SetTID(tid)
	return c.row
}

func (c *chunks) Add(id uint32, seq int, tid slot.TID) error {
	return c.tree.Insert(c.key(id, seq, tid))
}

func (c *chunks) Find(id uint32, count int) (_ []slot.TID, err error) {
	c.found, err = c.tree.Find(c.found[:0], c.key(id, 0, slot.TID{}), count)
	return c.found, err
}

// LastID descends toward a key above all others, and so to the rightmost leaf.
func (c *chunks) LastID() (id uint32, _ error) {
	t := c.tree
	t.fork.Structure.Lock()
	defer t.fork.Structure.Unlock()
	above := []slot.Datum{slot.IntDatum(math.MaxInt32), slot.IntDatum(math.MaxInt32)}
	b, err := t.descend(t.key.probe(t.key.appendTuple(nil, above)))
	if err != nil {
		return 0, err
	}
	defer b.Unpin()
	if n := (Node{b.Page}); n.Items() > 0 {
		id = le.Uint32(n.At(n.Items()).KeyBytes())
	}
	return id, nil
}

func (c *chunks) Check(report func(string)) error {
	if started, err := c.started(); !started || err != nil {
		return err
	}
	return c.tree.Check(NoRows, 0, false, report)
}
