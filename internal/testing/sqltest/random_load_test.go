package sqltest

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
)

// Loads whose functions, triggers and keys look at the table that is being filled.

const loadSchema = `CREATE SEQUENCE s; CREATE TABLE parent (id int PRIMARY KEY); INSERT INTO parent SELECT generate_series(0, <parents>);
CREATE TABLE audit (id int, n bigint, who text, earlier int); <table>; <index>;
CREATE FUNCTION seen() RETURNS bigint LANGUAGE sql AS 'SELECT count(*) FROM t';
CREATE FUNCTION old() RETURNS bigint LANGUAGE sql STABLE AS 'SELECT count(*) FROM t';
CREATE FUNCTION sum_of(int) RETURNS bigint LANGUAGE sql AS 'SELECT coalesce(sum(n % 7), 0)::bigint FROM <part> WHERE k <= $1';
CREATE FUNCTION audited() RETURNS bigint LANGUAGE sql AS 'SELECT count(*) FROM audit';
CREATE FUNCTION indirect() RETURNS bigint LANGUAGE sql AS 'SELECT old() LIMIT 1';
CREATE FUNCTION half(bigint) RETURNS bigint LANGUAGE sql AS 'SELECT $1 / 2';
CREATE FUNCTION f1() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN <step>; <step>; RETURN NEW; END $$;
CREATE FUNCTION f2() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN <step>; RETURN <result>; END $$;
ALTER TABLE t ALTER n SET DEFAULT <default>; <check>; <trigger>; <trigger>; <trigger>`

// In a form, a word in angle brackets stands for one of its choices.
var loadChoices = map[string][]string{
	"table": {
		"CREATE TABLE t (id int NOT NULL, k int, n bigint); CREATE TABLE t0 (LIKE t); CREATE TABLE t1 (LIKE t)",
		"CREATE TABLE t (id int NOT NULL, k int <key>, n bigint); CREATE TABLE t0 (LIKE t); CREATE TABLE t1 (LIKE t)",
		"CREATE TABLE t (id int PRIMARY KEY, k int, n bigint); CREATE TABLE t0 (LIKE t); CREATE TABLE t1 (LIKE t);" +
			"ALTER TABLE audit ADD FOREIGN KEY (earlier) REFERENCES t",
		"CREATE TABLE t (id int NOT NULL, k int, n bigint) PARTITION BY LIST (k); CREATE TABLE t0 PARTITION OF t FOR VALUES IN (0, 3);" +
			"CREATE TABLE t1 (n bigint, k int, id int NOT NULL); ALTER TABLE t ATTACH PARTITION t1 FOR VALUES IN (1);" +
			"CREATE TABLE t2 PARTITION OF t DEFAULT",
	},
	"key": {"", "REFERENCES parent", "REFERENCES parent DEFERRABLE INITIALLY DEFERRED"}, "parents": {"3", "4", "4", "4", "4"},
	"index": {"", "CREATE UNIQUE INDEX ON t (id, k)", "CREATE UNIQUE INDEX ON t (id, k); CREATE INDEX ON t (n)", "CREATE UNIQUE INDEX ON t1 (id)"},
	"part":  {"t", "t", "t0", "t1"},
	"read":  {"seen()", "seen()", "old()", "sum_of(<digit>)", "audited()", "indirect()", "half(seen())", "nextval('s')", "half(8)"},
	"step": {
		"NEW.n := <read>", "NEW.n := NEW.n + <read>", "NEW.n := NEW.n + 1", "NEW.k := NEW.k + (NEW.id = <row>)::int",
		"INSERT INTO audit VALUES (NEW.id, <read>, '<name>')", "INSERT INTO audit VALUES (NEW.id, NEW.n, '<name>')",
		"INSERT INTO audit (earlier) VALUES (CASE WHEN NEW.id > 1 THEN NEW.id - 1 END)",
		"INSERT INTO audit SELECT NEW.id, <read>, 'many' FROM generate_series(1, NEW.k)",
		"INSERT INTO t SELECT NEW.id + 100, (NEW.k + 1) % 4, 0 WHERE NEW.id < 100 AND NEW.id % 5 = <digit>",
		"INSERT INTO parent SELECT 4 FROM (SELECT max(id) AS last FROM parent) p WHERE last < NEW.k",
	},
	"result":  {"NEW", "NEW", "NEW", "NULL"},
	"default": {"0", "0", "<read>", "(random() * 0)::int"},
	"check":   {"", "", "", "ALTER TABLE <part> ADD CHECK (<read> < <limit>)"},
	"trigger": {"", "", `CREATE TRIGGER "<name><unique>" <timing> INSERT ON <part> FOR EACH ROW EXECUTE FUNCTION <function>()`},
	"name":    {"A", "a", "z"}, "timing": {"BEFORE", "AFTER", "AFTER"}, "function": {"f1", "f2"},
	"load": {
		"INSERT INTO t SELECT <id>, g % 5, <value> FROM generate_series(1, 30) g <where> <returning>",
		"INSERT INTO t (id, k) SELECT <id>, g % 5 FROM generate_series(1, 30) g <where> <returning>",
		"INSERT INTO t VALUES (1, 1, <read>), (2, 0, <read>), (<digit>, 1, <read>), (9, 4, DEFAULT) <returning>",
		"INSERT INTO t SELECT id + 50, k, n FROM t <returning>",
		"COPY t (id, k) FROM STDIN <where>", "COPY t (id, k, n) FROM STDIN <where>",
	},
	"id":        {"g", "g", "g", "g % 25", "nullif(g % 20, 9 + <row>)"},
	"value":     {"g", "<read>", "<read>", "100 / (g - <row>)"},
	"where":     {"", "", "WHERE <read> < <limit>"},
	"returning": {"", "", "RETURNING *", "RETURNING ctid::text, id", "RETURNING id, <read>", "RETURNING ctid::text, <read>", "RETURNING 100 / (id - <row>)"},
	"digit":     {"0", "1", "2", "3", "4"}, "limit": {"10", "25", "1000", "1000"}, "row": {"8", "27", "-1", "-1"},
	"tuning": {
		"SET tamsim.design = <design>; SET tamsim.batch_rows = <rows>; SET tamsim.partition_buffers = <rows>; SET tamsim.partition_flush = <flush>",
	},
	"design": {"tuned", "tuned", "tuned", "v25", "tuplestore", "formed"}, "rows": {"1", "2", "7", "1000", "1000"}, "flush": {"shared", "each"},
}

