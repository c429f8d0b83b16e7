package sqltest

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/tamsim/tamsim/internal/testing/pgtest"
	"github.com/tamsim/tamsim/internal/tools/pgserver"
)

// Each way to dump is the flags of one run of pg_dump, or of two.
var waysToDump = map[string][]string{
	"whole":     {""},
	"data only": {"--schema-only", "--data-only --disable-triggers --superuser=postgres"},
	"inserts":   {"--clean --if-exists --column-inserts --rows-per-insert=50 --quote-all-identifiers --use-set-session-authorization"},
}

// restoreDumps has the server dump each of testdata/schemas. Once that is restored,
// tamsim must have the server's rows and constraints, and answer the file's probes alike.
func restoreDumps(t *testing.T, server *pgserver.Server, postgres *pgconn.PgConn) {
	files, err := filepath.Glob("testdata/schemas/*.sql")
	if err != nil || len(files) == 0 {
		t.Fatal("no schemas", err)
	}
	for _, file := range files {
		schema, err := os.ReadFile(file)
		must(t, err)
		pgtest.Query(t, postgres, string(schema))
		dumps := map[string][]byte{}
		for way, runs := range waysToDump {
			for _, flags := range runs {
				dump, err := server.Command(t.Context(), "pg_dump", strings.Fields(flags)...).Output()
				must(t, err)
				dumps[way] = append(dumps[way], dump...)
			}
		}
		var queries, answers []string
		for _, row := range pgtest.Query(t, postgres, `SELECT format('TABLE %s', oid::regclass) FROM pg_class
				WHERE relnamespace = 'public'::regnamespace AND relkind IN ('r', 'p')
			UNION ALL SELECT format('COMMENT ON CONSTRAINT %I ON %s IS NULL', conname, conrelid::regclass) FROM pg_constraint
				WHERE connamespace = 'public'::regnamespace`) {
			queries = append(queries, row[0])
		}
		queries = append(queries, strings.Split(string(schema), "-- probe: ")[1:]...)
		for _, query := range queries {
			answers = append(answers, ask(t, postgres, query))
		}
		for way, dump := range dumps {
			t.Run(filepath.Base(file)+"/"+way, func(t *testing.T) {
				tamsim := restore(t, dump)
				for i, query := range queries {
					if got := ask(t, tamsim, query); got != answers[i] {
						t.Errorf("%s\n got: %.400s\nwant: %.400s", query, got, answers[i])
					}
				}
			})
		}
		pgtest.Query(t, postgres, "DROP SCHEMA public CASCADE; CREATE SCHEMA public")
	}
}

// restore has the server's psql run a dump on a new database.
func restore(t *testing.T, dump []byte) *pgconn.PgConn {
	tamsim := connectTamsim(t)
	psql := exec.CommandContext(t.Context(), filepath.Join(pgtest.Bin(t), "psql"), "-qX", "-v", "ON_ERROR_STOP=1")
	psql.Env, psql.Stdin = pgserver.Environ(filepath.Dir(tamsim.Conn().RemoteAddr().String())), bytes.NewReader(dump)
	if out, err := psql.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return tamsim
}
