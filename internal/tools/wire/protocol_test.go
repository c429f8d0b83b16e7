package wire

import (
	"errors"
	"fmt"
	"iter"
	"net"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/tamsim/tamsim"
	"github.com/tamsim/tamsim/internal/testing/pgtest"
	"github.com/tamsim/tamsim/slot"
	"github.com/tamsim/tamsim/tam"
	"github.com/tamsim/tamsim/tam/lsm"
)

// What the extended protocol answers is compared with PostgreSQL in package
// sqltest. These tests are about what a transcript cannot show.

// extended returns the messages that start a query in the unnamed portal.
func extended(query string, limit uint32) []pgproto3.FrontendMessage {
	return []pgproto3.FrontendMessage{&pgproto3.Parse{Query: query}, &pgproto3.Bind{}, &pgproto3.Execute{MaxRows: limit}, &pgproto3.Sync{}}
}

func (f *fixture) send(c *pgconn.PgConn, messages ...pgproto3.FrontendMessage) {
	for _, msg := range messages {
		c.Frontend().Send(msg)
	}
	must(f.T, c.Frontend().Flush())
}

func (f *fixture) socket() net.Conn {
	socket, err := net.Dial("unix", filepath.Join(f.dir, ".s.PGSQL.5432"))
	must(f.T, err)
	f.Cleanup(func() { _ = socket.Close() })
	return socket
}

func TestProtocolVersions(t *testing.T) {
	f := serve(t)
	for version, want := range map[uint32]string{
		3 << 16: "AuthenticationOk", 3<<16 | 1: "3.0", 3<<16 | 2: "3.0", 3<<16 | 9999: "3.0", 2 << 16: "0A000", 4 << 16: "0A000",
	} {
		socket := f.socket()
		client := pgproto3.NewFrontend(socket, socket)
		client.Send(&pgproto3.StartupMessage{ProtocolVersion: version, Parameters: map[string]string{"user": "u"}})
		must(t, client.Flush())
		msg, err := client.Receive()
		must(t, err)
		got := "AuthenticationOk"
		switch msg := msg.(type) {
		case *pgproto3.ErrorResponse:
			got = msg.Code
		case *pgproto3.NegotiateProtocolVersion:
			got = fmt.Sprintf("%d.%d", msg.NewestMinorProtocol>>16, uint16(msg.NewestMinorProtocol))
			next, _ := client.Receive()
			f.check("after negotiation", fmt.Sprintf("%T", next), "*pgproto3.AuthenticationOk")
		}
		f.check(fmt.Sprintf("version %x", version), got, want)
	}
}

func TestReportedSettings(t *testing.T) {
	f := serve(t)
	config, err := pgconn.ParseConfig(fmt.Sprintf("host='%s' port=5432 user=u application_name=a timezone=Asia/Tokyo", f.dir))
	must(t, err)
	warning := ""
	config.OnNotice = func(_ *pgconn.PgConn, n *pgconn.Notice) { warning += n.Severity + ": " + n.Message }
	c, err := pgconn.ConnectConfig(t.Context(), config)
	must(t, err)
	f.check("notice", warning, "")
	for name, want := range map[string]string{
		"TimeZone": "Asia/Tokyo", "application_name": "a", "session_authorization": "u", "IntervalStyle": "postgres",
		"is_superuser": "on", "in_hot_standby": "off", "default_transaction_read_only": "off", "scram_iterations": "4096",
	} {
		f.check(name, c.ParameterStatus(name), want)
	}
	for _, step := range [][2]string{{"BEGIN; SET application_name = b", "b"}, {"ROLLBACK", "a"}} {
		must(t, c.Exec(t.Context(), step[0]).Close())
		f.check(step[0], c.ParameterStatus("application_name"), step[1])
	}
	f.want(c, "SET TimeZone = 'Europe/Paris'; RESET ALL; SELECT timestamptz 'epoch'", "1970-01-01 09:00:00+09")
	f.want(c, "SET synchronous_commit = off; SHOW synchronous_commit", "off")
	f.want(c, "SELECT left(version(), 24)", "PostgreSQL 18.0 (tamsim)")
}

