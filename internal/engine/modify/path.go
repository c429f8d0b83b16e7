package modify

import (
	"cmp"

	"github.com/tamsim/tamsim/internal/base/simd"
	"github.com/tamsim/tamsim/internal/engine/settings"
	"github.com/tamsim/tamsim/slot"
	"github.com/tamsim/tamsim/tam"
)

// Path is the way that a statement's rows will reach their table. The settings
// choose it, and the statement and the access method may then narrow it.
type Path struct {
	IsCopy bool

	settings *settings.State
	single   string // why rows are stored one at a time; "" for multi-insert
	maxRows  int
	maxBytes int
	options  tam.InsertOptions

	returning returning
	verdict   // in when.go
	notes     // for EXPLAIN
}

const noRing = -1

// NewPath applies the settings to a kind of statement for which PostgreSQL would
// use the given options.
func NewPath(set *settings.State, batching settings.Batching, postgres tam.InsertOptions) *Path {
	p := &Path{
		settings: set,
		maxRows:  set.BatchRows,
		maxBytes: batching.Bytes,
		options: tam.InsertOptions{
			Bulk:        set.BulkState.On(postgres.Bulk),
			RingSize:    cmp.Or(set.RingSize, noRing),
			SkipFSM:     !set.UseFSM.On(!postgres.SkipFSM),
			Frozen:      postgres.Frozen,
			WriteBehind: set.WriteBehind,
			FusedFill:   set.FusedFill && set.SIMD.Resolve() != simd.Off,
		},
	}
	if batching.Method == settings.Single {
		p.single = batching.Setting + " is single"
	}
	return p
}

// SingleIf gives up batching if the condition holds. The first reason is kept.
func (p *Path) SingleIf(condition bool, why string) {
	if condition && p.single == "" {
		p.single = why
	}
}

// buffer names the kind of buffer in which rows wait. PostgreSQL's COPY buffers
// them in the access method's own kind of slot, so tuples are not forced on one
// that asks for values.
func (p *Path) buffer(traits tam.Traits) string {
	if p.settings.Buffer == "heap" && traits.Shape == slot.AsValues {
		return "virtual"
	}
	return p.settings.Buffer
}

// sizeOf returns what a query's row counts toward the byte limit, if there is one.
func (p *Path) sizeOf(row *slot.Slot) int {
	if p.maxBytes == 0 || p.single != "" {
		return 0
	}
	return row.Size()
}

// byBatch reports whether many rows may pass in one call.
func (p *Path) byBatch() bool { return p.settings.ByBatch && p.single == "" }

// byLeaf reports whether index entries may be gathered. Whatever needs each row
// stored at once needs it indexed, too.
func (p *Path) byLeaf() bool { return p.settings.ByLeaf && p.single == "" }
