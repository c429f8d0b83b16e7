package heapwal

import (
	"fmt"

	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/wal"
)

// Kind is one of the records that an insert-only heap writes.
type Kind uint8

// The kinds. Other is any record that tamsim's heap does not write.
const (
	Other Kind = iota
	KindInsert
	KindMultiInsert
	KindVisible
	KindLock
)

// KindOf returns a record's kind.
func KindOf(rec *wal.Record) Kind {
	switch op := rec.Info & kindBits; {
	case rec.Rmgr == Heap && op == Insert:
		return KindInsert
	case rec.Rmgr == Heap2 && op == MultiInsert:
		return KindMultiInsert
	case rec.Rmgr == Heap2 && op == Visible:
		return KindVisible
	case rec.Rmgr == Heap && op == Lock:
		return KindLock
	}
	return Other
}

// Name returns a heap record's name as pg_waldump prints it, such as
// "MULTI_INSERT+INIT", or "" for a record of another resource manager.
func Name(rec *wal.Record) string {
	names := [...]string{"INSERT", "DELETE", "UPDATE", "TRUNCATE", "HOT_UPDATE", "HEAP_CONFIRM", "LOCK", "INPLACE"}
	if rec.Rmgr == Heap2 {
		names = [...]string{"REWRITE", "PRUNE_ON_ACCESS", "PRUNE_VACUUM_SCAN", "PRUNE_VACUUM_CLEANUP", "VISIBLE", "MULTI_INSERT", "LOCK_UPDATED", "NEW_CID"}
	} else if rec.Rmgr != Heap {
		return ""
	}
	name := names[rec.Info&kindBits>>4]
	if rec.Info&InitPage != 0 {
		name += "+INIT"
	}
	return name
}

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

// Decode sets c from rec, reusing c's memory. A record of kind [Other] is no
// error, and sets nothing else.
func (c *Change) Decode(rec *wal.Record) error {
	*c = Change{Kind: KindOf(rec), Init: rec.Info&InitPage != 0, Items: c.Items[:0], Bodies: c.Bodies[:0]}
	ok := true
	switch c.Kind {
	case KindInsert:
		ok = len(rec.Blocks) > 0 && c.decodeInsert(rec.Main, rec.Blocks[0].Data)
	case KindMultiInsert:
		ok = len(rec.Blocks) > 0 && c.decodeItems(rec.Main) && c.decodeBodies(rec.Blocks[0].Data)
	case KindVisible:
		ok = len(rec.Blocks) == 2 && len(rec.Main) == 5
		if ok {
			c.Flags = rec.Main[4]
		}
	case KindLock:
		ok = len(rec.Blocks) > 0 && len(rec.Main) == 8
		if ok {
			c.Locker, c.Items, c.Flags = wal.XID(le.Uint32(rec.Main)), append(c.Items, int(le.Uint16(rec.Main[4:]))), rec.Main[7]
		}
	}
	if !ok {
		return pgerr.New(pgerr.DataCorrupted, "malformed heap %s record at %v", Name(rec), rec.LSN)
	}
	return nil
}

func (c *Change) decodeInsert(main, data []byte) bool {
	if len(main) != 3 {
		return false
	}
	c.Items, c.Flags = append(c.Items, int(le.Uint16(main))), main[2]
	if len(data) > 0 {
		c.Bodies = append(c.Bodies, data)
	}
	return len(data) == 0 || len(data) > bodyHeader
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

// String describes the change in pg_waldump's words.
func (c *Change) String() string {
	switch c.Kind {
	case KindInsert:
		return fmt.Sprintf("off: %d, flags: 0x%02X", c.Items[0], c.Flags)
	case KindMultiInsert:
		return fmt.Sprintf("ntuples: %d, flags: 0x%02X", len(c.Items), c.Flags)
	case KindVisible:
		return fmt.Sprintf("flags: 0x%02X", c.Flags)
	case KindLock:
		return fmt.Sprintf("xmax: %d, off: %d, flags: 0x%02X", c.Locker, c.Items[0], c.Flags)
	}
	return ""
}
