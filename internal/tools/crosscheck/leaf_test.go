package crosscheck

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tamsim/tamsim"
	"github.com/tamsim/tamsim/internal/testing/pgtest"
)

// testLeaf swaps the server's indexes for those that index_insert = leaf made of
// the same rows, at the same TIDs.
func testLeaf(t *testing.T, judge *Judge) {
	twins, err := judge.openTwins(t.Context(), []tamsim.Option{tamsim.WithSetting("tamsim.index_insert", "leaf"), tamsim.WithSetting("work_mem", "512kB")})
	must(t, err)
	defer func() { must(t, twins.close()) }()
	script := ""
	for _, load := range Loads(3) {
		if slices.Contains([]string{"serial key, and indexes", "indexes of every type", "deep tree"}, load.Name) {
			script += load.Script
		}
	}
	must(t, twins.play(strings.NewReader(script)))
	files := map[string]string{}
	for _, index := range twins.names(`SELECT relname FROM pg_class WHERE relkind = 'i' AND relnamespace = 'public'::regnamespace`) {
		files[twins.theirs.path(index)] = twins.ours.path(index)
	}
	must(t, twins.err())

	must(t, judge.Stop())
	for theirs, ours := range files {
		data, err := os.ReadFile(ours)
		must(t, err)
		must(t, os.WriteFile(theirs, data, 0o600))
	}
	must(t, judge.Restart(t.Context()))
	got := pgtest.Query(t, pgtest.Connect(t, judge.Server), `CREATE EXTENSION amcheck;
		SELECT count(bt_index_parent_check(oid, heapallindexed => true, rootdescend => true, checkunique => true))
		FROM pg_class WHERE relkind = 'i' AND relnamespace = 'public'::regnamespace`)
	if want := "[[23]]"; fmt.Sprint(got) != want {
		t.Errorf("%v indexes were checked, want %s", got, want)
	}

	dump := judge.Command(t.Context(), "pg_waldump", "--rmgr=Btree", "--path", filepath.Join(twins.ours.log.Dir, "pg_wal"),
		"--start", twins.ours.log.Start.String(), "--end", twins.ours.log.End.String())
	dump.SysProcAttr = nil // it must be able to read our files
	out, err := dump.CombinedOutput()
	for _, kind := range []string{"INSERT_LEAF", "SPLIT_L", "SPLIT_R", "DEDUP", "NEWROOT", "UNKNOWN (f0)"} {
		if err != nil || !strings.Contains(string(out), "desc: "+kind) {
			t.Fatalf("pg_waldump shows no %s: %v\n%s", kind, err, out[max(len(out)-500, 0):])
		}
	}
}
