package heap

import (
	"encoding/binary"
	"slices"

	"github.com/tamsim/tamsim/slot"
	"github.com/tamsim/tamsim/tam"
	"github.com/tamsim/tamsim/tam/bufmgr"
)

func chunkIndexFile(toast tam.FileNumber) tam.FileNumber { return toast + 1 }

// isFormat1 reports whether a TOAST relation exists without a B-tree. A new one
// gets its B-tree before its own file.
func (h *am) isFormat1(toast tam.FileNumber) bool {
	// The order of these tests matters while another session is making both.
	return h.pool.Has(toast) && !h.pool.Has(chunkIndexFile(toast))
}

func (h *am) openChunkIndex(st *tam.Statement, toast tam.Relation, create bool) (tam.ChunkIndex, error) {
	file := chunkIndexFile(toast.File)
	if f, _ := h.pool.Open(file, bufmgr.Main); f == nil && h.isFormat1(toast.File) { // the first test saves a look at the disk
		return &storedChunks{store: h.env.Store(toast.File)}, nil
	}
	return h.env.OpenChunkIndex(st, toast, file, create)
}

// storedChunks is the index of format 1: a store that maps a value id to the
// addresses of all its chunks.
type storedChunks struct {
	store     tam.Store
	addresses []byte
}

const addressSize = 6

func valueKey(id uint32) []byte { return binary.BigEndian.AppendUint32(nil, id) }

func (c *storedChunks) Add(_ uint32, seq int, tid slot.TID) error {
	c.addresses = le.AppendUint16(le.AppendUint32(c.addresses[:seq*addressSize], tid.Block), tid.Offset)
	return nil
}

// save follows the last Add of a value.
func (c *storedChunks) save(id uint32) error { return c.store.Set(valueKey(id), c.addresses) }

func (*storedChunks) Check(func(string)) error { return nil }

func (c *storedChunks) Find(id uint32, _ int) (tids []slot.TID, err error) {
	addresses, _, err := c.store.Get(valueKey(id))
	for a := range slices.Chunk(addresses[:len(addresses)/addressSize*addressSize], addressSize) {
		tids = append(tids, slot.TID{Block: le.Uint32(a), Offset: le.Uint16(a[4:])})
	}
	return tids, err
}

func (c *storedChunks) LastID() (uint32, error) {
	key, err := c.store.Last()
	if len(key) != 4 {
		return 0, err
	}
	return binary.BigEndian.Uint32(key), err
}
