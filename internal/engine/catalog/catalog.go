// Package catalog knows which relations exist, and which storage is whose.
//
// Files do not roll back. So DDL never changes storage in place: it makes new
// storage, and a commit switches the table over in one step. Whatever is left
// without an owner, the new storage after an abort or the old after a commit,
// is a stray, to be removed.
//
// # Invariant
//
// All storage is either a committed table's or listed as a stray, from before
// its first byte is written until after its last is removed. That is why
// recovery can clean up after any access method without knowing its files. Only
// files in base/ may reach the disk before their listing: see [Catalog.NewStorage].
//
// A session keeps its temporary tables in a [Schema] of its own. Their storage
// is listed as a stray all its life, so that a crash removes it.
//
// # Layout
//
// A checkpoint puts the whole catalog, a [State], in the control file. Between
// checkpoints, each transaction's [Changes] precede its commit record.
//
// # In PostgreSQL
//
// pg_class, pg_attribute, and the pending deletes of storage.c. There the
// catalog is itself heap tables, which would crowd the WAL that we want to read.
package catalog

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"sync"

	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/storage/walrec"
	"github.com/tamsim/tamsim/tam"
	"github.com/tamsim/tamsim/wal"
)

// Storage takes this many file numbers: a table needs some for TOAST, and for a
// key that is InStore.
const filesPerStorage = 4

// Files returns the file numbers that the storage takes.
func (s Storage) Files() (files []tam.FileNumber) {
	for i := range tam.FileNumber(filesPerStorage) {
		files = append(files, s.File+i)
	}
	return files
}

// State is a whole catalog.
type State struct {
	NextFile tam.FileNumber `json:"next_file"`
	Tables   []*Table       `json:"tables"`
	Strays   []Storage      `json:"strays"`
}

// Initial is the State of a new database.
var Initial = State{NextFile: 16384}

// Catalog is the committed catalog, safe for concurrent use.
type Catalog struct {
	// Public is changed only through [Catalog.Apply].
	Public *Schema

	log tam.WAL

	mu       sync.RWMutex
	nextFile tam.FileNumber
	strays   map[tam.FileNumber]Storage

	replayed map[tam.XID]Changes // during recovery: logged, not yet committed
}

// New returns the catalog as of a checkpoint.
func New(log tam.WAL, state State) *Catalog {
	c := &Catalog{
		Public: new(Schema), log: log, nextFile: state.NextFile,
		strays: map[tam.FileNumber]Storage{}, replayed: map[tam.XID]Changes{},
	}
	for _, t := range state.Tables {
		c.Public.Put(t)
	}
	for _, s := range state.Strays {
		c.strays[s.File] = s
	}
	return c
}

// State returns the whole catalog, in order.
func (c *Catalog) State() State {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return State{NextFile: c.nextFile, Tables: c.Public.entries(), Strays: InOrder(c.strays)}
}

// InOrder lists storage by its file numbers.
func InOrder(storage map[tam.FileNumber]Storage) []Storage {
	return slices.SortedFunc(maps.Values(storage), func(a, b Storage) int { return cmp.Compare(a.File, b.File) })
}

// NewStorage numbers new storage and lists it as a stray. The listing is durable
// at once, unless the storage is all in base/: there, recovery removes the files
// of any number that the WAL has not given out, so many tables need no flush.
func (c *Catalog) NewStorage(st *tam.Statement, am string, indexed, inBase bool) (Storage, error) {
	c.mu.Lock()
	s := Storage{File: c.nextFile, AM: am, Indexed: indexed}
	c.addStray(s)
	main, _ := json.Marshal(s)                                                 // which has nothing that could fail
	end, err := c.log.Insert(walrec.NewStorage.New(st.XID, main), st.Counters) // under the lock, so that a crash loses only the last numbers
	c.mu.Unlock()
	if err != nil || inBase {
		return s, err
	}
	return s, c.log.Flush(end)
}

func (c *Catalog) addStray(s Storage) {
	c.strays[s.File] = s
	c.nextFile = max(c.nextFile, s.File+filesPerStorage)
}

// Forget takes a stray off the list, once it has been removed.
func (c *Catalog) Forget(s Storage) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.strays, s.File)
}

// Log writes changes to the WAL. They count only if a commit record follows.
func (c *Catalog) Log(xid tam.XID, changes Changes, counters *tam.Counters) error {
	main, err := json.Marshal(changes)
	if err == nil {
		_, err = c.log.Insert(walrec.ChangeCatalog.New(xid, main), counters)
	}
	return err
}

// Apply makes committed changes, and returns the storage that they leave behind.
func (c *Catalog) Apply(changes Changes) (released []Storage) {
	c.mu.Lock()
	defer c.mu.Unlock()
	released = c.Public.Apply(changes)
	for _, s := range released {
		c.addStray(s)
	}
	for _, t := range changes {
		for _, s := range t.Storages() {
			delete(c.strays, s.File)
		}
	}
	return released
}

// Redo applies a record that bears on the catalog, and ignores any other.
func (c *Catalog) Redo(rec *wal.Record) error {
	var err error
	switch walrec.KindOf(rec) {
	case walrec.NewStorage:
		var s Storage
		err = json.Unmarshal(rec.Main, &s)
		if err == nil {
			c.addStray(s)
		}
	case walrec.ChangeCatalog:
		var changes Changes
		err = json.Unmarshal(rec.Main, &changes)
		c.replayed[rec.XID] = changes
	case walrec.Commit:
		c.Apply(c.replayed[rec.XID])
		delete(c.replayed, rec.XID)
	}
	if err != nil {
		return pgerr.New(pgerr.DataCorrupted, "invalid catalog record at %v: %w", rec.LSN, err)
	}
	return nil
}
