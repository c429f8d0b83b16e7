package crashtest

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tamsim/tamsim/tam/vfs"
)

func TestManyTablesShareTheirSyncs(t *testing.T) {
	var syncs atomic.Int64
	mem := vfs.NewMem()
	db := must(open(mem.Watch(func(op vfs.Op) error {
		if op.Kind == vfs.OpSyncDir || op.Kind == vfs.OpSync {
			syncs.Add(1)
		}
		return nil
	})))
	defer func() { _ = db.Close() }()
	const tables = 300
	var sql strings.Builder
	for i := range tables {
		fmt.Fprintf(&sql, "CREATE TABLE t%d (a int);", i)
	}
	session, before := db.Session(), syncs.Load()
	must(session.Exec(t.Context(), "BEGIN;"+sql.String()))
	unfinished := mem.Crash(100, newAuthor(0).rng)
	must(session.Exec(t.Context(), "COMMIT"))
	if n := syncs.Load() - before; n > tables/10 {
		t.Errorf("%d tables took %d syncs", tables, n)
	}

	// The first disk has the files, and not the WAL records that list them.
	for disk, want := range map[vfs.FS]int{unfinished: 0, mem.Crash(0, nil): tables} {
		recovered := must(open(disk))
		if files := must(disk.List(dataDir + "/base")); len(files) != want || len(recovered.Tables()) != want {
			t.Errorf("%d tables and %d files, want %d", len(recovered.Tables()), len(files), want)
		}
		must(0, recovered.Close())
	}
}
