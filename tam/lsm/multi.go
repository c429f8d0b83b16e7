package lsm

import (
	"github.com/tamsim/tamsim/slot"
	"github.com/tamsim/tamsim/tam"
)

const (
	// An sstable costs a few syncs whatever its size. No statement says how
	// many rows it has, so one counts as large once it has written this much.
	largeLoad = 1 << 20
	// An sstable's index is built in memory, so a long load makes several.
	maxSSTable = 64 << 20
)

// BeginMultiInsert makes the table a [tam.MultiInserter].
func (t *table) BeginMultiInsert(opts tam.MultiOptions) (tam.MultiInsert, error) {
	m := &multiInsert{table: t, writtenAtStart: t.bytes}
	m.Batcher = tam.NewBatcher(t.st, opts, m.write)
	return m, nil
}

// multiInsert is tam's batcher, with an sstable as a second stage of buffering.
// A row there has its TID, so the callback need not wait for the ingestion.
type multiInsert struct {
	tam.Batcher
	table  *table
	loader tam.Loader // or nil

	writtenAtStart, writtenAtLoad int64 // of table.bytes
}

func (m *multiInsert) write(rows []*slot.Slot) (err error) {
	t := m.table
	if t.bytes-m.writtenAtStart < largeLoad {
		return t.write(rows)
	}
	if m.loader == nil {
		m.loader, err = t.store.Load()
		if err != nil {
			return err
		}
		m.writtenAtLoad = t.bytes
	}
	entries, err := t.encode(rows)
	if err != nil {
		return err
	}
	for _, e := range entries {
		if err := m.loader.Add(e.Key, e.Value); err != nil {
			return err
		}
	}
	t.numbering.noteLoading(loading{numberOf(rows[0].TID()), numberOf(rows[len(rows)-1].TID()), m})
	if t.bytes-m.writtenAtLoad >= maxSSTable {
		return m.ingest()
	}
	return nil
}

func (m *multiInsert) ingest() error {
	loader := m.loader
	if loader == nil {
		return nil
	}
	m.loader = nil
	defer m.table.numbering.endLoading(m)
	m.table.sstables++
	m.table.st.Tracef("lsm: sstable of %d bytes ingested", m.table.bytes-m.writtenAtLoad)
	return loader.Finish()
}

func (m *multiInsert) Flush() error { return m.ingestAfter(m.Batcher.Flush) }
func (m *multiInsert) End() error   { return m.ingestAfter(m.Batcher.End) }

func (m *multiInsert) ingestAfter(flush func() error) error {
	if err := flush(); err != nil {
		return err
	}
	return m.ingest()
}

func (m *multiInsert) Abort() {
	m.Batcher.Abort()
	if m.loader != nil {
		m.loader.Abort()
		m.table.numbering.endLoading(m)
	}
}
