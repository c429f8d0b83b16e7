package exec

import (
	"cmp"
	"errors"
	"slices"

	"github.com/tamsim/tamsim/internal/btree"
	"github.com/tamsim/tamsim/internal/engine/catalog"
	"github.com/tamsim/tamsim/internal/engine/index"
	"github.com/tamsim/tamsim/internal/engine/modify"
	"github.com/tamsim/tamsim/internal/engine/query"
	"github.com/tamsim/tamsim/slot"
	"github.com/tamsim/tamsim/tam"
)

// What a statement lends the insert path, and how it enters it.

func (st *State) modify() modify.Statement {
	return modify.Statement{Statement: &st.Statement, Executor: st}
}

// insertInto begins to insert into t, lets fill do so, and fires the AFTER triggers.
func (st *State) insertInto(t *catalog.Table, p *modify.Path, fill func(modify.Target) error) (err error) {
	var to modify.Target
	if t.PartitionKey == nil && t.PartitionOf == nil {
		to, err = modify.Begin(st.modify(), t, p)
	} else {
		to, err = modify.BeginPartition(st.modify(), t, p, st.Schema(t.Temporary))
	}
	if err != nil {
		return err
	}
	st.inserting = &inserting{t, p, to}
	err = fill(to)
	st.inserting = nil
	if err := errors.Join(err, to.Close()); err != nil {
		return err
	}
	return st.fireAfter()
}

// InsertQuery stores the rows of q in t.
func (st *State) InsertQuery(t *catalog.Table, p *modify.Path, q *query.Plan) error {
	return st.insertInto(t, p, func(to modify.Target) error {
		return modify.FromQuery(st.modify(), to, p, q)
	})
}

// explainInsert returns EXPLAIN's lines for an insert into t. Only an open table
// can say how it takes rows, so if t has its storage, it is opened and looked
// at. One that will not open fails when the statement runs; here it adds nothing.
func (st *State) explainInsert(verb string, t *catalog.Table, p *modify.Path, q *query.Plan, from *modify.Copy) []string {
	if current := st.Peek(t.QualifiedName()); current != nil && current.Storage == t.Storage {
		p.NewStorage = p.NewStorage || st.Backend.Tx.isNew(t)
		observer := st.Observer
		st.Observer = nil
		_ = st.insertInto(t, p, func(to modify.Target) error {
			p.Fit(to, q, from)
			return nil
		})
		st.Observer = observer
	} else {
		p.Fit(nil, q, from)
	}
	return append(p.Explain(verb, t, st.Traits(t)), st.explainKeys(t)...)
}

// ExplainQuery returns EXPLAIN's lines for [State.InsertQuery].
func (st *State) ExplainQuery(verb string, t *catalog.Table, p *modify.Path, q *query.Plan) []string {
	return query.Under(st.explainInsert(verb, t, p, q, nil), q.Explain)
}

func (st *State) open(t *catalog.Table, opts tam.InsertOptions) (tam.Table, error) {
	if err := st.touch(t, false); err != nil {
		return nil, err
	}
	am, err := st.Engine.AM(t.Storage.AM)
	if err != nil {
		return nil, err
	}
	return am.Open(&st.Statement, t.Relation(), opts)
}

// WillWrite notes that the transaction's commit depends on an AM's storage.
func (st *State) WillWrite(name string) {
	tx := st.Backend.Tx
	if _, logs := st.Engine.AMs[name].(tam.Redoer); !logs && !slices.Contains(tx.toSync, name) {
		tx.toSync = append(tx.toSync, name)
	}
}

// OpenTable implements [modify.Executor].
func (st *State) OpenTable(t *catalog.Table, opts tam.InsertOptions) (tam.Table, error) {
	table, err := st.open(t, opts)
	if err == nil {
		st.WillWrite(t.Storage.AM)
	}
	return table, err
}

// OpenIndexes implements [modify.Executor].
func (st *State) OpenIndexes(t *catalog.Table, table tam.Table, leaf bool) (*index.Writer, error) {
	defs := indexesOf(t)
	return st.Engine.Indexes.Begin(&st.Statement, table, defs, index.Options{
		Leaf: leaf, WorkMem: st.Settings.WorkMem, Window: st.Settings.BatchRows / 2, UsesSequence: st.UsesSequence,
		Wait: func(xid tam.XID) error { return st.Backend.Tx.WaitFor(st.Context, xid, st.Settings.LockTimeout) },
	})
}

// UsesSequence implements [modify.Executor].
func (st *State) UsesSequence() bool { return st.usesSequence }

// indexesOf returns the indexes of a table that are built, in the order of their creation.
func indexesOf(t *catalog.Table) []index.Def {
	var defs []index.Def
	for _, ix := range t.Indexes {
		if ix.Built() {
			defs = append(defs, IndexOf(t, ix))
		}
	}
	return defs
}

// IndexOf returns an index as package index knows it.
func IndexOf(t *catalog.Table, ix catalog.Index) index.Def {
	return index.Def{InStore: ix.InStore, Def: btree.Def{
		Name: ix.Name, Table: t.Name, File: cmp.Or(ix.File, t.Storage.File), Desc: t.Desc(), Columns: ix.Columns,
		Unique: ix.Unique, Fillfactor: ix.Fillfactor, Unlogged: t.Unlogged,
	}}
}

// BindChecks implements [modify.Executor].
func (st *State) BindChecks(t *catalog.Table, checks []catalog.Check) ([]*query.Condition, error) {
	bound := make([]*query.Condition, len(checks))
	for i, c := range checks {
		e, err := host{State: st}.Parsed(c.Expr)
		if err != nil {
			return nil, err
		}
		bound[i], err = query.Check(e, cmp.Or(c.Table, t.Name), t.Desc(), st.Env())
		if err != nil {
			return nil, err
		}
	}
	return bound, nil
}

// Traits implements [modify.Executor]. A partitioned table has those of its first partition.
func (st *State) Traits(t *catalog.Table) tam.Traits {
	if t.PartitionKey != nil {
		if partitions := st.Schema(t.Temporary).Partitions(t.Name); len(partitions) > 0 {
			return st.Traits(partitions[0])
		}
	}
	if am, ok := st.Engine.AMs[t.Storage.AM].(tam.Describer); ok {
		return am.Traits()
	}
	return tam.Traits{}
}

// NewBuffer implements [modify.Executor].
func (st *State) NewBuffer(kind string, desc *slot.Desc) tam.Buffer {
	return st.Engine.Buffers[kind](tam.BufferEnv{
		Desc: desc, Counters: st.Counters, WorkMem: st.Settings.WorkMem, Settings: st.Settings, CreateTemp: st.createTemp,
	})
}

func (st *State) createTemp() (slot.SpillFile, error) { return st.Engine.Temp.Create() }
