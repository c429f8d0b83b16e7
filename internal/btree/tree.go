package btree

import (
	"cmp"
	"strings"

	"github.com/tamsim/tamsim/internal/base/event"
	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/slot"
	"github.com/tamsim/tamsim/tam"
	"github.com/tamsim/tamsim/tam/bufmgr"
	"github.com/tamsim/tamsim/tam/vfs"
)

// Env is what a database lends its indexes.
type Env struct {
	Pool         *bufmgr.Pool
	Transactions tam.Transactions
	// CreateTemp returns a file for a sort to spill to, which closing removes.
	CreateTemp func() (vfs.File, error)
	// QuoteName spells a column's name for a message.
	QuoteName func(string) string
}

// Def describes an index.
type Def struct {
	Name, Table string
	File        tam.FileNumber
	Desc        *slot.Desc // the table's
	Columns     []int      // positions in Desc
	Unique      bool
	Fillfactor  int // of leaves, in per cent; 0 is the default
	Unlogged    bool
}

// MaxColumns is the most that a key may have.
const MaxColumns = 32

const defaultFillfactor = 90

// Tree is an index as one statement has it open, on one goroutine.
type Tree struct {
	// Rows and Wait serve the check of a unique index. Wait blocks until a
	// transaction has ended, or fails.
	Rows tam.Fetcher
	Wait func(tam.XID) error

	// KeepLeaf has Find try the leaf where it last ended before it descends.
	KeepLeaf bool

	env  *Env
	def  Def
	key  *Key
	st   *tam.Statement
	pool *bufmgr.Client
	fork *bufmgr.Fork

	// Guesses that save pins. Each is tested before it is trusted.
	root, rightmostLeaf, lastLeaf uint32

	path     []step // of the last descent, from the root to the leaf's parent
	gathered batch  // for MultiInsert
	counts   counts

	// Memory that is used over and over.
	entry, fetched []byte
	main, data     []byte // of a record
	items          []Tuple
	gaps           []gap
}

type counts struct{ entries, descents, splits, deduplications, cleared, waits, records, bytes int64 }

// Open returns an index that exists.
func Open(env *Env, st *tam.Statement, def Def) (*Tree, error) {
	fork, err := env.Pool.Open(def.File, bufmgr.Main)
	if err != nil {
		return nil, err
	}
	def.Fillfactor = cmp.Or(def.Fillfactor, defaultFillfactor)
	key := NewKey(def.Desc, def.Columns)
	t := &Tree{env: env, def: def, key: key, st: st, pool: st.Use(env.Pool, tam.Relation{Unlogged: def.Unlogged}), fork: fork, gathered: batch{key: key}}
	t.reportOpen()
	return t, nil
}

// Report adds the tree's work so far to the statement's counters.
func (t *Tree) Report() {
	c := t.st.Counters
	c.Add("index entries", t.counts.entries)
	c.Add("index descents", t.counts.descents)
	c.Add("index splits", t.counts.splits)
	c.Add("index deduplications", t.counts.deduplications)
	c.Add("index entries cleared", t.counts.cleared)
	c.Add("index waits", t.counts.waits)
	c.Add("index WAL records", t.counts.records)
	c.Add("index WAL bytes", t.counts.bytes)
	t.counts = counts{}
}

// appendEntry appends the row's entry, or refuses it as too long.
func (t *Tree) appendEntry(dst []byte, row *slot.Slot) ([]byte, error) {
	grown, err := t.key.appendEntry(dst, row)
	switch size := len(grown) - len(dst); {
	case err != nil:
		return dst, err
	case size <= maxTupleSize:
		return grown, nil
	case size > sizeBits:
		return dst, pgerr.New(pgerr.ProgramLimitExceeded, "index row requires %d bytes, maximum size is %d", size, sizeBits)
	default:
		return dst, pgerr.New(pgerr.ProgramLimitExceeded, `index row size %d exceeds btree version %d maximum %d for index "%s"`,
			size, version, maxTupleSize, t.def.Name).
			WithDetail(`Index row references tuple %v in relation "%s".`, row.TID(), t.def.Table).
			WithHint("Values larger than 1/3 of a buffer page cannot be indexed.\n"+
				"Consider a function index of an MD5 hash of the value, or use full text indexing.").
			WithConstraint(t.def.Table, t.def.Name)
	}
}

// describe returns an entry's key as PostgreSQL's messages show it: (a, b)=(1, x).
func (t *Tree) describe(entry Tuple) string {
	var names []string
	for _, c := range t.key.columns {
		names = append(names, t.env.QuoteName(c.Name))
	}
	return "(" + strings.Join(names, ", ") + ")=" + t.key.Text(entry)
}

func (t *Tree) corrupted(block uint32, fault error) error {
	return pgerr.New(pgerr.IndexCorrupted, `index "%s" contains corrupted page at block %d`, t.def.Name, block).
		WithDetail("In %s: %v.", t.fork.Place(block), fault).WithHint("Drop the index and create it again.")
}

// pin returns a page that is safe to read: each is verified when it has come
// from disk. The caller holds the tree's mutex, and no content lock.
func (t *Tree) pin(block uint32) (*bufmgr.Buffer, error) {
	if block >= t.fork.Blocks() {
		return nil, t.corrupted(block, errBeyondEnd)
	}
	b, err := t.pool.Pin(t.fork, block, nil)
	if err != nil || b.Verified {
		return b, err
	}
	if fault := t.key.Verify(Node{b.Page}, block); fault != nil {
		b.Unpin()
		return nil, t.corrupted(block, fault)
	}
	b.Verified = true
	return b, nil
}

// pinNew adds a page to the file. If the change that wants it fails, the page
// stays empty, and nothing leads to it.
func (t *Tree) pinNew() (*bufmgr.Buffer, error) {
	block, err := t.pool.Extend(t.fork, 1)
	if err != nil {
		return nil, err
	}
	b, err := t.pool.PinBlank(t.fork, block)
	if err == nil {
		b.Verified = true // we are about to write all of it
	}
	return b, err
}

func (t *Tree) reportOpen() {
	if t.st.Observer == nil {
		return
	}
	e := event.IndexOpened{Index: t.def.Name, File: uint32(t.def.File)}
	for _, c := range t.key.columns {
		e.Columns, e.Types = append(e.Columns, c.Name), append(e.Types, c.Type.String())
	}
	t.st.Observer(e)
}

// reportDescent tells of the last descent, which took p to a leaf.
func (t *Tree) reportDescent(p probe, leaf uint32) {
	if t.st.Observer == nil {
		return
	}
	e := event.Descent{File: uint32(t.def.File), Key: t.key.Text(p.Tuple)}
	for _, above := range t.path {
		e.Blocks = append(e.Blocks, above.block)
	}
	e.Blocks = append(e.Blocks, leaf)
	t.st.Observer(e)
}
