package heap

import (
	"errors"

	"github.com/tamsim/tamsim/tam"
)

// Table is a heap table as one statement has it open: a [tam.Table] with each of
// the optional interfaces. A type that embeds it keeps all that it does not replace.
//
// It also has the field Options, its [tam.InsertOptions]. The heap reads them anew
// for each page, so a change in mid-statement takes effect.
type Table struct {
	*table
	Statement *tam.Statement
	Relation  tam.Relation
}

// Wrap starts a heap that passes each table through wrap as it opens it. The AM
// has the heap's optional interfaces, and can run under any name beside the stock heap.
func Wrap(env tam.Env, wrap func(Table) (tam.Table, error)) (tam.AM, error) {
	return wrapped{start(env), wrap}, nil
}

type wrapped struct {
	*am
	wrap func(Table) (tam.Table, error)
}

func (w wrapped) Open(st *tam.Statement, rel tam.Relation, opts tam.InsertOptions) (tam.Table, error) {
	t, err := w.open(st, rel, opts)
	if err != nil {
		return nil, err
	}
	outer, err := w.wrap(Table{t, st, rel})
	if err != nil {
		return nil, errors.Join(err, t.Close())
	}
	return outer, nil
}

// Traits are the heap's, except that the wrapper may flush when it likes.
func (w wrapped) Traits() tam.Traits {
	traits := w.am.Traits()
	traits.Batcher = false
	return traits
}
