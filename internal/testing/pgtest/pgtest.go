// Package pgtest gives tests a real PostgreSQL 18, found through the
// environment variable TAMSIM_PG_BIN.
package pgtest

import (
	"context"
	"os"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/tamsim/tamsim/internal/tools/pgserver"
)

// Bin returns PostgreSQL's bin directory. Without one the test is skipped,
// except in CI, where a skip would pass for agreement with the server.
func Bin(t testing.TB) string {
	t.Helper()
	bin := os.Getenv("TAMSIM_PG_BIN")
	switch {
	case testing.Short():
		t.Skip("needs PostgreSQL 18, which -short leaves out")
	case bin == "" && os.Getenv("CI") != "":
		t.Fatal("TAMSIM_PG_BIN must be set in CI")
	case bin == "":
		t.Skip("needs PostgreSQL 18: set TAMSIM_PG_BIN to its bin directory")
	}
	return bin
}

// Start returns a scratch server that is deleted when the test ends. Each
// setting has the form "name=value".
func Start(t testing.TB, settings ...string) *pgserver.Server {
	t.Helper()
	server, err := pgserver.Start(t.Context(), "", Bin(t), append([]string{"fsync=off"}, settings...)...)
	must(t, err)
	t.Cleanup(func() { must(t, server.Close()) })
	return server
}

// Connect returns a session that is closed when the test ends.
func Connect(t testing.TB, server *pgserver.Server) *pgconn.PgConn {
	t.Helper()
	conn, err := server.Connect(t.Context())
	must(t, err)
	// The test may have stopped the server, which makes the goodbye fail.
	t.Cleanup(func() { _ = conn.Close(context.WithoutCancel(t.Context())) })
	return conn
}

// Query runs statements that must succeed, and returns the last one's rows as
// text. A NULL is the empty string.
func Query(t testing.TB, conn *pgconn.PgConn, sql string) [][]string {
	t.Helper()
	results, err := conn.Exec(t.Context(), sql).ReadAll()
	if err != nil {
		t.Fatalf("%.200s: %v", sql, err)
	}
	var rows [][]string
	for _, fields := range results[len(results)-1].Rows {
		row := make([]string, len(fields))
		for i, field := range fields {
			row[i] = string(field)
		}
		rows = append(rows, row)
	}
	return rows
}

// SocketDir returns a temporary directory with a short path. That of
// testing's TempDir, which has the test's name in it, can be too long for a socket.
func SocketDir(t testing.TB) string {
	dir, err := shortTempDir()
	must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}

func shortTempDir() (string, error) { return os.MkdirTemp("", "tamsim") }

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
