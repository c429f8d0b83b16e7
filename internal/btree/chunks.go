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
		open := Open
		if create {
			open = openOrCreate
		}
		tree, err := open(&Env{Pool: pool}, st, Def{
			Name: "the index of " + toast.Name, Table: toast.Name, File: file, Desc: chunkKey, Columns: []int{0, 1}, Unlogged: toast.Unlogged,
		})
		return &chunks{tree: tree, row: slot.New(chunkKey, nil)}, err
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

func (c *chunks) LastID() (uint32, error) {
	id, err := c.tree.Last(c.key(math.MaxInt32, math.MaxInt32, slot.TID{}))
	return uint32(id), err
}

func (c *chunks) Check(report func(string)) error {
	if unborn, err := c.tree.unborn(); unborn || err != nil {
		return err
	}
	return c.tree.Check(NoRows, 0, false, report)
}
