package tamtest

import (
	"errors"
	"io"
	"iter"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tamsim/tamsim"
	"github.com/tamsim/tamsim/heap"
	"github.com/tamsim/tamsim/internal/storage/kv"
	"github.com/tamsim/tamsim/slot"
	"github.com/tamsim/tamsim/tam"
	"github.com/tamsim/tamsim/tam/lsm"
	"github.com/tamsim/tamsim/tam/vfs"
	"github.com/tamsim/tamsim/wal"
)

var everyType, _ = descOf(nil)

func checkAM(r rule, open tam.OpenAM) error { return r.run(everyType, tamsim.WithAM(subject, open)) }

// A bug is a word from the rule that it breaks, then what it does.
type bug string

const (
	noBug bug = ""

	losesNulls        bug = "rows that were inserted: turns NULL into a value"
	repeatsTID        bug = "its own TID: gives every row the same"
	keepsSlot         bug = "no slot is kept: buffers the caller's slots"
	ignoresYield      bug = "scan stops: goes on"
	seesAll           bug = "snapshot allows: shows uncommitted rows"
	ignoresCID        bug = "its own rows: ignores command ids"
	dropsOnce         bug = "Drop removes: fails if the table is gone"
	sharesTable       bug = "at once: lets one statement's XID stand for another's"
	losesRowOfBatch   bug = "single inserts do: skips a row when a batch has 1000"
	shortensBatch     bug = "InsertBatch does: skips the last row"
	keepsTuples       bug = "with tuples: buffers the caller's bytes"
	restartsOrdinals  bug = "once a row: counts from 0 in each batch"
	callsBackEarly    bug = "with its TID: calls back before it writes"
	skipsLastBatch    bug = "batch callback: is not called for a short batch"
	swallowsError     bug = "callback's error: ignores it"
	ignoresFlush      bug = "Flush stores: does nothing"
	endDiscards       bug = "End flushes: discards"
	abortFlushes      bug = "Abort discards: flushes"
	forgets           bug = "reopened: keeps its store in memory"
	neverSyncs        bug = "through a crash: syncs only when closed"
	criesWolf         bug = "Checker finds nothing: always reports"
	weighsNothing     bug = "Sizer's answer: is always 0"
	namesNoFile       bug = "Locator names: makes one up"
	exportsHalfOfPage bug = "Exporter writes: stops early"
)

// buggyAM is lsm with one bug, and a multi-insert of its own to hold bugs.
type buggyAM struct {
	tam.AM
	bug     bug
	private *kv.DB
	dropped map[tam.FileNumber]bool
	lastXID atomic.Uint32
}

func (b bug) open(env tam.Env) (tam.AM, error) {
	a := &buggyAM{bug: b, dropped: map[tam.FileNumber]bool{}}
	if b == forgets {
		env.FS = vfs.NewMem()
	}
	a.private = kv.New(env.FS, env.Dir+"/private", func(error) {})
	if b == forgets || b == neverSyncs {
		env.Store = a.private.Store
	}
	var err error
	a.AM, err = lsm.Open(env)
	switch b {
	case criesWolf:
		return checker{a}, err
	case weighsNothing:
		return sizer{a}, err
	case namesNoFile:
		return locator{a}, err
	case exportsHalfOfPage:
		return exporter{a}, err
	}
	return a, err
}

type (
	checker  struct{ tam.AM }
	sizer    struct{ tam.AM }
	locator  struct{ tam.AM }
	exporter struct{ tam.AM }
)

func (checker) Check(_ *tam.Statement, _ tam.Relation, report func(string)) error {
	report("wolf")
	return nil
}
func (sizer) Size(tam.Relation) (int64, error) { return 0, nil }
func (locator) Path(tam.Relation) string       { return "nowhere" }
func (exporter) Export(_ *tam.Statement, _ tam.Relation, w io.Writer) error {
	_, err := w.Write(make([]byte, 4096))
	return err
}

func (*buggyAM) Traits() tam.Traits { return tam.Traits{Shape: slot.AsTuples} }
func (*buggyAM) Durable() bool      { return true }
func (a *buggyAM) Close() error     { return a.private.Close() }

