//go:build !wasm

package kv

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"iter"

	"github.com/cockroachdb/pebble/v2"

	"github.com/tamsim/tamsim/tam"
)

var be = binary.BigEndian

const prefixSize = 4

// store is the keys that start with one file number.
type store struct {
	db   *DB
	file tam.FileNumber
}

// appendKey appends the key under which Pebble knows key.
func (s store) appendKey(dst, key []byte) []byte {
	return append(be.AppendUint32(dst, uint32(s.file)), key...)
}

// storeEnd returns the first key past a store. File numbers are far from
// their greatest value, for which there is none.
func storeEnd(file uint32) []byte { return be.AppendUint32(nil, file+1) }

// span selects the entries with from <= key < to.
func (s store) span(from, to []byte) *pebble.IterOptions {
	if to == nil {
		return &pebble.IterOptions{LowerBound: s.appendKey(nil, from), UpperBound: storeEnd(uint32(s.file))}
	}
	return &pebble.IterOptions{LowerBound: s.appendKey(nil, from), UpperBound: s.appendKey(nil, to)}
}

func (s store) Get(key []byte) (value []byte, found bool, err error) {
	// Pebble's own Get expects to find its key, and so ignores the bloom
	// filters of the last level. An index expects not to.
	err = s.iterate(&pebble.IterOptions{UseL6Filters: true}, func(it *pebble.Iterator) {
		found = it.SeekPrefixGE(s.appendKey(nil, key))
		if found {
			stored, _ := it.ValueAndErr() // the iterator keeps the error
			value = bytes.Clone(stored)
		}
	})
	return value, found, err
}

// iterate lends f an iterator.
func (s store) iterate(opts *pebble.IterOptions, f func(*pebble.Iterator)) error {
	return s.db.read(func(p *pebble.DB) (err error) {
		it, err := p.NewIter(opts)
		if err != nil {
			return err
		}
		defer func() { err = it.Close() }() // which returns any error that it met
		f(it)
		return nil
	})
}

func (s store) Last() (key []byte, err error) {
	err = s.iterate(s.span(nil, nil), func(it *pebble.Iterator) {
		if it.Last() {
			key = bytes.Clone(it.Key()[prefixSize:])
		}
	})
	return key, err
}

func (s store) Scan(from, to []byte) iter.Seq2[tam.Entry, error] {
	return func(yield func(tam.Entry, error) bool) {
		if to != nil && bytes.Compare(from, to) >= 0 {
			return
		}
		more := true
		err := s.iterate(s.span(from, to), func(it *pebble.Iterator) {
			for ok := it.First(); ok; ok = more && it.Next() {
				value, err := it.ValueAndErr()
				if err != nil {
					return
				}
				more = yield(tam.Entry{Key: it.Key()[prefixSize:], Value: value}, nil)
			}
		})
		if err != nil && more {
			yield(tam.Entry{}, err)
		}
	}
}

func (s store) Set(key, value []byte) error {
	return s.Write([]tam.Entry{{Key: key, Value: value}})
}

func (s store) Write(entries []tam.Entry) error {
	if len(entries) == 0 {
		return nil
	}
	return s.db.change(func(p *pebble.DB) error {
		batch := p.NewBatch()
		for _, e := range entries {
			op := batch.SetDeferred(prefixSize+len(e.Key), len(e.Value))
			s.appendKey(op.Key[:0], e.Key)
			copy(op.Value, e.Value)
			_ = op.Finish() // only an indexed batch can fail
		}
		err := batch.Commit(pebble.NoSync)
		s.db.written.Add(1)
		return cmp.Or(err, batch.Close())
	})
}

func (s store) Size() (size int64, err error) {
	err = s.db.read(func(p *pebble.DB) error {
		// Only sstables can be measured.
		if err := p.Flush(); err != nil {
			return err
		}
		n, err := p.EstimateDiskUsage(s.appendKey(nil, nil), storeEnd(uint32(s.file)))
		size = int64(n)
		return err
	})
	return size, err
}

func (s store) Drop() error {
	if last, err := s.Last(); last == nil {
		return err
	}
	all := pebble.KeyRange{Start: s.appendKey(nil, nil), End: storeEnd(uint32(s.file))}
	return s.db.change(func(p *pebble.DB) error { return p.Excise(context.Background(), all) })
}
