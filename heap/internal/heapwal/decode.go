package heapwal

import (
	"github.com/tamsim/tamsim/tam"
	"github.com/tamsim/tamsim/wal"
)

func kindOf(rec *wal.Record) Kind { return Kind{rec.Rmgr, rec.Info & 0x70} }

// Change is a decoded record. Its slices point into the record.
type Change struct {
	Kind   Kind
	Init   bool
	Flags  uint8 // an insert's or a lock's flags, or the bits that a VISIBLE sets
	Items  []int // where the tuples go, or the one that is locked
	Locker wal.XID
	// Bodies are the tuples from [BodyAt] on, one for each item; or none, if a
	// full-page image took their place.
	Bodies [][]byte
}

// Decode sets c from rec, reusing c's memory. Of a kind that only PostgreSQL writes,
// it learns nothing more.
func (c *Change) Decode(rec *wal.Record) error {
	*c = Change{Kind: kindOf(rec), Init: rec.Info&InitPage != 0, Items: c.Items[:0], Bodies: c.Bodies[:0]}
	if mainFields[c.Kind] != nil && (len(rec.Blocks) == 0 || !c.decode(rec.Main, rec.Blocks)) {
		return tam.Errorf("XX001", "malformed heap %s record at %v", Records{}.Kind(rec), rec.LSN)
	}
	return nil
}

// decode reports whether the record is well formed, as do the functions that it calls.
func (c *Change) decode(main []byte, blocks []wal.BlockRef) bool {
	switch data := blocks[0].Data; {
	case c.Kind == MultiInsert:
		return c.decodeItems(main) && c.decodeBodies(data)
	case c.Kind == Insert && len(main) == 3 && (len(data) == 0 || len(data) > bodyHeader):
		c.Items, c.Flags = append(c.Items, int(le.Uint16(main))), main[2]
		if len(data) > 0 {
			c.Bodies = append(c.Bodies, data)
		}
	case c.Kind == Visible && len(main) == 5 && len(blocks) == 2:
		c.Flags = main[4]
	case c.Kind == Lock && len(main) == 8:
		c.Locker, c.Items, c.Flags = wal.XID(le.Uint32(main)), append(c.Items, int(le.Uint16(main[4:]))), main[7]
	default:
		return false
	}
	return true
}

func (c *Change) decodeItems(main []byte) bool {
	if len(main) < 4 {
		return false
	}
	count, items := int(le.Uint16(main[2:])), main[4:]
	if c.Init && len(items) != 0 || !c.Init && len(items) != 2*count {
		return false
	}
	c.Flags = main[0]
	for i := range count {
		if c.Init {
			c.Items = append(c.Items, i+1)
		} else {
			c.Items = append(c.Items, int(le.Uint16(items[2*i:])))
		}
	}
	return count > 0
}

func (c *Change) decodeBodies(data []byte) bool {
	for at := 0; at < len(data); {
		start := at + at&1 + 2
		if start > len(data) {
			return false
		}
		rest := int(le.Uint16(data[start-2:]))
		at = start + bodyHeader + rest
		if rest == 0 || at > len(data) {
			return false
		}
		c.Bodies = append(c.Bodies, data[start:at])
	}
	return len(data) == 0 || len(c.Bodies) == len(c.Items)
}
