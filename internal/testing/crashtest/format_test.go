package crashtest

import (
	"archive/zip"
	"crypto/md5"
	"errors"
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/tamsim/tamsim"
	"github.com/tamsim/tamsim/internal/engine/control"
	"github.com/tamsim/tamsim/tam/vfs"
)

var record = flag.Bool("record", false, "write the archive of the current format, if there is none")

// archive names a directory as a crash left it or, with the suffix "-closed", as the
// same release left it after recovering and closing it. Those that say "-released" are
// of the same workload, sent to the released command (7539d12, 6b5b495), which was killed.
func archive(format int, suffix string) string {
	return fmt.Sprintf("../../../testdata/format-%d%s.zip", format, suffix)
}

// longValue is too random to compress, and so goes out of line.
func longValue() string {
	var value strings.Builder
	for i := range byte(200) {
		fmt.Fprintf(&value, "%x", md5.Sum([]byte{i}))
	}
	return value.String()
}

// TestRecordFormat makes the archive: a crashed database in which some of each
// table is only in the WAL, beside a transaction that did not commit.
func TestRecordFormat(t *testing.T) {
	if !*record {
		t.Skip("only with -record, when the format changes")
	}
	fill := func(from, to int) step {
		return run(`INSERT INTO h SELECT g, 'row ' || g FROM generate_series(%d, %d) g;
			INSERT INTO l SELECT g, 'row ' || g FROM generate_series(%[1]d, %[2]d) g;
			INSERT INTO s (kind) SELECT g %% 3 FROM generate_series(%[1]d, %[2]d) g`, from, to)
	}
	_, disk := build(t,
		create("h", "heap", true, false), create("l", "lsm", true, false), create("u", "heap", false, true),
		run(`CREATE TABLE typed (a bool, b int2, c int8, d float4, e float8, f numeric(8,2) NOT NULL DEFAULT 1.5, g varchar(5),
			h char(3), i bytea, j date, k timestamp, l timestamptz, m uuid, n json)`),
		run(`CREATE TABLE s (id serial PRIMARY KEY, n bigint GENERATED ALWAYS AS IDENTITY (START 100), kind int CHECK (kind >= 0))
			WITH (fillfactor = 50); CREATE INDEX ON s (kind); CREATE UNLOGGED SEQUENCE lost; SELECT nextval('lost')`),
		fill(1, 300), run("INSERT INTO h VALUES (-1, '%s'); INSERT INTO u VALUES (1, 'lost')", longValue()),
		restart, fill(301, 400), checkpoint,
		aside(together("", fill(9001, 9010))),
		fill(401, 600), run("INSERT INTO h VALUES (-2, '%s')", longValue()), run("INSERT INTO h VALUES (-3, repeat('ab', 5000))"),
		run(`INSERT INTO typed VALUES (true, 2, 3, 4.5, 5.5, DEFAULT, 'g', 'h', '\x09', '2024-02-29', '2024-02-29 12:00',
			'2024-02-29 12:00+01', '00000000-0000-0000-0000-00000000000d', '{"n": 14}')`),
		step{sql: "CREATE TABLE frozen (id int); COPY frozen FROM STDIN (FREEZE)", input: "1\n2\n"},
		run("CREATE MATERIALIZED VIEW m AS SELECT id FROM l WHERE id <= 10"),
		run(`CREATE TABLE p (id int PRIMARY KEY) PARTITION BY RANGE (id); CREATE TABLE low PARTITION OF p FOR VALUES FROM (1) TO (10);
			CREATE TABLE rest PARTITION OF p DEFAULT; INSERT INTO p SELECT generate_series(1, 20)`),
		run("CREATE TEMP TABLE staging AS SELECT 1 AS a"),
		run(`CREATE FUNCTION half(n int) RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT n / 2';
			CREATE FUNCTION halve() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.n := half(NEW.id); RETURN NEW; END';
			CREATE TABLE child (id int CONSTRAINT given NOT NULL REFERENCES s, n int);
			CREATE TRIGGER halve BEFORE INSERT ON child FOR EACH ROW EXECUTE FUNCTION halve(); INSERT INTO child VALUES (10), (600)`),
	)
	dir := t.TempDir()
	copyOut(disk, dataDir, dir)
	pack(dir, archive(control.Format, ""))
	must(0, must(tamsim.Open(dir)).Close())
	must(0, os.RemoveAll(dir+"/tamsim.reserve"))
	pack(dir, archive(control.Format, "-closed"))
}

func pack(dir, name string) {
	file := must(os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644))
	zipped := zip.NewWriter(file)
	must(0, errors.Join(zipped.AddFS(os.DirFS(dir)), zipped.Close(), file.Close()))
}

// Every release must open every earlier release's directory. If this fails,
// mend the code: the archives never change.
func TestEveryFormatOpens(t *testing.T) {
	for format := 1; format <= control.Format; format++ {
		suffixes := []string{"", "-closed", "-released", "-released-closed"}
		if format == control.Format {
			suffixes = suffixes[:2]
		}
		for _, suffix := range suffixes {
			t.Run(fmt.Sprint(format, suffix), func(t *testing.T) { testFormat(t, format, suffix) })
		}
	}
}

