package sqltest

import (
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
)

const sample = `CREATE TABLE v (s int2, i int4, l int8, r float4, d float8, n numeric(8,2), t text, vc varchar(5),
	c char(4), b bool, y bytea, dt date, ts timestamp, tz timestamptz, u uuid, j json);
INSERT INTO v VALUES (3, -7, 5000000000, 1.1, -2.5, 12.50, '12', 'é b ', 'é b', true, 'ab', '2026-03-01',
	'2026-03-01 10:00:00.5', '1999-12-31 23:00-01', 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11', '[1]');
INSERT INTO v VALUES (0, NULL, 2, 0, 0.5, -1.5, '')`

// A "?" in a form stands for an expression, and "T" for a type.
var (
	leaves = strings.Split(`s,i,l,r,d,n,t,vc,c,b,y,dt,ts,tz,u,j,s,i,l,r,d,n,t,NULL,0,1,2,-1,3,32767::int2,2147483647,`+
		`-2147483648,9223372036854775807,-9223372036854775808,0.5,2.50,1e30,1e308::float8,'NaN'::float8,'inf'::float4,`+
		`'NaN'::numeric,'1','2.5','é b','t','2026-03-01',true,false,'infinity'::date,`+
		`ctid,interval '90 min','0/A'::pg_lsn`, ",")
	forms = strings.Split(`? + ?;? - ?;? * ?;? / ?;? % ?;- ?;? || ?;? = ?;? < ?;? >= ?;? <> ?;? AND ?;? OR ?;NOT ?;`+
		`? IS NULL;? IS NOT TRUE;? IS DISTINCT FROM ?;? BETWEEN ? AND ?;? NOT IN (?, ?);(?)::T;(?)::T;`+
		`CASE WHEN b THEN ? ELSE ? END;CASE ? WHEN ? THEN 1 END;coalesce(?, ?);nullif(?, ?);greatest(?, ?);`+
		`length(?);left(?, ?);right(?, -1);repeat(?, s);md5(?);abs(?);round(?);round(?, s);substr(?, s, 2);octet_length(?)`, ";")
	types = strings.Split("int2;int;bigint;real;float8;numeric;numeric(4,1);text;varchar(2);char(3);bool;bytea;date;timestamp(0);timestamptz;uuid;json", ";")
	tops  = strings.Split("?;?;?;?;?;?;min(?);max(?);sum(?);count(?)", ";")
)

var (
	modifier = regexp.MustCompile(`/\d+\)`)
	asText   = strings.NewReplacer(":27)", ":25)", ":3220)", ":25)")
)

// loosely hides two known differences in a result's type: tid and pg_lsn come
// as text, and PostgreSQL may find a modifier by simplifying the expression.
func loosely(answer string) string { return asText.Replace(modifier.ReplaceAllString(answer, ")")) }

func pick(r *rand.Rand, list []string) string { return list[r.IntN(len(list))] }

func expand(r *rand.Rand, form string, leaves []string, depth int) string {
	parts := strings.Split(strings.Replace(form, "::T", "::"+pick(r, types), 1), "?")
	for i := range len(parts) - 1 {
		if depth == 0 || r.IntN(3) == 0 {
			parts[i] += pick(r, leaves)
		} else {
			parts[i] += "(" + expand(r, pick(r, forms), leaves, depth-1) + ")"
		}
	}
	return strings.Join(parts, "")
}

// compareRandomExpressions lets tamsim decline a query, but not answer it differently.
func compareRandomExpressions(t *testing.T, postgres, tamsim *pgconn.PgConn) {
	queries := scaled(4000)
	ask(t, postgres, sample)
	ask(t, tamsim, sample)
	r, answered := rand.New(rand.NewPCG(1, 2)), 0
	for i := range queries {
		query := "SELECT " + expand(r, pick(r, tops), leaves, 1+i%2) + " FROM v"
		got, want := ask(t, tamsim, query), ask(t, postgres, query)
		switch {
		case strings.Contains(got, "ERROR 0A000"):
		case loosely(got) != loosely(want):
			t.Errorf("%s\n got: %swant: %s", query, got, want)
		case !strings.Contains(want, "ERROR"):
			answered++
		}
	}
	if answered < queries/4 {
		t.Errorf("only %d of %d queries had an answer to compare", answered, queries)
	}
}

// TestDeepExpressions needs no server: whatever the answer, there must be one.
// Most expressions are ill-typed, so each level is built of parts that worked.
func TestDeepExpressions(t *testing.T) {
	conn, r := connectTamsim(t), rand.New(rand.NewPCG(3, 4))
	ask(t, conn, sample)
	parts := slices.Clone(leaves)
	for range scaled(4000) {
		e := "(" + expand(r, pick(r, forms), parts, 0) + ")"
		switch answer := ask(t, conn, "SELECT "+e+" FROM v"); {
		case strings.Contains(answer, "XX000"):
			t.Errorf("%s: %s", e, answer)
		case !strings.Contains(answer, "ERROR") && len(e) < 200:
			parts = append(parts, e)
		}
	}
}

func scaled(queries int) int {
	if os.Getenv("TAMSIM_LONG") != "" {
		return 6 * queries
	}
	return queries
}