func (a *buggyAM) Drop(file tam.FileNumber) error {
	if a.bug == dropsOnce && a.dropped[file] {
		return errors.New("no such table")
	}
	a.dropped[file] = true
	return a.AM.Drop(file)
}

type snapshotFunc func(tam.XID, uint32) bool

func (f snapshotFunc) Visible(xid tam.XID, cid uint32) bool { return f(xid, cid) }

func (a *buggyAM) Open(st *tam.Statement, rel tam.Relation, opts tam.InsertOptions) (tam.Table, error) {
	own := *st
	own.Snapshot = snapshotFunc(func(xid tam.XID, cid uint32) bool {
		return a.bug == seesAll || a.bug == ignoresCID && xid == st.XID || st.Snapshot.Visible(xid, cid)
	})
	if st.XID != 0 {
		a.lastXID.Store(uint32(st.XID))
	}
	t, err := a.AM.Open(&own, rel, opts)
	return &buggyTable{Table: t, am: a, st: &own}, err
}

type buggyTable struct {
	tam.Table
	am *buggyAM
	st *tam.Statement
}

func (t *buggyTable) Insert(row *slot.Slot) error {
	switch t.am.bug {
	case sharesTable:
		t.st.XID = tam.XID(t.am.lastXID.Load())
	case repeatsTID:
		defer row.SetTID(slot.TID{Offset: 1})
	case losesNulls:
		if values, err := row.Values(); err == nil && values[2].IsNull() {
			values[2] = slot.BoolDatum(false)
			row.StoreVirtual(values)
		}
	}
	return t.Table.Insert(row)
}

func (t *buggyTable) Scan() iter.Seq2[*slot.Slot, error] {
	return func(yield func(*slot.Slot, error) bool) {
		for row, err := range t.Table.Scan() {
			if !yield(row, err) && t.am.bug != ignoresYield {
				return
			}
		}
	}
}

func (t *buggyTable) BeginMultiInsert(opts tam.MultiOptions) (tam.MultiInsert, error) {
	return &buggyInsert{table: t, bug: t.am.bug, opts: opts}, nil
}

type buggyInsert struct {
	table   *buggyTable
	bug     bug
	opts    tam.MultiOptions
	waiting []*slot.Slot
	ordinal int64
}

func (m *buggyInsert) Insert(row *slot.Slot, _ int) error {
	if m.bug != keepsSlot {
		lent := row
		row = slot.New(lent.Desc(), nil)
		if err := row.CopyFrom(lent, new(slot.Arena)); err != nil {
			return err
		}
	}
	if m.waiting = append(m.waiting, row); len(m.waiting) == m.opts.MaxRows {
		return m.flush()
	}
	return nil
}

func (m *buggyInsert) InsertBatch(rows *slot.Batch) (err error) {
	n := rows.Len()
	if m.bug == shortensBatch {
		n--
	}
	for i := 0; i < n && err == nil; i++ {
		row := slot.New(rows.Desc, nil)
		rows.Store(i, row)
		if m.bug == keepsTuples && rows.Shape == slot.AsTuples {
			m.waiting = append(m.waiting, row)
		} else {
			err = m.Insert(row, 0)
		}
	}
	return err
}

func (m *buggyInsert) flush() error {
	rows := m.waiting
	m.waiting = nil
	if m.bug == losesRowOfBatch && len(rows) == 1000 {
		rows = rows[1:]
	}
	if m.bug == restartsOrdinals {
		m.ordinal = 0
	}
	first, second := m.table.Insert, m.callBack
	if m.bug == callsBackEarly {
		first, second = second, first
	}
	for _, row := range rows {
		if err := errors.Join(first(row), second(row)); err != nil && m.bug != swallowsError {
			return err
		}
	}
	if m.opts.OnFlushBatch == nil || len(rows) == 0 || m.bug == skipsLastBatch && len(rows) < m.opts.MaxRows {
		return nil
	}
	return m.opts.OnFlushBatch(m.ordinal-int64(len(rows)), rows)
}

func (m *buggyInsert) callBack(row *slot.Slot) error {
	m.ordinal++
	return m.opts.OnFlush(m.ordinal-1, row)
}

func (m *buggyInsert) flushIf(yes bool) error {
	if !yes {
		return nil
	}
	return m.flush()
}

