package crosscheck

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tamsim/tamsim/internal/sql"
	"github.com/tamsim/tamsim/internal/testing/pgtest"
)

func startJudge(t *testing.T, settings ...string) *Judge {
	judge, err := Start(t.Context(), pgtest.Bin(t), settings...)
	must(t, err)
	t.Cleanup(func() { must(t, judge.Close()) })
	return judge
}

func TestAgainstTheServer(t *testing.T) {
	judge := startJudge(t)
	run := func(t *testing.T, script string) Verdict {
		v, err := judge.Run(t.Context(), strings.NewReader(script))
		must(t, err)
		return v
	}

	unlogged := map[string]bool{"keyed": true, "long_special": true}
	for _, load := range append(Loads(1), mixtures()...) {
		t.Run(load.Name, func(t *testing.T) {
			v := run(t, load.Script)
			if !v.Agrees() || (len(v.Refused) > 0) != (load.Name == "failures") {
				t.Fatalf("%+v", v)
			}
			for _, table := range v.Tables {
				if table.Rows == 0 || (table.Pages == 0) != table.Partitioned || (table.Records == 0) != unlogged[table.Name] {
					t.Errorf("too little was compared: %+v", table)
				}
				for _, part := range table.Parts {
					if part.Pages == 0 {
						t.Errorf("too little was compared: %+v", part)
					}
				}
			}
		})
	}

	t.Run("files", func(t *testing.T) {
		path := sql.QuoteLiteral(filepath.Join(t.TempDir(), "it's from 'here'"))
		v := run(t, "COPY (SELECT g FROM generate_series(1, 9) g) TO "+path+";\nCREATE TABLE \"T t\" (a int);\n"+
			"COPY \"T t\" FROM "+path+" (NULL 'from ''x''');")
		if !v.Agrees() || v.Refused != nil || v.Tables[0].Rows != 9 {
			t.Errorf("%+v", v)
		}
	})

	t.Run("dump", func(t *testing.T) {
		v := run(t, "SELECT pg_catalog.set_config('search_path', '', false);\nCREATE TABLE public.t (a int);\nCOPY public.t FROM stdin;\n1\n\\.\n")
		if !v.Agrees() || v.Refused != nil || v.Tables[0].Rows != 1 {
			t.Errorf("%+v", v)
		}
	})

	for script, want := range map[string]string{
		"SET tamsim.design = 'v25'; CREATE TABLE t AS SELECT g FROM generate_series(1, 9) g;":                 "WAL record 1, INSERT+INIT, kind",
		"SET tamsim.index_insert = leaf; CREATE TABLE t (a int PRIMARY KEY); COPY t FROM STDIN;\n2\n1\n\\.\n": "t_pkey block 1, offset 24: line pointer 1",
		"SET tamsim.partition_flush = each; SET tamsim.batch_rows = 2; CREATE TABLE t (a int) PARTITION BY LIST (a);" +
			"CREATE TABLE one PARTITION OF t FOR VALUES IN (1); CREATE TABLE two PARTITION OF t DEFAULT; COPY t FROM STDIN;\n1\n2\n2\n\\.\n": "WAL record 1 over all partitions",
		"CREATE TABLE t AS SELECT random();": "row 1, byte",
		"CREATE TABLE t (a int) USING lsm;":  "ERROR 42704",
	} {
		t.Run(want, func(t *testing.T) {
			if v := run(t, script); v.Agrees() || !strings.Contains(fmt.Sprint(v.Stopped, v.Tables), want) {
				t.Errorf("%+v", v)
			}
		})
	}

	t.Run("leaf", func(t *testing.T) { testLeaf(t, judge) })
	t.Run("export", func(t *testing.T) { testExport(t, judge) })
}

// mixtures are random runs of statements on one table. They reach the states of
// the free space map that a single load does not.
func mixtures() (loads []Load) {
	count, steps := 2, 12
	if os.Getenv("TAMSIM_LONG") != "" {
		count, steps = 20, 40
	}
	for seed := range count {
		g := generator{rand.New(rand.NewPCG(uint64(seed), 1))}
		script := "CREATE TABLE notes (id int4, body text);\nINSERT INTO notes VALUES (0, '');\n"
		for range steps {
			rows, longest := 1+g.IntN(1<<g.IntN(14)), 2+g.IntN(1990)
			switch g.IntN(7) {
			case 0:
				script += "CHECKPOINT;\n"
			case 1, 2, 3:
				script += fmt.Sprintf("INSERT INTO notes SELECT g, repeat('x', g * 7919 %% %d) FROM generate_series(1, %d) g;\n", longest, rows)
			default:
				script += "COPY notes FROM STDIN;\n" + g.notes(rows, longest)
			}
		}
		loads = append(loads, Load{fmt.Sprint("mixture ", seed), script})
	}
	return loads
}

// testExport swaps the server's file for our export of the same rows.
func testExport(t *testing.T, judge *Judge) {
	g := generator{rand.New(rand.NewPCG(1, 2))}
	twins, err := judge.openTwins(t.Context(), nil)
	must(t, err)
	defer func() { must(t, twins.close()) }()
	must(t, twins.play(strings.NewReader("CREATE TABLE typed ("+everyType+");\n"+
		"BEGIN; INSERT INTO typed (id) SELECT g FROM generate_series(1, 500) g; ROLLBACK;\n"+
		"COPY typed FROM STDIN;\n"+g.typed(1000)+
		"INSERT INTO typed (id, d, l) SELECT -g, repeat(md5(g::text), g), repeat('x', 2100 - 9 * g)::bytea FROM generate_series(1, 200) g;\n"+
		"CREATE TABLE attached (LIKE typed);\n")))
	target := twins.theirs.path("attached")
	must(t, twins.err())

	must(t, judge.Stop())
	file, err := os.OpenFile(target, os.O_WRONLY, 0)
	must(t, err)
	must(t, twins.db.Export(t.Context(), "typed", file))
	must(t, file.Close())
	if out, err := judge.Command(t.Context(), "pg_checksums", "--check", "-D", judge.DataDir()).CombinedOutput(); err != nil {
		t.Fatalf("pg_checksums: %v\n%s", err, out)
	}
	must(t, judge.Restart(t.Context()))

	got := pgtest.Query(t, pgtest.Connect(t, judge.Server), `CREATE EXTENSION amcheck; SELECT
		(SELECT count(*) FROM verify_heapam('attached', check_toast => true)),
		(SELECT count(*) FROM attached),
		(SELECT count(pg_column_compression(d)) > 100 AND count(pg_column_compression(l)) > 10 FROM attached),
		(SELECT count(*) FROM attached ours JOIN typed USING (id) WHERE
			(pg_column_compression(ours.d), pg_column_compression(ours.l)) IS DISTINCT FROM
			(pg_column_compression(typed.d), pg_column_compression(typed.l))),
		(SELECT count(*) FROM (SELECT typed::text FROM typed EXCEPT SELECT attached::text FROM attached) missing)`)
	if want := "[[0 1200 t 0 0]]"; fmt.Sprint(got) != want {
		t.Errorf("faults, rows, any compressed, rows compressed otherwise and missing rows are %v, want %s", got, want)
	}
}
