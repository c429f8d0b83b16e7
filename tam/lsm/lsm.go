package lsm

import (
	"fmt"
	"sync"

	"github.com/tamsim/tamsim/slot"
	"github.com/tamsim/tamsim/tam"
)

// Open starts the access method. It is a [tam.OpenAM].
func Open(env tam.Env) (tam.AM, error) {
	return &am{store: env.Store, numberings: map[tam.FileNumber]*numbering{}}, nil
}

type am struct {
	store func(tam.FileNumber) tam.Store

	mu         sync.Mutex
	numberings map[tam.FileNumber]*numbering
}

// Create has nothing to do: an empty table is a range of keys with none in it.
func (*am) Create(*tam.Statement, tam.Relation) error { return nil }

// Sync has nothing to do either, since the database syncs its stores.
func (*am) Sync(*tam.Statement) error { return nil }

func (*am) Durable() bool { return true }

func (*am) Indexable() bool { return true }

func (*am) Traits() tam.Traits { return tam.Traits{Batcher: true} }

func (a *am) Open(st *tam.Statement, rel tam.Relation, _ tam.InsertOptions) (tam.Table, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.numberings[rel.File] == nil {
		a.numberings[rel.File] = new(numbering)
	}
	return &table{st: st, rel: rel, store: a.store(rel.File), numbering: a.numberings[rel.File]}, nil
}

func (a *am) Drop(file tam.FileNumber) error {
	a.mu.Lock()
	delete(a.numberings, file)
	a.mu.Unlock()
	return a.store(file).Drop()
}

func (a *am) Size(rel tam.Relation) (int64, error) { return a.store(rel.File).Size() }

// Check reads every row, dead ones too. Pebble verifies its checksums on the way.
func (a *am) Check(st *tam.Statement, rel tam.Relation, report func(string)) error {
	row := slot.New(rel.Desc, st.Counters)
	for e, err := range a.store(rel.File).Scan(nil, nil) {
		if err != nil {
			report(err.Error())
			break
		}
		err = decode(e, row)
		if err == nil {
			_, err = row.Values()
		}
		if err != nil {
			report(fmt.Sprintf("key %x: %v", e.Key, err))
		}
		if err := st.Context.Err(); err != nil {
			return err
		}
	}
	return nil
}
