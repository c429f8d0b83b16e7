package xact

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/tam"
)

func newManager() *Manager {
	m := &Manager{locks: map[string]*tableLock{}}
	m.changed.L = &m.mu
	return m
}

// ask requests the lock of one table on another goroutine, and returns once it is granted,
// refused or waiting.
func ask(t *testing.T, tx *Tx, mode Mode) chan error {
	outcome := make(chan error, 1)
	go func() { outcome <- tx.Lock(t.Context(), "t", mode, time.Minute) }()
	synctest.Wait()
	return outcome
}

func expect(t *testing.T, outcome chan error, want string) {
	t.Helper()
	synctest.Wait()
	got := "waiting"
	if len(outcome) > 0 {
		got = "granted"
		if err := <-outcome; err != nil {
			got = string(pgerr.From(err).Code)
		}
	}
	if got != want {
		t.Fatalf("the request is %s, want %s", got, want)
	}
}

func TestDDLIsNotStarved(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := newManager()
		early, ddl, late := m.Begin(), m.Begin(), m.Begin()
		expect(t, ask(t, early, Share), "granted")
		ddlLock := ask(t, ddl, Exclusive)
		lateLock := ask(t, late, Share)
		expect(t, ask(t, early, Share), "granted")
		expect(t, lateLock, "waiting")

		early.End(tam.Committed)
		expect(t, ddlLock, "granted")
		expect(t, lateLock, "waiting")
		ddl.End(tam.Committed)
		expect(t, lateLock, "granted")
		if late.End(tam.Committed); len(m.locks) != 0 {
			t.Errorf("%d locks are left", len(m.locks))
		}
	})
}

func TestTimeoutLetsTheQueueMove(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := newManager()
		expect(t, ask(t, m.Begin(), Share), "granted")
		ddlLock := ask(t, m.Begin(), Exclusive)
		time.Sleep(time.Second)
		lateLock := ask(t, m.Begin(), Share)
		time.Sleep(time.Minute - time.Second)
		expect(t, ddlLock, "55P03")
		expect(t, lateLock, "granted")
	})
}

func TestDeadlockFailsOneSide(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := newManager()
		a, b := m.Begin(), m.Begin()
		expect(t, ask(t, a, Share), "granted")
		expect(t, ask(t, b, Share), "granted")
		upgrade := ask(t, a, Exclusive)
		expect(t, ask(t, b, Exclusive), "40P01")
		b.End(tam.Aborted)
		expect(t, upgrade, "granted")
	})
}

func askFor(t *testing.T, tx *Tx, table string, mode Mode) chan error {
	outcome := make(chan error, 1)
	go func() { outcome <- tx.Lock(t.Context(), table, mode, 0) }()
	synctest.Wait()
	return outcome
}

func TestNoTimeoutWaitsForEver(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := newManager()
		holder := m.Begin()
		expect(t, askFor(t, holder, "t", Share), "granted")
		waiter := askFor(t, m.Begin(), "t", Exclusive)
		time.Sleep(24 * time.Hour)
		expect(t, waiter, "waiting")
		holder.End(tam.Committed)
		expect(t, waiter, "granted")
	})
}

// The reader holds u and queues for t behind DDL, which waits for the writer. The
// writer then wants u. Nobody need fail, since the reader can go before the DDL.
func TestCircleThroughAQueueIsNoDeadlock(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := newManager()
		writer, ddl, reader := m.Begin(), m.Begin(), m.Begin()
		expect(t, askFor(t, writer, "t", Share), "granted")
		expect(t, askFor(t, reader, "u", Share), "granted")
		ddlLock := askFor(t, ddl, "t", Exclusive)
		readerLock := askFor(t, reader, "t", Share)
		expect(t, readerLock, "waiting")
		writerLock := askFor(t, writer, "u", Exclusive)
		expect(t, readerLock, "granted")

		// This circle is of holders alone.
		expect(t, askFor(t, reader, "t", Exclusive), "40P01")
		reader.End(tam.Aborted)
		expect(t, writerLock, "granted")
		writer.End(tam.Committed)
		expect(t, ddlLock, "granted")
	})
}
