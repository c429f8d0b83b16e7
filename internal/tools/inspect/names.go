package inspect

import (
	"fmt"

	"github.com/tamsim/tamsim/internal/engine/sequence"
	"github.com/tamsim/tamsim/internal/rmgr"
	"github.com/tamsim/tamsim/internal/storage/heapwal"
	"github.com/tamsim/tamsim/wal"
)

var managers = func() rmgr.Table {
	t := rmgr.New(nil, nil)
	t[heapwal.Heap].Records, t[heapwal.Heap2].Records, t[sequence.Rmgr].Records = heapwal.Records{}, heapwal.Records{}, sequence.Records{}
	return t
}()

// KindName returns a name such as "Heap2/MULTI_INSERT+INIT", as pg_waldump's
// statistics have it.
func KindName(r *wal.Record) string { return managers.Kind(r) }

func forkSuffix(fork wal.Fork) string {
	if suffixes := []string{"", "_fsm", "_vm", "_init"}; int(fork) < len(suffixes) {
		return suffixes[fork]
	}
	return fmt.Sprintf("_fork%d", fork)
}