func TestClientThatStopsReadingLosesItsLock(t *testing.T) {
	const query = "INSERT INTO t SELECT generate_series(1, 2) RETURNING repeat('x', 3000000)"
	f := serve(t)
	other := f.connect()
	f.want(other, "INSERT INTO t VALUES (0)", "INSERT 0 1")
	for _, messages := range [][]pgproto3.FrontendMessage{
		{&pgproto3.Query{String: query}},
		{&pgproto3.Query{String: "COPY (SELECT repeat('x', 3000000) FROM t) TO STDOUT"}},
		extended(query, 0),
		extended("SELECT repeat('x', 3000000) FROM t", 5),
	} {
		for _, timeout := range []string{"0", "100ms"} {
			c := f.connect()
			f.want(c, "BEGIN; INSERT INTO t VALUES (-1); SET statement_timeout = '"+timeout+"'", "SET")
			f.send(c, messages...)
			if timeout == "0" {
				_, err := c.Frontend().Receive() // the first row is on its way, and too long for the socket
				must(t, err)
				must(t, c.CancelRequest(t.Context()))
			}
			f.want(other, "BEGIN; TRUNCATE t; ROLLBACK", "ROLLBACK")
			f.check("once it reads again", f.exchange(c), "57014")
			f.want(c, "ROLLBACK; SELECT count(*) FROM t", "1")
		}
	}
}

func TestEachExecutionOfAPortalCanBeStopped(t *testing.T) {
	f := serve(t)
	c := f.connect()
	const twoRowsThenNone = "SELECT g FROM " + endless + " WHERE g < 3"
	f.want(c, "BEGIN", "BEGIN")
	f.check("first row", f.exchange(c, extended(twoRowsThenNone, 1)...), "")
	f.send(c, &pgproto3.Execute{}, &pgproto3.Sync{})
	f.check("cancel", f.cancelUntil(c, func() string { return f.exchange(c) }), "57014")

	f.want(c, "ROLLBACK; BEGIN", "BEGIN")
	f.check("first row", f.exchange(c, &pgproto3.Parse{Query: twoRowsThenNone}, &pgproto3.Bind{DestinationPortal: "p"},
		&pgproto3.Execute{Portal: "p", MaxRows: 1}, &pgproto3.Sync{}), "")
	f.want(c, "SET statement_timeout = 10", "SET")
	f.check("timeout", f.exchange(c, &pgproto3.Execute{Portal: "p"}, &pgproto3.Sync{}), "57014")
}

func TestSuspendedPortalEndsWithItsConnection(t *testing.T) {
	f := serve(t)
	c, other := f.connect(), f.connect()
	f.want(c, "INSERT INTO t SELECT generate_series(1, 1000); COMMIT; BEGIN", "BEGIN")
	f.check("first row", f.exchange(c, extended("TABLE t", 1)...), "")
	f.want(other, "SET LOCAL lock_timeout = 10; DROP TABLE t", "55P03")
	must(t, c.Conn().Close())
	f.want(other, "DROP TABLE t", "DROP TABLE")
}

func TestResultTypeMayNotChange(t *testing.T) {
	f := serve(t)
	c := f.connect()
	_, err := c.Prepare(t.Context(), "all", "TABLE t", nil)
	must(t, err)
	f.want(c, "DROP TABLE t; CREATE TABLE t AS SELECT 'x' a", "SELECT 1")
	f.check("execution", code(c.ExecPrepared(t.Context(), "all", nil, nil, nil).Read().Err), "0A000")
}

func TestCopyDoesNotWaitForMoreData(t *testing.T) {
	f := serve(t)
	c := f.connect()
	for _, design := range []string{"pg18", "v25", "tuned; SET tamsim.copy_workers = 1", "tuned; SET tamsim.copy_workers = 0"} {
		f.want(c, "SET tamsim.design = "+design, "SET")
		for data, want := range map[string]string{"1\n\\N\n": "23502", "1\nx\n": "22P02", strings.Repeat("1\n", 1000): "23505"} {
			f.exchange(c, &pgproto3.Query{String: "COPY t FROM STDIN"})
			f.check(design, f.exchange(c, &pgproto3.CopyData{Data: []byte(data)}), want)
		}
	}
	f.want(c, "SET statement_timeout = 100", "SET")
	f.exchange(c, &pgproto3.Query{String: "COPY t FROM STDIN"})
	f.check("a timeout", f.exchange(c), "57014")
}

// brokenAM panics in the second row of a scan.
type (
	brokenAM    struct{ tam.AM }
	brokenTable struct{ tam.Table }
)

func (am brokenAM) Open(st *tam.Statement, rel tam.Relation, opts tam.InsertOptions) (tam.Table, error) {
	table, err := am.AM.Open(st, rel, opts)
	return brokenTable{table}, err
}

