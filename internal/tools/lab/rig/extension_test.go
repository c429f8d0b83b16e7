package rig

import (
	"os"
	"strconv"
	"testing"

	"github.com/tamsim/tamsim/internal/testing/pgtest"
)

func TestTheServerBatchesByTamsimsRules(t *testing.T) {
	bin, ctx := pgtest.Bin(t), t.Context()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	dir, err := os.MkdirTemp("", "tamsim") //nolint:usetesting // one that the server's user can reach
	must(err)
	defer func() { must(os.RemoveAll(dir)) }()
	server, err := StartPostgres(ctx, dir, bin, nil)
	must(err)
	defer func() { must(server.Close()) }()
	must(server.AddBuffers(ctx))
	e, err := server.Open(ctx, SQL(`
		CREATE TABLE parent AS SELECT g AS a FROM generate_series(1, 100) g; ALTER TABLE parent ADD PRIMARY KEY (a);
		CREATE FUNCTION pass() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END';
		CREATE FUNCTION audit() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN INSERT INTO log VALUES (NEW.a); RETURN NULL; END';
		CREATE FUNCTION stored() RETURNS int8 LANGUAGE plpgsql VOLATILE AS 'BEGIN RETURN (SELECT count(*) FROM t); END';
		CREATE EXTENSION pg_walinspect; SET tamsim.insert_method = multi; SET tamsim.batch_rows = 50`))
	must(err)
	defer func() { must(e.Close()) }()
	value := func(query string) string {
		t.Helper()
		rows, err := e.query(ctx, query)
		must(err)
		return rows[0][0]
	}

	const (
		plain  = "CREATE TABLE t (a int)"
		random = "CREATE TABLE t (a int, b uuid DEFAULT gen_random_uuid())"
		halves = plain + " PARTITION BY LIST ((a % 2)); CREATE TABLE t0 PARTITION OF t FOR VALUES IN (0); CREATE TABLE t1 PARTITION OF t DEFAULT"
		insert = "INSERT INTO t (a) SELECT a FROM parent"
	)
	for _, c := range []struct {
		before, insert string
		rows, batches  int
	}{
		{plain, insert, 100, 2},
		{plain + "; SET LOCAL tamsim.insert_method = single", insert, 100, 0},
		{plain + "; SET LOCAL tamsim.insert_buffer = virtual", insert, 100, 2},
		{plain + "; SET LOCAL tamsim.insert_buffer = tuplestore", insert, 100, 2},
		{plain + "; SET LOCAL tamsim.batch_bytes = 280", insert, 100, 10},
		{"CREATE TABLE t (a int REFERENCES parent, b serial PRIMARY KEY)", insert, 100, 2},
		{plain + "; CREATE TABLE log (a int); CREATE TRIGGER x AFTER INSERT ON t FOR EACH ROW EXECUTE FUNCTION audit()", insert + "; INSERT INTO t SELECT a FROM log", 200, 4},
		{plain + "; CREATE TRIGGER x BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION pass()", insert, 100, 0},
		{plain, insert + " RETURNING a", 100, 0},
		{random, insert, 100, 0},
		{random, "INSERT INTO t VALUES (1, NULL), (2, DEFAULT)", 2, 0},
		{random, "INSERT INTO t SELECT a, gen_random_uuid() FROM parent", 100, 2},
		{plain, insert + " WHERE stored() < 10", 10, 0},
		{plain + "; SET LOCAL tamsim.batch_when = defaults", insert + " WHERE stored() < 10", 50, 1},
		{"CREATE TABLE t (a int CHECK (stored() >= 0))", insert, 100, 0},
		{halves, insert, 100, 2},
		{halves + "; SET LOCAL tamsim.partition_flush = shared; SET LOCAL tamsim.partition_buffers = 1", insert, 100, 4},
	} {
		must(e.Exec(ctx, "BEGIN", c.before))
		start := value("SELECT pg_current_wal_insert_lsn()")
		must(e.Exec(ctx, c.insert, "COMMIT"))
		rows := value("SELECT count(*) FROM t")
		batches := value("SELECT count(*) FROM pg_get_wal_records_info('" + start + "', pg_current_wal_flush_lsn()) WHERE record_type ~ 'MULTI_INSERT'")
		if rows != strconv.Itoa(c.rows) || batches != strconv.Itoa(c.batches) {
			t.Errorf("%s; %s: %s rows in %s batches, want %d in %d", c.before, c.insert, rows, batches, c.rows, c.batches)
		}
		must(e.dropCreated(ctx))
	}

	for _, constraint := range []string{"CHECK (a < 70)", "REFERENCES parent", "UNIQUE"} {
		must(e.Exec(ctx, "CREATE TABLE t (a int "+constraint+")"))
		if e.Exec(ctx, "INSERT INTO t SELECT g % 110 FROM generate_series(1, 120) g") == nil {
			t.Errorf("batches get past %s", constraint)
		}
		must(e.dropCreated(ctx))
	}
}
