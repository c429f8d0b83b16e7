package exec

import (
	"cmp"

	"github.com/tamsim/tamsim/internal/engine/catalog"
	"github.com/tamsim/tamsim/internal/engine/partition"
	"github.com/tamsim/tamsim/internal/engine/xact"
	"github.com/tamsim/tamsim/slot"
)

// How a partitioned table is locked and read. Any lock on it keeps the set of
// its partitions fixed.

// LockPartition locks a partition whose parent is locked, and returns it as
// whoever held the lock has left it.
func (st *State) LockPartition(t *catalog.Table, mode xact.Mode) (*catalog.Table, error) {
	err := st.Lock(t.Name, t.Temporary, mode)
	return st.Schema(t.Temporary).Table(t.Name), err
}

// Partitions locks the partitions of a table that is locked, and returns them.
func (st *State) Partitions(t *catalog.Table, mode xact.Mode) (partitions []*catalog.Table, err error) {
	partitions = st.Schema(t.Temporary).Partitions(t.Name)
	for i := 0; i < len(partitions) && err == nil; i++ {
		partitions[i], err = st.LockPartition(partitions[i], mode)
	}
	return partitions, err
}

// Family is find_all_inheritors: it returns t and, locked, all the partitions below it.
func (st *State) Family(t *catalog.Table, mode xact.Mode) ([]*catalog.Table, error) {
	partitions, err := st.Partitions(t, mode)
	family := []*catalog.Table{t}
	for i := 0; i < len(partitions) && err == nil; i++ {
		var below []*catalog.Table
		below, err = st.Family(partitions[i], mode)
		family = append(family, below...)
	}
	return family, err
}

// appended is PostgreSQL's Append: it scans in turn those of the tables that store
// rows, and yields their rows with the columns of desc.
func (st *State) appended(tables []*catalog.Table, desc *slot.Desc) scan {
	return func(yield func(*slot.Slot, error) bool) {
		for _, t := range tables {
			if t.PartitionKey != nil {
				continue
			}
			conversion := partition.NewConversion(t.Desc(), desc)
			for row, err := range st.OpenToScan(t).Scan() {
				if err == nil {
					row, err = conversion.Convert(row)
				}
				if !yield(row, err) || err != nil {
					return
				}
			}
		}
	}
}

// FindStray scans t or a partition below it for a row that breaks t's constraint.
func (st *State) FindStray(member, t *catalog.Table, constraint *partition.Constraint) (stray slot.TID, found bool, err error) {
	for row, err := range st.appended([]*catalog.Table{member}, t.Desc()) {
		if err := cmp.Or(err, st.Context.Err()); err != nil {
			return stray, false, err
		}
		if holds, err := constraint.Holds(row); !holds || err != nil {
			return row.TID(), err == nil, err
		}
	}
	return stray, false, nil
}
