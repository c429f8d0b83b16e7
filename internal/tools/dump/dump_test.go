package dump

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/tamsim/tamsim"
	"github.com/tamsim/tamsim/internal/testing/pgtest"
	"github.com/tamsim/tamsim/tam/vfs"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// extractText extracts a table from a dump's text, and returns the database in which it was tried.
func extractText(t testing.TB, text, table string) (*Copy, *tamsim.DB, error) {
	dir := t.TempDir()
	path := filepath.Join(dir, "dump.sql")
	must(t, os.WriteFile(path, []byte(text), 0o644))
	db, err := tamsim.Open("/db", tamsim.WithFS(vfs.NewMem()), tamsim.WithSetting("shared_buffers", "4MB"), tamsim.WithSetting("wal_segment_size", "1MB"))
	must(t, err)
	t.Cleanup(func() { must(t, db.Close()) })
	c, err := Extract(t.Context(), path, table, dir, db)
	return c, db, err
}

const small = `\restrict abc
CREATE TYPE public.mood AS ENUM ('sad', 'glad');
CREATE TABLE public.people (
    id integer NOT NULL,
    mood public.mood,
    name text
);
CREATE TABLE other.people (id integer);
COPY other.people (id) FROM stdin;
1
\.
COPY public.people (id, mood, name) FROM stdin;
1	glad	Zoë
2	\N	a\tb
3	glad	\\.
\.
ALTER TABLE ONLY public.people ADD CONSTRAINT people_pkey PRIMARY KEY (id);
`

func TestADumpAsPeopleSaveIt(t *testing.T) {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, err := io.WriteString(w, small)
	must(t, err)
	must(t, w.Close())
	windows := strings.ReplaceAll(small, "\n", "\r\n")
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(windows)
	must(t, err)
	for name, text := range map[string]string{"plain": small, "gzip": packed.String(), "CRLF": "\ufeff" + windows, "PowerShell": wide} {
		c, _, err := extractText(t, text, "")
		must(t, err)
		rows, err := os.ReadFile(c.Tables[0].File)
		must(t, err)
		if c.Name != "public.people" || len(c.Indexes) != 1 || string(rows) != "1\t1\tZoë\n2\t\\N\ta\\tb\n3\t1\t\\\\.\n" {
			t.Errorf("%s: got %+v with the rows %q", name, c, rows)
		}
	}
}

func TestEveryChangeIsListed(t *testing.T) {
	const text = `CREATE TYPE public.pair AS (a integer, b text);
CREATE TABLE public.whole (a integer, b text) PARTITION BY LIST (a);
ALTER TABLE ONLY public.whole ALTER COLUMN b SET STORAGE EXTERNAL;
CREATE TABLE public.part OF public.pair (a NOT NULL);
ALTER TABLE ONLY public.whole ATTACH PARTITION public.part DEFAULT;
COPY public.part (a, b) FROM stdin;
1	x
\.
ALTER TABLE ONLY public.part ADD CONSTRAINT once UNIQUE (a) DEFERRABLE;
CREATE TRIGGER idle BEFORE INSERT ON public.part FOR EACH ROW EXECUTE FUNCTION public.f();
ALTER TABLE public.part DISABLE TRIGGER idle;
`
	for table, wants := range map[string][]string{
		"whole": {"storage external", "--table public.part"},
		"part":  {"once is checked at once", "DISABLE TRIGGER idle", "a integer NOT NULL, b text"},
	} {
		c, _, err := extractText(t, text, table)
		must(t, err)
		for _, want := range wants {
			if got := fmt.Sprint(c.Changes, c.Triggers, c.Bare); !strings.Contains(got, want) {
				t.Errorf("%s: %q is not in %s", table, want, got)
			}
		}
	}
}

func TestWhatCannotBeReadSaysWhatToDo(t *testing.T) {
	declared, _, _ := strings.Cut(small, "COPY")
	for _, tt := range []struct{ text, table, want string }{
		{"PGDMP\x01\x10\x00", "", "pg_restore --file"},
		{"", "", "creates no table"},
		{"id,name\n1,x\n", "", "pg_dump --format=plain"},
		{small[len(declared):], "", "both schema and data"},
		{declared, "", "a dump with data; make one with: pg_dump"},
		{declared + "INSERT INTO public.people VALUES (1, NULL, 'x');\n", "", "without --inserts; make one with: pg_dump"},
		{small[:strings.Index(small, "3\tglad")], "", "cut short"},
		{small + small, "", "several databases"},
		{strings.Replace(small, "ë", "\xeb", 1), "", "--encoding=UTF8"},
		{strings.Replace(small, "NOT NULL", "PRIMARY KEY", 1), "", "pg_dump did not write"},
		{strings.Replace(small, "\tZoë", "", 1), "", "2 fields for 3 columns"},
		{strings.Replace(small, "2\t", "two\t", 1), "", `"two"`},
		{small, "people", "give --table with the schema"},
		{small, "public.peple", "perhaps you meant public.people"},
	} {
		if _, _, err := extractText(t, tt.text, tt.table); err == nil || !strings.Contains(err.Error(), tt.want) {
			t.Errorf("got %v, want %q", err, tt.want)
		}
	}
}