func testFormat(t *testing.T, format int, suffix string) {
	dir, zipped := t.TempDir(), must(zip.OpenReader(archive(format, suffix)))
	must(0, errors.Join(os.CopyFS(dir, zipped), zipped.Close()))
	db := must(tamsim.Open(dir))
	if _, crashed := db.Recovery(); crashed == strings.HasSuffix(suffix, "-closed") {
		t.Errorf("needed recovery: %v", crashed)
	}
	// From here on the directory may hold what an earlier release would misread.
	if marked := must(control.Read(vfs.OS, dir)).Format; marked != control.Format {
		t.Errorf("once open, the directory has format %d", marked)
	}
	session := db.Session()
	tests := [][2]string{
		{"SELECT count(*), sum(id) FROM h WHERE v = 'row ' || id", "600 180300"},
		{"SELECT count(*), sum(id) FROM l WHERE v = 'row ' || id", "600 180300"},
		{"SELECT count(*), sum(id) FROM h WHERE v = '" + longValue() + "'", "2 -3"},
		{"SELECT id FROM h WHERE v = repeat('ab', 5000)", "-3"},
		{"SELECT count(*) FROM u", "0"},
		{"SELECT sum(id) FROM frozen", "3"},
		{"SELECT sum(id) FROM m", "55"},
		{"SELECT * FROM typed", `t 2 3 4.5 5.5 1.50 g h   \x09 2024-02-29 2024-02-29 12:00:00 2024-02-29 11:00:00+00 ` +
			`00000000-0000-0000-0000-00000000000d {"n": 14}`},
		{"INSERT INTO typed (a) VALUES (false) RETURNING f", "1.50"},
		{"REFRESH MATERIALIZED VIEW m; SELECT count(*) FROM m", "10"},
		{"INSERT INTO h VALUES (9001, 'its first owner did not commit') RETURNING id", "9001"},
		{"INSERT INTO h VALUES (1, '')", "23505"},
		{"INSERT INTO l VALUES (600, '')", "23505"},
		// An old table takes what later formats added.
		{"CREATE TABLE new (id int REFERENCES h); INSERT INTO new VALUES (1), (600) RETURNING id", "1600"},
		{"INSERT INTO new VALUES (601)", "23503"},
		{"DROP TABLE new; ALTER TABLE typed DROP CONSTRAINT typed_f_not_null; INSERT INTO typed (f) VALUES (NULL) RETURNING 1", "1"},
		{`CREATE FUNCTION skip() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NULL; END';
			CREATE TRIGGER skip BEFORE INSERT ON frozen FOR EACH ROW EXECUTE FUNCTION skip(); INSERT INTO frozen VALUES (3); SELECT sum(id) FROM frozen`, "3"},
		// An old table takes a new index beside its key, and a rewrite keeps both.
		{"CREATE UNIQUE INDEX ON l (v); INSERT INTO l VALUES (601, 'new') RETURNING id", "601"},
		{"INSERT INTO l VALUES (602, 'row 1')", "23505"},
		{"INSERT INTO l VALUES (601, 'newer')", "23505"},
		{"ALTER TABLE l SET ACCESS METHOD heap; SELECT pg_relation_size('l_pkey')", "32768"},
		{"INSERT INTO l VALUES (601, 'newer')", "23505"},
		{"INSERT INTO l VALUES (602, 'new')", "23505"},
		{"ALTER TABLE h DROP CONSTRAINT h_pkey; INSERT INTO h VALUES (1, '') RETURNING id", "1"},
		{"ALTER TABLE h ADD PRIMARY KEY (id)", "23505"},
	}
	if format >= 2 {
		tests = append(tests, [][2]string{
			{"SELECT count(*), max(id), max(n) FROM s", "600 610 709"},
			{"INSERT INTO s (kind) VALUES (0) RETURNING id > 610 AND n > 709", "t"},
			{"INSERT INTO s (id) VALUES (610)", "23505"},
			{"INSERT INTO s (n) VALUES (1)", "428C9"},
			{"INSERT INTO s (kind) VALUES (-1)", "23514"},
			{"SELECT nextval('lost')", "1"},
			{"SELECT * FROM staging", "42P01"},
			{"INSERT INTO p VALUES (0); SELECT count(*) FROM rest", "12"},
			{"INSERT INTO p VALUES (9)", "23505"},
		}...)
	}
	if format == 2 && strings.HasPrefix(suffix, "-released") {
		// d is (a int DEFAULT nextval('q'), b int CONSTRAINT forgotten NOT NULL, z timestamptz DEFAULT '2024-01-01 00:00').
		tests = append(tests, [][2]string{
			{"SET TimeZone = 'America/New_York'; INSERT INTO d (b) VALUES (1) RETURNING a, z", "7 2023-12-31 19:00:00-05"},
			{"INSERT INTO d (a) VALUES (1)", "23502"},
			{"DROP SEQUENCE q", "2BP01"},
		}...)
	}
	if format >= 3 {
		tests = append(tests, [][2]string{
			{"INSERT INTO child VALUES (2); SELECT sum(n) FROM child", "306"},
			{"INSERT INTO child VALUES (9999)", "23503"},
			{"DROP FUNCTION halve()", "2BP01"},
			{"ALTER TABLE child DROP CONSTRAINT given; INSERT INTO child VALUES (NULL) RETURNING 1", "1"},
		}...)
	}
	for _, test := range tests {
		result, err := session.Exec(t.Context(), test[0])
		got := string(codeOf(err))
		for _, row := range result.Rows {
			got += strings.Join(row, " ")
		}
		if got != test[1] {
			t.Errorf("format %d: %.80s: got %q (%v), want %q", format, test[0], got, err, test[1])
		}
	}
	if findings, err := db.Check(t.Context()); errors.Join(err, db.Close()) != nil || len(findings) > 0 {
		t.Errorf("format %d: %v, %v", format, findings, err)
	}
}
