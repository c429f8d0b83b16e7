package tam

import (
	"context"
	"fmt"

	"github.com/tamsim/tamsim/internal/base/counter"
	"github.com/tamsim/tamsim/internal/base/simd"
	"github.com/tamsim/tamsim/tam/bufmgr"
)

// Counters are a statement's exact counts of work. An AM adds to the fields
// that fit it, and makes its own with Add.
type Counters = counter.Set

// SIMD is the instruction set that a statement's kernels may use.
type SIMD = simd.Level

// The instruction sets that every machine has.
const (
	SIMDAuto = simd.Auto // the best that there is
	SIMDOff  = simd.Off  // each kernel's plain twin
)

// Statement is the command on whose behalf an AM is called.
type Statement struct {
	// Context ends when the statement is cancelled. A loop that may run long
	// without yielding a row should check it.
	Context context.Context

	// XID and CID are what inserted rows must carry. XID is 0 if the statement
	// only reads.
	XID XID
	CID uint32

	Snapshot Snapshot
	Counters *Counters
	Settings Settings
	SIMD     SIMD

	// TargetBlocks is the session's memory of where it last inserted in each
	// table, for the AM to read and write.
	TargetBlocks map[FileNumber]uint32

	// Observer takes the statement's events, and Trace a step told in the AM's
	// own words. Each is nil unless someone is listening.
	Observer Observer
	Trace    func(line string)
}

// Use returns the buffer pool as the statement uses it for one relation.
func (st *Statement) Use(pool *bufmgr.Pool, rel Relation) *bufmgr.Client {
	kernel := "auto"
	if st.Settings != nil {
		kernel = st.Settings.Text("tamsim.page_checksum")
	}
	c := pool.NewClient(st.Counters, kernel, st.SIMD)
	c.Observer, c.Unlogged = st.Events(), rel.Unlogged
	return c
}

// Tracef narrates one step. On a path taken for each row, test Trace first:
// the arguments cost an allocation even when nobody listens.
func (st *Statement) Tracef(format string, args ...any) {
	if st.Trace != nil {
		st.Trace(fmt.Sprintf(format, args...))
	}
}

// Snapshot decides which rows a statement sees. Its answers never change.
type Snapshot interface {
	// Visible reports whether the transaction committed before the statement
	// began, or is the statement's own and cid an earlier command in it. The
	// second rule is why INSERT…SELECT from its own target ends.
	Visible(xid XID, cid uint32) bool
}
