// Package tamtest checks that an access method or an insert buffer keeps the
// contracts of package tam. One call does it:
//
//	func TestConformance(t *testing.T) {
//		if err := tamtest.TestAM(Open); err != nil {
//			t.Fatal(err)
//		}
//	}
//
// # The problem
//
// Most ways to get multi-insert wrong still load a small table correctly. A
// slot kept a moment too long, a callback before the row has its address, or a
// file not synced shows only with the right batch size, or after a crash. The
// kit plays an executor that is as unkind as the contracts allow.
//
// # Invariant
//
// Each rule starts on a new database of its own, on a file system in memory
// that can be crashed. So one broken rule, panic or deadlock does not hide
// another, and the error lists every one.
//
// # In PostgreSQL
//
// There is no counterpart; an AM's author runs the regression suite under
// default_table_access_method. The model is Go's testing/fstest.
package tamtest

import (
	"cmp"
	"errors"
	"fmt"
	"runtime/debug"
	"time"

	"github.com/tamsim/tamsim/slot"
	"github.com/tamsim/tamsim/tam"
)

// TestAM checks an access method, and each optional interface that it has. It
// returns nil, or an error with a line for each rule that is broken.
//
// The AM is opened many times, and must keep its files in [tam.Env.FS] or
// [tam.Env.Pages].
func TestAM(open tam.OpenAM) error {
	var broken []error
	for _, r := range amRules {
		broken = append(broken, checkAM(r, open))
	}
	return errors.Join(broken...)
}

func checkAM(r rule[*database], open tam.OpenAM) error {
	d := &database{open: open}
	return r.verdict(within(patience, func() error {
		err := attempt(func() { d.create(); r.check(d) })
		return cmp.Or(err, attempt(d.close))
	}))
}

// TestBuffer checks an insert buffer, and reports as [TestAM] does.
func TestBuffer(newBuffer tam.NewBuffer) error {
	var broken []error
	for _, r := range bufferRules {
		broken = append(broken, checkBuffer(r, newBuffer))
	}
	return errors.Join(broken...)
}

func checkBuffer(r rule[*subjectBuffer], newBuffer tam.NewBuffer) error {
	return r.verdict(attempt(func() {
		b := new(subjectBuffer)
		b.Buffer = newBuffer(newBufferEnv(new(tam.Counters), &b.files))
		r.check(b)
		b.close()
	}))
}

// rule is one sentence of a contract, and a way to break it.
type rule[Subject any] struct {
	says  string
	check func(Subject)
}

func (r rule[Subject]) verdict(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("broken rule: %s: %w", r.says, err)
}

var amRules = []rule[*database]{
	{"a scan returns the rows that were inserted", checkRoundTrip},
	{"Insert gives each row its own TID, the one that a scan reports", checkTIDs},
	{"no slot is kept after its owner reuses it", checkBorrowing},
	{"a scan stops when its caller does", checkEarlyStop},
	{"a statement sees only what its snapshot allows", checkVisibility},
	{"INSERT…SELECT from the target does not see its own rows", checkSelfInsert},
	{"Drop removes one table, and can be repeated", checkDrop},
	{"sessions can insert and scan at once", checkConcurrency},

	{"multi-insert stores the rows that single inserts do", checkMultiInsert},
	{"InsertBatch does what an Insert for each row does", checkInsertBatch(slot.AsValues)},
	{"InsertBatch does the same with tuples", checkInsertBatch(slot.AsTuples)},
	{"the callback fires once a row, in order", checkCallbackOrder},
	{"the callback gets each row with its TID", checkCallbackTIDs},
	{"the batch callback, if it is called, gets each row in order with its TID", checkBatchCallback},
	{"the callback's error ends the flush and is returned", checkCallbackError},
	{"Flush stores every row so far", checkFlush},
	{"End flushes", checkEnd},
	{"Abort discards the rows that are waiting", checkAbort},

	{"a Durable AM keeps its rows when it is reopened", checkReopen},
	{"a Durable AM keeps committed rows, and no others, through a crash", checkCrash},
	{"a Checker finds nothing in a sound table", checkChecker},
	{"a Sizer's answer grows with the table", checkSizer},
	{"a Locator names a file that exists", checkLocator},
	{"an Exporter writes whole pages", checkExporter},
}

var bufferRules = []rule[*subjectBuffer]{
	{"Drain passes every row, in order", checkBufferOrder},
	{"no slot is kept after its owner reuses it", checkBufferBorrowing},
	{"a TOAST pointer still leads to its value after its slot has moved on", checkBufferToast},
	{"Drain leaves the buffer empty", checkBufferReuse},
	{"Drain stops at the first error and returns it", checkBufferError},
	{"Add reports the memory that is held", checkBufferHeld},
	{"Close closes every temporary file", checkBufferClose},
	{"AddBatch does what an Add for each row does", checkAddBatch},
	{"AddBatch copies the tuples that are not lent", checkLending},
	{"DrainBatch does what Drain does", checkDrainBatch},
}

// failure ends a check, as testing.T's Fatal does. Only attempt recovers it.
type failure struct{ error }

func failf(format string, args ...any) { panic(failure{fmt.Errorf(format, args...)}) }

// must fails the check if the named call did.
func must(call string, err error) {
	if err != nil {
		failf("%s failed: %w", call, err)
	}
}

// patience is far more than any rule needs, even under the race detector.
const patience = time.Minute

// within turns a check that hangs into one that fails. Its goroutine is left behind.
func within(limit time.Duration, check func() error) error {
	done := make(chan error, 1)
	go func() { done <- check() }()
	select {
	case err := <-done:
		return err
	case <-time.After(limit):
		return fmt.Errorf("still waiting after %v: is a lock held across a scan's yield or the callback, or never released?", limit)
	}
}

// attempt runs a check, and returns how it failed or panicked.
func attempt(check func()) (err error) {
	defer func() {
		switch p := recover().(type) {
		case nil:
		case failure:
			err = p.error
		default:
			err = fmt.Errorf("panic: %v\n%s", p, debug.Stack())
		}
	}()
	check()
	return nil
}
