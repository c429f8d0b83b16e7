package crosscheck

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/tamsim/tamsim"
	"github.com/tamsim/tamsim/internal/testing/pgtest"
)

func TestEachLevelAgainstTheServer(t *testing.T) {
	telling := []string{"new in their transaction", "new partitions", "COPY FREEZE", "CREATE TABLE AS", "checkpoints", "long values"}
	for _, level := range []string{"minimal", "logical"} {
		judge := startJudge(t, "wal_level="+level)
		for _, load := range Loads(1) {
			if os.Getenv("TAMSIM_LONG") != "all" && !slices.Contains(telling, load.Name) {
				continue
			}
			v, err := judge.Run(t.Context(), strings.NewReader(load.Script))
			if err != nil || !v.Agrees() {
				t.Errorf("%s, %s: %+v, %v", level, load.Name, v, err)
			}
			// Its 1,012 inserts leave no record under minimal, and two later ones do.
			at := slices.IndexFunc(v.Tables, func(t Table) bool { return t.Name == "at" })
			if at >= 0 && (v.Tables[at].Records < 10) != (level == "minimal") {
				t.Errorf("%s: %+v", level, v.Tables[at])
			}
		}
	}
}

// A statement writes as many pages as the server's backend does, and its ring forces as
// many flushes of the WAL. The server's own writers are idle, so as to take over none.
func TestRingAgainstTheServer(t *testing.T) {
	const ringPages = 512 // an eighth of shared_buffers
	server := pgtest.Start(t, "shared_buffers=32MB", "bgwriter_lru_maxpages=0", "wal_writer_delay=10s", "wal_writer_flush_after=1GB",
		"wal_buffers=64MB", "fsync=on", "wal_sync_method=fdatasync", "max_parallel_workers_per_gather=0",
		// With few backends, each may pin enough of so small a pool to extend a file by 64 pages.
		"max_connections=10", "autovacuum_worker_slots=1", "max_worker_processes=0", "max_wal_senders=0")
	conn := pgtest.Connect(t, server)
	db, err := tamsim.Open(t.TempDir(), tamsim.WithSetting("tamsim.design", "pg18"), tamsim.WithSetting("shared_buffers", "32MB"), tamsim.WithSetting("fsync", "off"))
	must(t, err)
	defer func() { must(t, db.Close()) }()
	session := db.Session()
	defer session.Close()

	file := server.Dir() + "/rows"
	const rows = "SELECT g, repeat('x', 100) AS body FROM generate_series(1, 80000) g"
	pgtest.Query(t, conn, "COPY ("+rows+") TO '"+file+"'")
	for _, c := range []struct {
		before, load string
		ring         bool
	}{
		{"CREATE TABLE t (g int, body text)", "COPY t FROM '" + file + "'", true},
		{"CREATE UNLOGGED TABLE t (g int, body text)", "COPY t FROM '" + file + "'", true},
		{"CREATE TABLE t (g int, body text)", "INSERT INTO t " + rows, false},
		{"", "CREATE TABLE t AS " + rows, true},
		{"CREATE MATERIALIZED VIEW v AS " + rows + " WITH NO DATA", "REFRESH MATERIALIZED VIEW v", true},
	} {
		before := "DROP TABLE IF EXISTS t; " + c.before
		_, err := session.Exec(t.Context(), before)
		must(t, err)
		result, err := session.Exec(t.Context(), c.load)
		must(t, err)

		pgtest.Query(t, conn, before+"; SELECT pg_stat_force_next_flush()")
		pgtest.Query(t, conn, "SELECT pg_switch_wal(), pg_stat_force_next_flush()") // so that the load stays in one segment
		pgtest.Query(t, conn, "SELECT pg_stat_reset_shared('io')")
		pgtest.Query(t, conn, c.load+"; SELECT pg_stat_force_next_flush()")
		theirs := pgtest.Query(t, conn, `SELECT sum(writes) FILTER (WHERE object = 'relation'), sum(fsyncs) FILTER (WHERE object = 'wal' AND context = 'normal')
			FROM pg_stat_io WHERE backend_type = 'client backend'`)[0]
		const commit = 1
		ours := []string{fmt.Sprint(result.Counters.PagesWritten), fmt.Sprint(result.Counters.RingFlushes + commit)}
		if written, _ := strconv.Atoi(theirs[0]); !slices.Equal(ours, theirs) || written > ringPages != c.ring {
			t.Errorf("%s; %s: pages written and flushes are %v, and on the server %v", c.before, c.load, ours, theirs)
		}
	}
}
