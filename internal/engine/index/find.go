package index

import (
	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/btree"
	"github.com/tamsim/tamsim/slot"
	"github.com/tamsim/tamsim/tam"
)

// Finder looks for keys in a unique index, which has at most one entry for each.
type Finder interface {
	// Nearest returns the only row that may have the key of probe. The caller must
	// see whether it does, and whether it is alive.
	Nearest(probe *slot.Slot) (_ slot.TID, found bool, _ error)
	// Report adds the work so far to the statement's counters.
	Report()
}

// OpenFinder is index_beginscan. With keepLeaf, a search that the last one's leaf
// can answer makes no descent.
func (m *Manager) OpenFinder(st *tam.Statement, def Def, table tam.Table, keepLeaf bool) (Finder, error) {
	if def.InStore {
		return m.openStored(st, def, nil), nil
	}
	tree, err := m.openTree(st, def, table)
	if err != nil {
		return nil, err
	}
	tree.KeepLeaf = keepLeaf
	return &treeFinder{Tree: tree}, nil
}

type treeFinder struct {
	*btree.Tree
	tids []slot.TID
}

func (f *treeFinder) Nearest(probe *slot.Slot) (_ slot.TID, found bool, err error) {
	f.tids, err = f.Find(f.tids[:0], probe, 1)
	switch {
	case err != nil && pgerr.From(err).Code == pgerr.ProgramLimitExceeded: // too long to be in any index
		return slot.TID{}, false, nil
	case err != nil || len(f.tids) == 0:
		return slot.TID{}, false, err
	}
	return f.tids[0], true, nil
}

func (s *stored) Nearest(probe *slot.Slot) (_ slot.TID, found bool, _ error) {
	value, err := s.find(probe)
	if value == nil {
		return slot.TID{}, false, err
	}
	return tidIn(value), true, nil
}

func tidIn(value []byte) slot.TID {
	return slot.TID{Block: be.Uint32(value[8:]), Offset: be.Uint16(value[12:])}
}
