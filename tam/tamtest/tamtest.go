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
	"slices"
	"time"

	"github.com/tamsim/tamsim"
	"github.com/tamsim/tamsim/slot"
	"github.com/tamsim/tamsim/tam"
	"github.com/tamsim/tamsim/tam/vfs"
)

// TestAM checks an access method, and each optional interface that it has. It
// returns nil, or an error with a line for each rule that is broken.
//
// The AM is opened many times, and must keep its files in [tam.Env.FS] or
// [tam.Env.Pool]. Statements run with a small pool, and otherwise with the defaults
// of tamsim's settings and of those that are given.
func TestAM(open tam.OpenAM, settings ...tam.Setting) error {
	return TestAMOfTypes(open, nil, settings...)
}

// TestAMOfTypes is [TestAM] for an access method that takes only some types. One of
// them must hold each row's number: an integer, a float, numeric, text or varchar.
func TestAMOfTypes(open tam.OpenAM, types []slot.Type, settings ...tam.Setting) error {
	return checkAll(amRules, types, settings, tamsim.WithAM(subject, open))
}

// TestBuffer checks an insert buffer, and reports as [TestAM] does.
func TestBuffer(newBuffer tam.NewBuffer, settings ...tam.Setting) error {
	return checkAll(bufferRules, nil, settings, tamsim.WithBuffer(subject, newBuffer))
}

var amRules = slices.Concat(tableRules, multiInsertRules, optionalRules)

func checkAll(rules []rule, types []slot.Type, settings []tam.Setting, options ...tamsim.Option) error {
	desc, err := descOf(types)
	if err != nil {
		return err
	}
	for _, setting := range settings {
		options = append(options, tamsim.WithCustomSetting(setting))
	}
	var broken []error
	for _, r := range rules {
		if err := within(patience, func() error { return r.run(desc, options...) }); err != nil {
			broken = append(broken, fmt.Errorf("broken rule: %s: %w", r.says, err))
		}
	}
	return errors.Join(broken...)
}

// rule is one sentence of a contract, and a way to break it.
type rule struct {
	says  string
	check func(*database)
}

func (r rule) run(desc *slot.Desc, options ...tamsim.Option) error {
	d := &database{desc: desc, options: options}
	err := attempt(func() { d.open(vfs.NewMem()); r.check(d) })
	if d.db == nil {
		return err
	}
	if err != nil { // the subject may still hold a lock, for which a last checkpoint would wait
		d.engine.FS.Fail(err)
	}
	return cmp.Or(err, d.db.Close())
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