// load is a schema, and a statement that fills one of its tables.
type load struct {
	schema, statement, input string
	tuning                   string // settings that must make no difference
}

func randomLoad(seed int) load {
	r, names := rand.New(rand.NewPCG(uint64(seed), 23)), 0
	var expand func(string) string
	expand = func(form string) string {
		return placeholder.ReplaceAllStringFunc(form, func(word string) string {
			if names++; word == "<unique>" {
				return fmt.Sprint(names)
			}
			return expand(pick(r, loadChoices[strings.Trim(word, "<>")]))
		})
	}
	l := load{schema: expand(loadSchema + "; INSERT INTO t0 VALUES (-3, 0, 1), (-2, 3, 2)"), statement: expand("<load>"), tuning: expand("<tuning>")}
	for g := 1; g <= 30 && strings.HasPrefix(l.statement, "COPY"); g++ {
		id := pick(r, []string{fmt.Sprint(g % 5), fmt.Sprint(g % 5), `\N`, "bad"})
		if r.IntN(40) > 0 {
			id = fmt.Sprint(g)
		}
		l.input += fmt.Sprintf("%s\t%d%s\n", id, g%5, strings.Repeat("\t0", strings.Count(l.statement, ", n)")))
	}
	return l
}

func (l load) String() string {
	return l.schema + ";\n" + l.tuning + ";\n" + l.statement + ";\n" + l.input
}

