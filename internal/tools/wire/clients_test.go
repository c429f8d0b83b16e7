package wire

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/tamsim/tamsim/internal/testing/pgtest"
)

// These tests run real clients, each on its defaults.

// need skips a test whose client is not installed. In CI a skip would pass for
// proof that the client works.
func need(t *testing.T, client string, installed bool) {
	t.Helper()
	switch {
	case testing.Short():
		t.Skip("needs " + client + ", which -short leaves out")
	case !installed && os.Getenv("CI") != "":
		t.Fatal(client + " must be installed in CI")
	case !installed:
		t.Skip("needs " + client)
	}
}

// run returns what a program prints, given input. It must succeed.
func (f *fixture) run(input, program string, args ...string) string {
	f.Helper()
	cmd := exec.CommandContext(f.Context(), program, args...)
	cmd.Stdin, cmd.Env = strings.NewReader(input), append(os.Environ(), "PGHOST="+f.dir, "PGPORT=5432", "LC_ALL=C")
	out, err := cmd.CombinedOutput()
	if err != nil {
		f.Fatalf("%s %v: %v\n%s", program, args, err, out)
	}
	return string(out)
}

func TestPgx(t *testing.T) {
	f, ctx := serve(t), t.Context()
	c, err := pgx.Connect(ctx, fmt.Sprintf("host='%s' port=5432 user=u", f.dir))
	must(t, err)
	_, err = c.Exec(ctx, "CREATE TABLE every (a int2, b int8, c float4, d numeric(4,1), e varchar(9), f bytea, g timestamptz, h json)")
	must(t, err)

	type row struct {
		A int16
		B *int64
		C float32
		D float64
		E string
		F []byte
		G time.Time
		H []int
	}
	want := row{1, nil, 1.5, 12.3, "it's é", []byte{0, 255}, time.Unix(1767225600, 1000), []int{7}}
	values := []any{want.A, want.B, want.C, want.D, want.E, want.F, want.G, want.H}
	_, err = c.Exec(ctx, "INSERT INTO every VALUES ($1, $2, $3, $4, $5, $6, $7, $8)", values...)
	must(t, err)
	_, err = c.CopyFrom(ctx, pgx.Identifier{"every"}, strings.Fields("a b c d e f g h"), pgx.CopyFromRows([][]any{values}))
	must(t, err)
	rows, _ := c.Query(ctx, "SELECT * FROM every WHERE g < now() + $1", 100*365*24*time.Hour)
	got, err := pgx.CollectRows(rows, pgx.RowToStructByPos[row])
	must(t, err)
	f.check("rows", cmp.Diff([]row{want, want}, got), "")

	sendBatch := func(from, to int) error {
		var batch pgx.Batch
		for key := from; key < to; key++ {
			batch.Queue("INSERT INTO t VALUES ($1)", key)
		}
		return c.SendBatch(ctx, &batch).Close()
	}
	must(t, sendBatch(0, 5000))
	f.check("a batch with a duplicate", code(sendBatch(-5, 5)), "23505")
	f.want(c.PgConn(), "SELECT count(*) FROM t", "5000")

	_, err = c.Exec(ctx, "INSERT INTO t VALUES ($1)", nil)
	e, _ := errors.AsType[*pgconn.PgError](err)
	f.check("the error's fields", fmt.Sprintln(e.SchemaName, e.TableName, e.ColumnName), "public t a\n")
}

// python returns an interpreter that has a module.
func python(t *testing.T, module string) (program string) {
	for _, candidate := range []string{"/usr/bin/python3", "python3"} {
		if program == "" && !testing.Short() && exec.Command(candidate, "-c", "import "+module).Run() == nil {
			program = candidate
		}
	}
	need(t, module, program != "")
	return program
}

func TestPsycopg(t *testing.T) {
	program, f := python(t, "psycopg"), serve(t)
	f.run("", program, "testdata/psycopg_client.py", f.dir)
	f.want(f.connect(), "SELECT count(*) FROM t", "3000")
}

func TestAsyncpg(t *testing.T) {
	program, f := python(t, "asyncpg"), serve(t)
	f.run("", program, "testdata/asyncpg_client.py", f.dir)
	f.want(f.connect(), "SELECT count(*) FROM t", "2000")
}

// relay gives the server a port on the loopback interface, for a client that
// cannot use a Unix socket. It takes one connection.
func (f *fixture) relay() (address string) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(f.T, err)
	f.Cleanup(func() { _ = listener.Close() })
	server := f.socket()
	go func() {
		client, err := listener.Accept()
		if err != nil {
			return // the client never came, and its own failure says why
		}
		go func() { _, _ = io.Copy(server, client) }()
		_, _ = io.Copy(client, server)
		_ = client.Close()
	}()
	return listener.Addr().String()
}

func TestJDBC(t *testing.T) {
	const driver = "/usr/share/java/postgresql.jar"
	_, noJDK := exec.LookPath("javac")
	_, noDriver := os.Stat(driver)
	need(t, "a JDK and "+driver, noJDK == nil && noDriver == nil)
	f, classes := serve(t), t.TempDir()
	f.run("", "javac", "-J-XX:TieredStopAtLevel=1", "-Xlint:all", "-Werror", "-d", classes, "testdata/JdbcClient.java")
	f.run("", "java", "-XX:TieredStopAtLevel=1", "-Duser.timezone=Asia/Tokyo", "-cp", classes+string(filepath.ListSeparator)+driver,
		"JdbcClient", "jdbc:postgresql://"+f.relay()+"/db")
	f.want(f.connect(), "SELECT count(*) FROM t", "1000")
}

func TestPsqlBind(t *testing.T) {
	psql, f := filepath.Join(pgtest.Bin(t), "psql"), serve(t)
	got := f.run(`INSERT INTO t VALUES ($1), ($2) RETURNING a + 1 \bind 1 2 \g
SELECT $1 || count(*) FROM t \parse total
\startpipeline
INSERT INTO t VALUES ($1) \bind 3 \sendpipeline
\bind_named total 'rows: ' \sendpipeline
\endpipeline
`, psql, "-XAt", "-v", "ON_ERROR_STOP=1")
	f.check("output", got, "2\n3\nINSERT 0 2\n\nINSERT 0 1\nrows: 3\n")
}

func TestPgbenchModes(t *testing.T) {
	pgbench, f := filepath.Join(pgtest.Bin(t), "pgbench"), serve(t)
	c := f.connect()
	f.want(c, "CREATE TABLE runs (client int, n int8)", "CREATE TABLE")
	const script = `\set n random(1, 9)
\startpipeline
INSERT INTO runs VALUES (:client_id, :n);
INSERT INTO runs SELECT :client_id, g FROM generate_series(1, 9) g;
\endpipeline
`
	for _, mode := range []string{"extended", "prepared"} {
		f.run(script, pgbench, "-n", "-M", mode, "-f", "-", "-c", "4", "-t", "10")
		f.want(c, "SELECT count(*) || ' ' || sum(client) FROM runs", "400 600")
		f.want(c, "TRUNCATE runs", "TRUNCATE TABLE")
	}
}

func TestPgbenchInitializes(t *testing.T) {
	pgbench, f := filepath.Join(pgtest.Bin(t), "pgbench"), serve(t)
	c := f.connect()
	for _, args := range [][]string{{"-i"}, {"-i", "-I", "dtGvp"}} {
		f.run("", pgbench, args...)
		f.want(c, "SELECT count(*) || ' ' || sum(aid) FROM pgbench_accounts", "100000 5000050000")
		f.want(c, "INSERT INTO pgbench_accounts (aid) VALUES (100000)", "23505")
	}
}
