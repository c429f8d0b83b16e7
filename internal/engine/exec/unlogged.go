package exec

import (
	"github.com/tamsim/tamsim/internal/engine/catalog"
	"github.com/tamsim/tamsim/internal/engine/sequence"
	"github.com/tamsim/tamsim/tam"
)

// Empty starts an unlogged table or sequence again, after a crash has left its
// files in any state.
func (e *Engine) Empty(st *tam.Statement, t *catalog.Table) error {
	if err := e.RemoveStorage(t.Storage); err != nil {
		return err
	}
	if t.Sequence != nil {
		return e.SequenceOf(st, t).Create(sequence.State{Last: t.Sequence.Start})
	}
	if err := e.AMs[t.Storage.AM].Create(st, t.Relation()); err != nil {
		return err
	}
	return e.EmptyIndexes(st, t)
}

// EmptyIndexes starts the indexes of a table again, once that has lost its rows.
func (e *Engine) EmptyIndexes(st *tam.Statement, t *catalog.Table) error {
	for _, def := range indexesOf(t) {
		if err := e.Indexes.Empty(st, def); err != nil {
			return err
		}
	}
	return nil
}