func (t brokenTable) Scan() iter.Seq2[*slot.Slot, error] {
	return func(yield func(*slot.Slot, error) bool) {
		row := slot.New(slot.NewDesc(slot.Column{Type: slot.Int4}), nil)
		row.StoreVirtual([]slot.Datum{slot.IntDatum(1)})
		yield(row, nil)
		panic("out of rows")
	}
}

func TestServerSurvivesAPanic(t *testing.T) {
	broken := tamsim.WithAM("broken", func(env tam.Env) (tam.AM, error) {
		am, err := lsm.Open(env)
		return brokenAM{am}, err
	})
	for limit, want := range []string{0: "XX000", 1: "", 2: "XX000"} { // with 1, the panic comes as the portal closes
		f := serve(t, broken)
		c := f.connect()
		f.want(c, "CREATE TABLE u (a int) USING broken", "CREATE TABLE")
		f.check("the scan", f.exchange(c, extended("TABLE u", uint32(limit))...), want)
		f.want(c, "SELECT count(*) FROM t", "0")
		f.want(f.connect(), "INSERT INTO t VALUES (1)", "55000") // nothing more is written until a restart
	}
}

func TestSuspendedPortalKeepsItsRows(t *testing.T) {
	f := serve(t)
	c := f.connect()
	for _, am := range []string{"heap", "lsm"} {
		for _, meanwhile := range []string{"INSERT INTO u TABLE u; CHECKPOINT", "TRUNCATE u", "DROP TABLE u"} {
			f.want(c, "BEGIN; CREATE TABLE u USING "+am+" AS SELECT generate_series(1, 1000)", "SELECT 1000")
			f.check("first row", f.exchange(c, &pgproto3.Parse{Query: "TABLE u"}, &pgproto3.Bind{DestinationPortal: "p"},
				&pgproto3.Execute{Portal: "p", MaxRows: 1}, &pgproto3.Sync{}), "")
			if !strings.HasPrefix(meanwhile, "INSERT") {
				f.want(c, meanwhile, "55006")
				f.want(c, "ROLLBACK", "ROLLBACK")
				continue
			}
			must(t, c.Exec(t.Context(), meanwhile).Close())
			f.send(c, &pgproto3.Execute{Portal: "p"}, &pgproto3.Flush{})
			for rows := 0; ; rows++ {
				msg, err := c.Frontend().Receive()
				must(t, err)
				if _, isRow := msg.(*pgproto3.DataRow); !isRow {
					f.check(am+": "+meanwhile, fmt.Sprintf("%d %T", rows, msg), "999 *pgproto3.CommandComplete")
					break
				}
			}
			f.want(c, "ROLLBACK", "ROLLBACK")
		}
	}
}

func TestCopyDataHasNoLimit(t *testing.T) {
	f := serve(t)
	c := f.connect()
	f.want(c, "CREATE TABLE wide (a text)", "CREATE TABLE")
	const rowBytes, rows = 100_001, 700 // so that the cuts fall inside rows
	data := strings.Repeat(strings.Repeat("x", rowBytes)+"\n", rows)
	f.exchange(c, &pgproto3.Query{String: "COPY wide FROM STDIN WHERE length(a) <> 100001"})
	f.check("a message of 70 MB", f.exchange(c, &pgproto3.CopyData{}, &pgproto3.CopyData{Data: []byte(data + "last\n")}, &pgproto3.CopyDone{}), "")
	f.want(c, "SELECT count(*) || min(a) FROM wide", "1last")
}

// exhausted is a listener whose first Accept finds no descriptor.
type exhausted struct {
	net.Listener
	recovered bool
}

func (l *exhausted) Accept() (net.Conn, error) {
	if !l.recovered {
		l.recovered = true
		return nil, &net.OpError{Op: "accept", Err: syscall.EMFILE}
	}
	return l.Listener.Accept()
}

func TestServerOutlastsAFailedAccept(t *testing.T) {
	db, err := tamsim.Open("", tamsim.WithSetting("fsync", "off"))
	must(t, err)
	f := &fixture{T: t, dir: pgtest.SocketDir(t)}
	listener, err := Listen(f.dir, 5432)
	must(t, err)
	served := make(chan error)
	go func() { served <- Serve(t.Context(), &exhausted{Listener: listener}, db) }()
	t.Cleanup(func() { must(t, errors.Join(<-served, db.Close())) })
	f.want(f.connect(), "SELECT 1", "1")
}
