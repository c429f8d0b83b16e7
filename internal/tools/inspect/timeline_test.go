package inspect

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tamsim/tamsim/internal/testing/pgtest"
)

func TestEarlierTimelinesAreListed(t *testing.T) {
	server := pgtest.Start(t, "wal_level=replica", "wal_keep_size=1GB", "restore_command=false")
	pgtest.Query(t, pgtest.Connect(t, server), "CREATE TABLE t (a int)")
	var positions []string
	for timeline := 1; timeline <= 3; timeline++ {
		if timeline > 1 { // a recovery from an archive, even an empty one, ends on a new timeline
			signal := filepath.Join(server.DataDir(), "recovery.signal")
			if err := errors.Join(os.WriteFile(signal, nil, 0o600), server.Own(signal), server.Restart(t.Context())); err != nil {
				t.Fatal(err)
			}
		}
		conn := pgtest.Connect(t, server)
		pgtest.Query(t, conn, "DO 'BEGIN WHILE pg_is_in_recovery() LOOP PERFORM pg_sleep(0.01); END LOOP; END'")
		conn = pgtest.Connect(t, server)
		positions = append(positions, pgtest.Query(t, conn, "SELECT pg_current_wal_insert_lsn()")[0][0])
		pgtest.Query(t, conn, "INSERT INTO t VALUES (1); SELECT pg_switch_wal(); INSERT INTO t VALUES (2)")
	}
	_, statErr := os.Stat(filepath.Join(server.DataDir(), "pg_wal", "00000003.history"))
	var records strings.Builder
	if err := errors.Join(statErr, server.Stop(), logOf(t, server.DataDir()).PrintRecords(t.Context(), &records)); err != nil {
		t.Fatal(err)
	}
	for _, lsn := range positions {
		if !strings.Contains(records.String(), "\n"+lsn+" ") {
			t.Errorf("the record at %s is not listed", lsn)
		}
	}
}
