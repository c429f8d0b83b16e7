package exec

import (
	"cmp"
	"iter"

	"github.com/tamsim/tamsim/internal/engine/catalog"
	"github.com/tamsim/tamsim/internal/engine/modify"
	"github.com/tamsim/tamsim/internal/engine/partition"
	"github.com/tamsim/tamsim/internal/engine/query"
	"github.com/tamsim/tamsim/internal/engine/xact"
	"github.com/tamsim/tamsim/slot"
)

// How a partitioned table is read and written. Any lock on it keeps the set of
// its partitions fixed.

// beginInsert opens t for a statement's rows.
func (st *State) beginInsert(t *catalog.Table, p *modify.Path) (modify.Target, error) {
	if t.PartitionKey == nil && t.PartitionOf == nil {
		return modify.Begin(st.modify(), t, p)
	}
	return modify.BeginPartition(st.modify(), t, p, modify.Partitions{
		Schema: st.Schema(t.Temporary),
		Lock:   func(found *catalog.Table) (*catalog.Table, error) { return st.LockPartition(found, xact.Share) },
	})
}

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

// appendScan is PostgreSQL's Append: it scans partitions in turn, and yields their
// rows with the columns of desc.
type appendScan struct {
	st     *State
	desc   *slot.Desc
	tables []*catalog.Table
}

func (st *State) partitionedSource(t *catalog.Table, only bool) (_ query.Table, err error) {
	scan := appendScan{st: st, desc: t.Desc()}
	if !only {
		scan.tables, err = st.Family(t, xact.Share)
	}
	return query.Table{Desc: t.Desc(), Open: func() query.Scanner { return scan }}, err
}

func (a appendScan) Scan() iter.Seq2[*slot.Slot, error] {
	return func(yield func(*slot.Slot, error) bool) {
		more := true
		for i := 0; more && i < len(a.tables); i++ {
			err := a.st.scanPartition(a.tables[i], a.desc, func(row *slot.Slot) bool {
				more = yield(row, nil)
				return more
			})
			if err != nil && more {
				yield(nil, err)
				return
			}
		}
	}
}

// scanPartition passes the rows that t itself stores to visit, until that returns false.
func (st *State) scanPartition(t *catalog.Table, desc *slot.Desc, visit func(*slot.Slot) bool) error {
	if t.PartitionKey != nil {
		return nil
	}
	conversion := partition.NewConversion(t.Desc(), desc)
	for row, err := range st.OpenToScan(t).Scan() {
		if err == nil {
			row, err = conversion.Convert(row)
		}
		if err != nil || !visit(row) {
			return err
		}
	}
	return st.Context.Err()
}

// FindStray scans t or a partition below it for a row that breaks t's constraint.
func (st *State) FindStray(member, t *catalog.Table, constraint *partition.Constraint) (stray slot.TID, found bool, err error) {
	holds, fault := true, error(nil)
	err = st.scanPartition(member, t.Desc(), func(row *slot.Slot) bool {
		stray = row.TID()
		holds, fault = constraint.Holds(row)
		return holds && st.Context.Err() == nil
	})
	err = cmp.Or(err, fault, st.Context.Err())
	return stray, !holds && err == nil, err
}