// outcome is the statement's answer and then, unless it failed, all the rows.
func (l load) outcome(t *testing.T, conn *pgconn.PgConn, settings string) string {
	defer ask(t, conn, "DROP TABLE IF EXISTS t, t0, t1, audit, parent; DROP SEQUENCE IF EXISTS s;"+
		"DROP FUNCTION IF EXISTS seen, old, sum_of, audited, indirect, half, f1, f2")
	if answer := ask(t, conn, settings+";"+l.schema); strings.Contains(answer, "ERROR") {
		t.Fatalf("%v%s", l, answer)
	}
	var answer string
	if l.input == "" {
		answer = ask(t, conn, l.statement)
	} else {
		tag, err := conn.CopyFrom(t.Context(), strings.NewReader(l.input), l.statement)
		answer = tag.String() + "\n"
		if e, ok := errors.AsType[*pgconn.PgError](err); ok {
			_, line, _ := strings.Cut(e.Where, "COPY t, line ")
			answer = fmt.Sprintln("ERROR", e.Code, e.Message, e.Detail, "line", strings.FieldsFunc(cmp.Or(line, "0"), isPunct)[0])
		} else {
			must(t, err)
		}
	}
	if strings.Contains(answer, "ERROR") {
		return answer
	}
	return answer + ask(t, conn, "TABLE t; TABLE t0; TABLE t1; TABLE audit; TABLE parent")
}

func isPunct(r rune) bool { return r == ':' || r == ',' }

const stock = "SET tamsim.design = pg18; SET tamsim.batch_rows = 1000; SET tamsim.partition_buffers = 32"

func TestOnReadGivesWhatSingleInsertsGive(t *testing.T) {
	conn := connectTamsim(t)
	runs, succeeded, differences := scaled(120), 0, 0
	for seed := range runs {
		l := randomLoad(seed)
		want := l.outcome(t, conn, stock+"; SET tamsim.insert_method = single")
		failed := strings.HasPrefix(want, "ERROR")
		got := l.outcome(t, conn, l.tuning+"; SET tamsim.batch_when = on_read")
		// Of two faults in a COPY that the server batches, it reports the one that it meets first.
		asCopy := got != want && failed && l.input != "" && strings.HasPrefix(got, "ERROR") &&
			got == l.outcome(t, conn, l.tuning+"; SET tamsim.batch_when = safe")
		if got != want && !asCopy {
			t.Fatalf("seed %d: %v\n got: %swant: %s", seed, l, got, want)
		}
		if failed {
			continue
		}
		succeeded++
		if l.input != "" {
			continue
		}
		if got := l.outcome(t, conn, l.tuning+"; SET tamsim.batch_when = safe"); got != want {
			t.Fatalf("seed %d, under safe: %v\n got: %swant: %s", seed, l, got, want)
		}
		if differences == 0 && l.outcome(t, conn, l.tuning+"; SET tamsim.batch_when = defaults") != want {
			differences++
		}
	}
	if succeeded < runs/3 || differences == 0 {
		t.Errorf("%d of %d loads succeeded, and %d differed under batch_when = defaults", succeeded, runs, differences)
	}
}

// Frozen rows are visible even to a STABLE function, which the random loads do not try.
func TestOnReadFlushesFrozenRows(t *testing.T) {
	conn := connectTamsim(t)
	ask(t, conn, `BEGIN; CREATE TABLE t (id int, n bigint);
		CREATE FUNCTION old() RETURNS bigint LANGUAGE sql STABLE AS 'SELECT count(*) FROM t'; ALTER TABLE t ALTER n SET DEFAULT old()`)
	_, err := conn.CopyFrom(t.Context(), strings.NewReader("1\n2\n3\n"), "COPY t (id) FROM STDIN (FREEZE)")
	must(t, err)
	if got := ask(t, conn, "SELECT n FROM t"); !strings.Contains(got, "|0|\n|1|\n|2|\n") {
		t.Errorf("the default saw\n%s", got)
	}
}

// compareRandomLoads holds pg18 to the server: its single inserts, and the batches of its COPY.
func compareRandomLoads(t *testing.T, postgres, tamsim *pgconn.PgConn) {
	for seed := range scaled(100) {
		l := randomLoad(seed)
		if got, want := l.outcome(t, tamsim, stock), l.outcome(t, postgres, ""); got != want {
			t.Fatalf("seed %d: %v\n got: %swant: %s", seed, l, got, want)
		}
	}
}
