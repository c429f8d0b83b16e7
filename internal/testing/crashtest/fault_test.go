package crashtest

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/tam/vfs"
)

// fault is something that goes wrong at one of a script's operations.
type fault struct {
	name    string
	strikes func(vfs.Op) bool
	errno   error // of that operation; nil cancels the statement instead
	lasts   bool  // every later one fails too, until the script has stopped

	code     pgerr.Code // of the statement, if it is the same everywhere
	undone   bool       // the failed step did not commit, and the database carries on
	readOnly bool       // the database must refuse all further writes
}

func anyOp(vfs.Op) bool { return true }

func isOneOf(kinds ...vfs.OpKind) func(vfs.Op) bool {
	return func(op vfs.Op) bool { return slices.Contains(kinds, op.Kind) }
}

var faults = []fault{
	{name: "one operation fails", strikes: anyOp, errno: syscall.EIO},
	// What the dead process left unsynced is still there for recovery to read,
	// and still at risk in the next crash.
	{name: "the process dies", strikes: anyOp, errno: syscall.EIO, lasts: true},
	{
		name: "a sync fails", errno: syscall.EIO, readOnly: true,
		strikes: isOneOf(vfs.OpSyncDir, vfs.OpSync),
	},
	// Writes into reserved space go on working.
	{
		name: "the disk fills", errno: syscall.ENOSPC, lasts: true, code: pgerr.DiskFull, undone: true,
		strikes: isOneOf(vfs.OpAllocate, vfs.OpCreate),
	},
	{name: "the user cancels", strikes: anyOp, code: pgerr.QueryCanceled, undone: true},
}

// trial is one run of a script into a fault.
type trial struct {
	fault
	*player
	mem    *vfs.Mem
	ops    atomic.Int64 // that the fault could have struck
	struck atomic.Pointer[vfs.Op]
	over   atomic.Bool
	pebble atomic.Bool // it struck one of Pebble's files
}

// try plays s with f at its n-th opportunity, counting from 1.
func try(s *script, f fault, n int64) (*trial, error) {
	t := &trial{fault: f, player: &player{script: s}, mem: vfs.NewMem()}
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	t.fs = watch(t.mem, func(op vfs.Op) error {
		if t.over.Load() || !f.strikes(op) {
			return nil
		}
		switch first := t.ops.Add(1) == n; {
		case first:
			t.struck.Store(&op)
		case t.struck.Load() == nil || !f.lasts:
			return nil
		}
		if f.errno == nil {
			cancel()
			return nil
		}
		if strings.Contains(op.Path, "pebble") {
			t.pebble.Store(true)
		}
		return &fs.PathError{Op: "injected", Path: op.Path, Err: f.errno}
	})
	return t, t.play(ctx)
}

// judge checks what is left after the script ended with failure, or nil.
func (t *trial) judge(failure error, rng *rand.Rand) error {
	defer t.stop()
	allowed := t.possible(t.done.Load())
	if t.undone {
		allowed = allowed[:1]
	}
	if failure != nil && t.code != "" && codeOf(failure) != t.code {
		return fmt.Errorf("the error has SQLSTATE %s, want %s", codeOf(failure), t.code)
	}
	if t.lasts && !t.undone {
		t.stop()
	}
	t.over.Store(true)
	if t.db != nil {
		later, err := t.goOn(allowed)
		if err != nil {
			return err
		}
		if later != nil {
			allowed = []state{later}
		}
	}
	if rng.IntN(2) == 0 {
		return wrap("after a crash", verifyDisk(crash(t.mem, rng), allowed, rng, 0))
	}
	t.stop()
	return wrap("after reopening", verifyDisk(t.mem, allowed, rng, 1))
}

// goOn uses the database that met the fault. It may refuse, but may not be
// wrong. If it takes a commit, goOn returns the state that must now last.
func (t *trial) goOn(allowed []state) (state, error) {
	mayRefuse := !t.undone || t.pebble.Load()
	t.sessions[true].Close()
	seen, err := observe(t.db)
	switch {
	case err != nil && !mayRefuse:
		return nil, err
	case err != nil:
		return nil, nil
	case !slices.ContainsFunc(allowed, func(s state) bool { return maps.Equal(s, seen) }):
		return nil, fmt.Errorf("before reopening, the tables are\n%v\nand not one of\n%v", seen, allowed)
	}
	_, err = t.sessions[false].Exec(context.Background(), "CREATE TABLE probe AS SELECT 1 AS id, 'x' AS v")
	switch {
	case err == nil && t.readOnly && t.struck.Load() != nil:
		return nil, errors.New("the database took a write after a failed sync")
	case err == nil:
		return observe(t.db)
	case mayRefuse:
		return nil, nil
	}
	return nil, err
}

// strike tries a fault at about so many of a script's operations, evenly spread.
func strike(t *testing.T, s *script, f fault, seed uint64, places int) (felt int) {
	count, err := try(s, f, 0)
	if count.stop(); err != nil {
		t.Fatal(err)
	}
	rng, ops := rand.New(rand.NewPCG(seed, 4)), count.ops.Load()
	stride := max(ops/int64(places), 1)
	for n := 1 + rng.Int64N(stride); n <= ops; n += stride {
		trial, failure := try(s, f, n)
		if err := trial.judge(failure, rng); err != nil {
			t.Errorf("seed %d, operation %d (%+v), %s, which ended with %v:\n%v", seed, n, trial.struck.Load(), trial.position(), failure, err)
		}
		if failure != nil {
			felt++
		}
	}
	t.Logf("one in %d of %d operations; %d failed a statement", stride, ops, felt)
	return felt
}

func TestFault(t *testing.T) {
	places := scale(2, 5, 60)
	if os.Getenv("TAMSIM_LONG") == "all" {
		places = math.MaxInt
	}
	for i, f := range faults {
		t.Run(f.name, func(t *testing.T) {
			if strike(t, rehearsedTour(), f, uint64(i), places) == 0 && places > 10 {
				t.Error("no statement failed")
			}
		})
	}
}

func TestFaultInALongWorkload(t *testing.T) {
	if scale(0, 0, 1) == 0 {
		t.Skip("only with TAMSIM_LONG")
	}
	for i, f := range faults {
		t.Run(f.name, func(t *testing.T) {
			seed := uint64(100 + i)
			strike(t, rehearse(ramble(seed, 40)), f, seed, 12)
		})
	}
}

// A process that dies while it makes the database leaves names that were never
// synced. The next one must not build on them as they are.
func TestDeathDuringCreation(t *testing.T) {
	s, rng := rehearse(nil), rand.New(rand.NewPCG(0, 6))
	dies := fault{strikes: isOneOf(vfs.OpSyncDir, vfs.OpSync), errno: syscall.EIO, lasts: true}
	for n := int64(1); ; n++ {
		trial, failure := try(s, dies, n)
		if trial.stop(); failure == nil {
			return
		}
		db := must(open(trial.mem))
		committed := must(carryOn(db, nil))
		disk := trial.mem.Crash(0, nil)
		if err := errors.Join(db.Close(), verifyDisk(disk, []state{committed}, rng, 0)); err != nil {
			t.Errorf("death at sync %d, of %q: %v", n, trial.struck.Load().Path, err)
		}
	}
}
