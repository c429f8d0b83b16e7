package pgserver_test

import (
	"os"
	"strings"
	"testing"

	"github.com/tamsim/tamsim/internal/testing/pgtest"
	"github.com/tamsim/tamsim/internal/tools/pgserver"
)

func TestLifeCycle(t *testing.T) {
	server := pgtest.Start(t, "work_mem=5MB")
	pgtest.Query(t, pgtest.Connect(t, server), "CREATE TABLE t AS SELECT 42 AS a")
	if err := server.Restart(t.Context()); err != nil {
		t.Fatal(err)
	}
	rows := pgtest.Query(t, pgtest.Connect(t, server),
		"SELECT a, current_setting('work_mem'), current_setting('listen_addresses') FROM t")
	if got := strings.Join(rows[0], "|"); got != "42|5MB|" {
		t.Errorf("after a restart: %q", got)
	}
	if err := server.Close(); err != nil {
		t.Fatal(err)
	}
	if _, err := os.Stat(server.Dir()); !os.IsNotExist(err) {
		t.Errorf("the cluster outlived Close: %v", err)
	}
}

func TestWrongDirectory(t *testing.T) {
	_, err := pgserver.Start(t.Context(), "", t.TempDir())
	if err == nil || !strings.Contains(err.Error(), "is not PostgreSQL's bin directory") {
		t.Errorf("got %v", err)
	}
}
