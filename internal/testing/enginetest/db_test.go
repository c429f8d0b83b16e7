package enginetest

import (
	"bytes"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/tamsim/tamsim"
)

func TestReopenKeepsWhatWasCommitted(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "a", "b")
	db := open(t, dir)
	s := connect(t, db)
	s.exec(`CREATE UNLOGGED TABLE u (a numeric(5,2) DEFAULT 1.5, b varchar(3) PRIMARY KEY); INSERT INTO u (b) VALUES ('x');
		CREATE MATERIALIZED VIEW v USING lsm AS SELECT b FROM u`)
	s.exec("BEGIN; INSERT INTO u VALUES (2, 'y'); CREATE TABLE unfinished (a int)")
	closeDB(t, db)
	s.refuse("SELECT 1", "57P01")

	s = connect(t, open(t, dir))
	s.refuse("TABLE unfinished", "42P01")
	s.refuse("INSERT INTO u VALUES (3, 'x')", "23505")
	s.refuse("INSERT INTO u VALUES (3, 'long')", "22001")
	s.refuse("DROP TABLE u", "2BP01")
	s.expect("INSERT INTO u (b) VALUES ('y'); TABLE u", "1.50|x\n1.50|y")
	s.expect("TABLE v", "x")
	s.expect("REFRESH MATERIALIZED VIEW v; TABLE v", "x\ny")

	if info, err := os.Stat(dir); err != nil || runtime.GOOS != "windows" && info.Mode().Perm() != 0o700 {
		t.Errorf("the directory is %v, %v; want mode 0700", info.Mode(), err)
	}
}

func TestReadingWritesNothing(t *testing.T) {
	dir := t.TempDir()
	control := func(sql string) []byte {
		db := open(t, dir)
		connect(t, db).exec(sql)
		closeDB(t, db)
		data, err := os.ReadFile(filepath.Join(dir, "tamsim_control"))
		if err != nil {
			t.Fatal(err)
		}
		return data
	}
	if before, after := control("CREATE TABLE t AS SELECT 1 AS a"), control("TABLE t"); !bytes.Equal(before, after) {
		t.Errorf("a SELECT changed the control file from\n%s\nto\n%s", before, after)
	}
}

func TestOpenRefuses(t *testing.T) {
	edit := func(old, replacement string) func(string) error {
		return func(dir string) error {
			name := filepath.Join(dir, "tamsim_control")
			data, err := os.ReadFile(name)
			if err != nil {
				return err
			}
			return os.WriteFile(name, bytes.Replace(data, []byte(old), []byte(replacement), 1), 0o600)
		}
	}
	remove := func(name string) func(string) error {
		return func(dir string) error { return os.RemoveAll(filepath.Join(dir, name)) }
	}
	for name, c := range map[string]struct {
		damage func(dir string) error
		opts   []tamsim.Option
		code   string
	}{
		"a later format":         {damage: edit("format 3", "format 4"), code: "55000"},
		"a damaged control file": {damage: edit(`"t"`, `"u"`), code: "XX001"},
		"a lost control file":    {damage: remove("tamsim_control"), code: "55000"},
		"a lost commit log":      {damage: remove("pg_xact/0000"), code: "XX001"},
		"a lost Pebble folder":   {damage: remove("pebble"), code: "XX001"},
		"a change of checksums":  {opts: []tamsim.Option{tamsim.WithSetting("data_checksums", "off")}, code: "55P02"},
		"an unknown setting":     {opts: []tamsim.Option{tamsim.WithSetting("tamsim.desing", "v25")}, code: "42704"},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			db := open(t, dir)
			connect(t, db).exec("CREATE TABLE t USING lsm AS SELECT 1 AS a")
			closeDB(t, db)
			if c.damage != nil {
				if err := c.damage(dir); err != nil {
					t.Fatal(err)
				}
			}
			_, err := tamsim.Open(dir, c.opts...)
			_ = wantCode(t, err, c.code)
		})
	}
}

func TestOpenLeavesOtherDirectoriesAlone(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "thesis.tex"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	_, err := tamsim.Open(dir)
	_ = wantCode(t, err, "55000")
	if entries, err := os.ReadDir(dir); err != nil || len(entries) != 1 {
		t.Errorf("the directory now holds %v, %v", entries, err)
	}
}

func TestSecondOpenIsKeptOut(t *testing.T) {
	dir := t.TempDir()
	open(t, dir)
	t.Chdir(filepath.Dir(dir))
	names := []string{dir, filepath.Base(dir), dir + "/."}
	if os.Symlink(dir, "link") == nil {
		names = append(names, "link")
	}
	for _, name := range names {
		_, err := tamsim.Open(name)
		_ = wantCode(t, err, "55006")
	}
}

func TestOldStorageIsRemoved(t *testing.T) {
	dir := t.TempDir()
	s := connect(t, open(t, dir))
	exists := func(path string) bool {
		_, err := os.Stat(filepath.Join(dir, path))
		return err == nil
	}
	const path = "SELECT pg_relation_filepath('t')"
	first := s.text("CREATE TABLE t AS SELECT 1 AS a; " + path)

	undone := s.text("BEGIN; TRUNCATE t; " + path)
	s.expect("ROLLBACK; TABLE t", "1")
	passing := s.text("BEGIN; TRUNCATE t; " + path)
	last := s.text("TRUNCATE t; COMMIT; " + path)
	if exists(first) || exists(undone) || exists(passing) || !exists(last) {
		t.Errorf("of %s, %s, %s and %s, only the last should exist", first, undone, passing, last)
	}
}

func TestMaxWALSizeBoundsTheLog(t *testing.T) {
	dir := t.TempDir()
	s := connect(t, open(t, dir, tamsim.WithSetting("wal_segment_size", "1MB"), tamsim.WithSetting("max_wal_size", "2MB"),
		tamsim.WithSetting("wal_keep_size", "0"), tamsim.WithSetting("tamsim.design", "pg18")))
	c := s.exec("CREATE TABLE t AS SELECT g, repeat('x', 1000) FROM generate_series(1, 25000) g").Counters
	segments, err := os.ReadDir(filepath.Join(dir, "pg_wal"))
	if err != nil || c.WALBytes < 24<<20 || len(segments) > 8 {
		t.Errorf("%d bytes of WAL left %d segments; error %v", c.WALBytes, len(segments), err)
	}
}
