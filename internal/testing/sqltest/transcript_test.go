package sqltest

import (
	"bytes"
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/tamsim/tamsim"
	"github.com/tamsim/tamsim/internal/testing/pgtest"
	"github.com/tamsim/tamsim/internal/tools/wire"
)

var update = flag.Bool("update", false, "rewrite the transcripts with PostgreSQL's answers")

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// connectTamsim serves a new database, so that both sides are asked in one way.
func connectTamsim(t *testing.T) *pgconn.PgConn {
	db, err := tamsim.Open("", tamsim.WithSetting("fsync", "off"))
	must(t, err)
	dir := pgtest.SocketDir(t)
	listener, err := wire.Listen(dir, 5432)
	must(t, err)
	served := make(chan error)
	go func() { served <- wire.Serve(t.Context(), listener, db) }()
	t.Cleanup(func() {
		must(t, <-served)
		must(t, db.Close())
	})
	conn, err := pgconn.Connect(context.Background(), fmt.Sprintf("host='%s' port=5432 user=u", dir))
	must(t, err)
	t.Cleanup(func() { _ = conn.Conn().Close() })
	return conn
}

// ask returns the answer to a query, a line for each message.
func ask(t *testing.T, conn *pgconn.PgConn, query string) string {
	for _, msg := range messages(t, query) {
		conn.Frontend().Send(msg)
	}
	must(t, conn.Frontend().Flush())
	var lines []string
	for heading := false; ; {
		msg, err := conn.Frontend().Receive()
		must(t, err)
		switch msg := msg.(type) {
		case *pgproto3.ParameterStatus:
			continue
		case *pgproto3.ErrorResponse:
			// A constant that fails does so before PostgreSQL describes the rows, and
			// after tamsim does. No client shows the difference.
			if heading {
				lines = lines[:len(lines)-1]
			}
		case *pgproto3.ReadyForQuery:
			if msg.TxStatus != 'I' {
				lines = append(lines, fmt.Sprintf("status %c\n", msg.TxStatus))
			}
			return strings.Join(lines, "")
		}
		line := describe(msg)
		heading = strings.HasPrefix(line, "(") || line == "CopyOutResponse"
		lines = append(lines, strings.ReplaceAll(line, "\n", `\n`)+"\n")
	}
}

func describe(msg pgproto3.BackendMessage) string {
	var parts []string
	switch msg := msg.(type) {
	case *pgproto3.RowDescription:
		for _, f := range msg.Fields {
			parts = append(parts, strings.TrimSuffix(fmt.Sprintf("%s:%d/%d", f.Name, f.DataTypeOID, f.TypeModifier), "/-1"))
			if f.Format == pgproto3.BinaryFormat {
				parts[len(parts)-1] += " binary"
			}
		}
		return "(" + strings.Join(parts, ", ") + ")"
	case *pgproto3.ParameterDescription:
		return fmt.Sprint("parameters ", msg.ParameterOIDs)
	case *pgproto3.DataRow:
		for _, v := range msg.Values {
			if v == nil {
				v = []byte(`\N`)
			}
			if bytes.ContainsRune(v, 0) { // only a binary value does
				v = fmt.Appendf(nil, "%#x", v)
			}
			parts = append(parts, string(v))
		}
		return "|" + strings.Join(parts, "|") + "|"
	case *pgproto3.CommandComplete:
		return string(msg.CommandTag)
	case *pgproto3.CopyData:
		return fmt.Sprintf("%q", msg.Data)
	case *pgproto3.ErrorResponse:
		return describeError(msg)
	case *pgproto3.NoticeResponse:
		return describeError((*pgproto3.ErrorResponse)(msg))
	}
	return strings.TrimPrefix(fmt.Sprintf("%T", msg), "*pgproto3.")
}

// describeError leaves out the hint, where tamsim may say more or less.
func describeError(e *pgproto3.ErrorResponse) string {
	line := fmt.Sprintf("%s %s: %s", e.Severity, e.Code, e.Message)
	if e.Position != 0 {
		line += fmt.Sprint(" @", e.Position)
	}
	return strings.TrimSpace(line + " " + e.Detail)
}

// replay asks a transcript's queries, and reports each answer that differs.
func replay(t *testing.T, conn *pgconn.PgConn, file string, rewrite bool) {
	recorded, err := os.ReadFile(file)
	must(t, err)
	var fresh strings.Builder
	for _, entry := range strings.Split("\n"+strings.TrimSuffix(string(recorded), "\n"), "\n> ")[1:] {
		query, want, _ := strings.Cut(entry+"\n", "\n")
		got := ask(t, conn, query)
		if fmt.Fprintf(&fresh, "> %s\n%s", query, got); got != want && !rewrite {
			t.Errorf("%s: %s\n got: %swant: %s", file, query, got, want)
		}
	}
	if rewrite {
		must(t, os.WriteFile(file, []byte(fresh.String()), 0o644))
	}
}

func transcripts(t *testing.T) []string {
	files, _ := filepath.Glob("testdata/*.txt")
	if len(files) == 0 {
		t.Fatal("no transcripts")
	}
	return files
}

func TestPostgres(t *testing.T) {
	server := pgtest.Start(t, "timezone=UTC")
	conn := pgtest.Connect(t, server)
	t.Run("transcripts", func(t *testing.T) {
		for _, file := range transcripts(t) {
			replay(t, conn, file, *update)
			ask(t, conn, "ROLLBACK; RESET ALL; DROP SCHEMA public CASCADE; CREATE SCHEMA public")
		}
	})
	t.Run("dumps", func(t *testing.T) { restoreDumps(t, server, conn) })
	t.Run("valid SQL", func(t *testing.T) { askValid(t, conn, sqlState.MatchString) })
	t.Run("signatures", func(t *testing.T) { compareSignatures(t, conn, connectTamsim(t)) })
	t.Run("random triggers", func(t *testing.T) { compareRandomLoads(t, conn, connectTamsim(t)) })
	t.Run("random DDL", func(t *testing.T) { compareRandomDDL(t, conn, connectTamsim(t)) })
	t.Run("random expressions", func(t *testing.T) { compareRandomExpressions(t, conn, connectTamsim(t)) })
}

func TestTamsim(t *testing.T) {
	for _, file := range transcripts(t) {
		replay(t, connectTamsim(t), file, false)
	}
}