func TestSkippedTablesTakeNoMemory(t *testing.T) {
	skipped := strings.Repeat("123456789\n", 1<<19) + strings.Repeat("9", 5<<20) + "\n"
	path := filepath.Join(t.TempDir(), "dump.sql")
	must(t, os.WriteFile(path, []byte(strings.Replace(small, "stdin;\n", "stdin;\n"+skipped, 1)), 0o644))
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	s, err := readSchema(t.Context(), path)
	must(t, err)
	must(t, s.writeRows(t.Context(), path, nil))
	runtime.ReadMemStats(&after)
	if allocated := after.TotalAlloc - before.TotalAlloc; allocated > 2<<20 || s.tables["other.people"].rows != 1<<19+2 {
		t.Errorf("skipping %d rows allocated %d bytes", s.tables["other.people"].rows, allocated)
	}
}

// The real server makes each dump, and must take each copy's SQL too.
func TestRealDumps(t *testing.T) {
	server := pgtest.Start(t)
	admin := pgtest.Connect(t, server)
	for _, tt := range []struct {
		schema, table, size string
		rules               [3]int // indexes, keys, triggers
		changes             []string
	}{
		{"rails", "public.orders", "pg_relation_size('orders')", [3]int{4, 1, 1}, []string{
			"state (public.order_state) as integer, metadata (jsonb) as bytea, tag_ids (integer[]) as bytea", "email (public.citext) as text",
			"orders_number_check only reads its columns", "index_orders_on_created_at is on the plain columns", "index_orders_on_deleted_at is left out",
			"index_orders_on_metadata is left out", "index_orders_on_note is left out", "index_orders_on_number is on the plain columns",
			"orders_touch is an empty BEFORE trigger",
		}},
		{"django", "public.blog_comment", "", [3]int{5, 3, 0}, []string{
			"remind_at (time without time zone) as bigint", "reading_time (interval) as uuid", "size is computed by the query", "words is left out",
			"blog_comment_slug_like is on the plain columns",
		}},
		{"tpch", "public.lineitem", "pg_relation_size('lineitem')", [3]int{1, 2, 0}, nil},
		{"warehouse", "Mart.sales", `pg_relation_size('"Mart".sales_2024') * 2`, [3]int{1, 1, 1}, []string{
			"Mart.sales is one table", `Net "€"; (x) (Mart.amount) as numeric(12,2)`, "opens (point) as uuid", "INCLUDE columns in its key",
			"sales_day is left out", "audit is an empty AFTER trigger", "summary is left out",
		}},
	} {
		t.Run(tt.schema, func(t *testing.T) {
			client := func(program string, args ...string) string {
				command := server.Command(t.Context(), program, args...)
				command.Dir, command.SysProcAttr = "", nil // as the test's own user, who can read its files
				out, err := command.CombinedOutput()
				if err != nil {
					t.Fatalf("%s: %v\n%s", program, err, out)
				}
				return strings.TrimSpace(string(out))
			}
			pgtest.Query(t, admin, "CREATE DATABASE "+tt.schema)
			client("psql", "-d", tt.schema, "-v", "n=2000", "-v", "ON_ERROR_STOP=1", "-f", "testdata/"+tt.schema+".sql")
			c, db, err := extractText(t, client("pg_dump", "-d", tt.schema), "")
			must(t, err)
			if c.Name != tt.table || c.Rows != 2000 || [3]int{len(c.Indexes), len(c.Keys), len(c.Triggers)} != tt.rules || len(c.Changes) != len(tt.changes) {
				t.Fatalf("got %+v", c)
			}
			for i, want := range tt.changes {
				if !strings.Contains(c.Changes[i], want) {
					t.Errorf("change %d is %q, want %q", i, c.Changes[i], want)
				}
			}
			if quoted, _, err := extractText(t, client("pg_dump", "-d", tt.schema, "--quote-all-identifiers", "--clean"), tt.table); err != nil || len(quoted.Changes) != len(c.Changes) {
				t.Errorf("with all names quoted: %v, %+v", err, quoted)
			}

			if tt.size != "" {
				session := db.Session()
				defer session.Close()
				result, err := session.Exec(t.Context(), "SELECT pg_relation_size('target')")
				must(t, err)
				ours, _ := strconv.ParseFloat(result.Rows[0][0], 64)
				theirs, _ := strconv.ParseFloat(client("psql", "-d", tt.schema, "-Atc", "SELECT "+tt.size), 64)
				if ours < 0.85*theirs || ours > 1.15*theirs {
					t.Errorf("the copy takes %v bytes, and the table %v", ours, theirs)
				}
			}

			args := []string{"-d", tt.schema, "-v", "ON_ERROR_STOP=1"}
			for _, table := range c.Tables {
				args = append(args, "-c", table.Create, "-c", `\copy `+table.Name+" FROM '"+table.File+"'")
			}
			for _, statements := range [][]string{c.Setup, c.Bare, c.Indexes, c.Keys, c.Triggers, {c.Insert}} {
				args = append(args, "-c", strings.Join(statements, "; "))
			}
			if out := client("psql", args...); !strings.HasSuffix(out, "INSERT 0 2000") {
				t.Errorf("the server says %s", out)
			}
		})
	}
}

func FuzzDeclare(f *testing.F) {
	for _, name := range []string{"rails", "django", "warehouse"} {
		text, err := os.ReadFile("testdata/" + name + ".sql")
		must(f, err)
		f.Add(string(text))
	}
	f.Add(small)
	f.Fuzz(func(t *testing.T, text string) {
		s := newSchema()
		for statement := range strings.SplitSeq(text, ";") {
			_ = s.declare(parsePhrase(statement)) // it may refuse, but not panic
		}
		for _, table := range s.tables {
			for _, c := range table.columns {
				if like := s.likenessOf(c.typ); like.convert != nil && len(like.convert(nil, []byte(c.name))) == 0 {
					t.Errorf("%q as %s has no spelling", c.name, like.typ)
				}
			}
		}
	})
}
