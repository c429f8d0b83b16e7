package lab

import (
	_ "embed"
	"fmt"
	"slices"

	"github.com/tamsim/tamsim/internal/tools/lab/report"
)

//go:embed constraints.sql
var constraintsFixture string

// constraints inserts the same rows into tables that have one rule each.
func constraints(s *session) []plan {
	onRead := contender{name: "formed+on_read", about: "formed, which never gives up batching", settings: set("design", "formed", "batch_when", "on_read")}
	keys := contender{name: "formed+keys", about: "formed, with foreign keys checked in batches", settings: set("design", "formed", "key_check", "batch")}
	p := plan{
		contenders: s.designs(), duels: [][2]string{{onRead.name, "formed"}, {keys.name, "formed"}},
		explain: []string{"WAL records", "WAL bytes", "buffer pins", "flushes", "flushes on read"},
		notes:   []string{"The server checks a foreign key by running a query, and tamsim by a descent of the index. So the twins show better what a key leaves of the gain."},
	}
	p.contenders = slices.Insert(p.contenders, slices.IndexFunc(p.contenders, func(c contender) bool { return c.name == "tuned" }), onRead, keys)
	p.answer = worthUnderRules(p.duels)

	const (
		create  = "CREATE TABLE target (LIKE source);"
		trigger = "CREATE TRIGGER t %s INSERT ON target FOR EACH ROW EXECUTE FUNCTION %s();"
		insert  = "INSERT INTO target SELECT * FROM source"
	)
	fixture := fmt.Sprintf("CREATE TABLE source AS SELECT g AS id, g %% 1000 + 1 AS parent, g %% 97 AS amount FROM generate_series(1, %d) g;\n%s",
		s.scaled(500_000), constraintsFixture)
	uuid := sqlCase("volatile-default", "and a uuid from gen_random_uuid()", fixture, "CREATE TABLE target (LIKE source, token uuid DEFAULT gen_random_uuid());", insert)
	uuid.mayVary = true
	p.cases = []benchCase{
		sqlCase("no-rule", "3 int4", fixture, create, insert),
		sqlCase("foreign-key", "a key to 1,000 parents", fixture, create+"ALTER TABLE target ADD FOREIGN KEY (parent) REFERENCES parent;", insert),
		sqlCase("audit-trigger", "an AFTER trigger inserts into another table", fixture,
			create+"CREATE TABLE audit (id int4);"+fmt.Sprintf(trigger, "AFTER", "write_audit"), insert),
		sqlCase("before-trigger", "a BEFORE trigger changes a column", fixture, create+fmt.Sprintf(trigger, "BEFORE", "double_amount"), insert),
		uuid,
		sqlCase("returning", "each row's id is sent back", fixture, create, insert+" RETURNING id"),
		sqlCase("reads-target", "a function reads the target for each row", fixture, create, "INSERT INTO target SELECT id, parent, first_id() FROM source"),
	}
	return []plan{p}
}

// worthUnderRules says what multi-insert gains in each case, and where the first
// of each duel is known to differ from the second.
func worthUnderRules(duels [][2]string) answer {
	gains := func(r record, all bool) (list []string) {
		for i, p := range r.points {
			if all || p.Verdict.Decided() {
				list = append(list, r.gainOn(i))
			}
		}
		return list
	}
	return func(e report.Experiment) string {
		plain := recordOf(e, [2]string{duels[0][1], e.Baseline()})
		text := fmt.Sprintf("With the buffer of %s, multi-insert is worth %s", plain.name, report.List(gains(plain, true)))
		for _, duel := range duels {
			if list := gains(recordOf(e, duel), false); list != nil {
				text += fmt.Sprintf("; against that, %s runs at %s", duel[0], report.List(list))
			}
		}
		return text
	}
}