func (m *buggyInsert) Flush() error { return m.flushIf(m.bug != ignoresFlush) }
func (m *buggyInsert) End() error   { return m.flushIf(m.bug != endDiscards) }
func (m *buggyInsert) Abort()       { _ = m.flushIf(m.bug == abortFlushes) }

// targets returns the bug that is aimed at each rule, and fails if one has none.
func targets(t *testing.T, rules []rule, bugs ...bug) iter.Seq2[rule, bug] {
	if len(bugs) != len(rules) {
		t.Fatalf("%d bugs for %d rules", len(bugs), len(rules))
	}
	return func(yield func(rule, bug) bool) {
		for i, r := range rules {
			if word, _, _ := strings.Cut(string(bugs[i]), ":"); !strings.Contains(r.says, word) {
				t.Fatalf("bug %q is not aimed at rule %q", bugs[i], r.says)
			}
			if !yield(r, bugs[i]) {
				return
			}
		}
	}
}

func TestEachRuleCatchesItsBrokenAM(t *testing.T) {
	for r, b := range targets(t, amRules,
		losesNulls, repeatsTID, keepsSlot, ignoresYield, seesAll, ignoresCID, dropsOnce, sharesTable,
		losesRowOfBatch, restartsOrdinals, callsBackEarly, swallowsError, ignoresFlush, endDiscards, abortFlushes,
		shortensBatch, keepsTuples, skipsLastBatch,
		forgets, neverSyncs, criesWolf, weighsNothing, namesNoFile, exportsHalfOfPage,
	) {
		if err := checkAM(r, noBug.open); err != nil {
			t.Errorf("with no bug: %v", err)
		}
		if err := checkAM(r, b.open); err == nil {
			t.Errorf("%q went unnoticed", b)
		} else {
			t.Logf("%.200v", err)
		}
	}
}

func TestEveryBrokenRuleIsListed(t *testing.T) {
	err := TestAM(func(env tam.Env) (tam.AM, error) {
		am, err := endDiscards.open(env)
		return locator{am}, err
	})
	want := "broken rule: End flushes: after End, the sequence of callbacks lacks row 100\n" +
		"broken rule: a Locator names a file that exists: looking for the file failed: "
	if err == nil || !strings.HasPrefix(err.Error(), want) {
		t.Errorf("got %v\nwant %s…", err, want)
	}
}

func TestADeadlockIsReported(t *testing.T) {
	lock := make(chan error)
	defer close(lock)
	err := within(time.Millisecond, func() error { return <-lock })
	if err == nil || !strings.Contains(err.Error(), "is a lock held") {
		t.Errorf("got %v", err)
	}
}

// lazyRedoer is the heap, whose records go to a Redo that ignores them.
type lazyRedoer struct {
	tam.AM
	tam.Redoer
}

func (lazyRedoer) Redo(*wal.Record) error { return nil }
func (lazyRedoer) Durable() bool          { return true }

// refusingRedoer is the heap, but for one kind of record that it cannot read back.
type refusingRedoer struct {
	heap.AM
	rmgr wal.RmgrID
	kind uint8
}

func (r refusingRedoer) Redo(rec *wal.Record) error {
	if rec.Rmgr == r.rmgr && rec.Info&0x70 == r.kind {
		return errRefused
	}
	return r.AM.Redo(rec)
}

func TestACrashReplaysTheRarerRecords(t *testing.T) {
	for name, r := range map[string]refusingRedoer{"LOCK": {rmgr: 10, kind: 0x60}, "VISIBLE": {rmgr: 9, kind: 0x40}} {
		err := checkAM(optionalRules[1], func(env tam.Env) (_ tam.AM, err error) {
			r.AM, err = heap.Wrap(env, nil)
			return r, err
		})
		if err == nil || !strings.Contains(err.Error(), errRefused.Error()) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestACrashDependsOnRedo(t *testing.T) {
	err := checkAM(optionalRules[1], func(env tam.Env) (tam.AM, error) {
		am, err := heap.Open(env)
		return lazyRedoer{am, am.(tam.Redoer)}, err
	})
	if err == nil || !strings.Contains(err.Error(), "the table lacks row") {
		t.Errorf("got %v", err)
	}
}
