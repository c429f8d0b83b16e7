package crashtest

import (
	"fmt"
	"slices"
	"testing"

	"github.com/tamsim/tamsim/internal/base/pgerr"
)

// Each image is audited by check, which looks for orphans.
func TestCrashLeavesNoOrphan(t *testing.T) {
	a := newAuthor(4)
	children := func(table string, first, last int) step {
		return run("%sINSERT INTO %s SELECT g, 'x', g FROM generate_series(%d, %d) g", a.design(), table, first, last)
	}
	s := rehearse([]step{
		run(`CREATE TABLE p (id int PRIMARY KEY, v text); CREATE TABLE c (id int, v text, p int REFERENCES p);
			CREATE TABLE late (id int, v text, p int REFERENCES p INITIALLY DEFERRED) USING lsm`),
		run("CREATE UNLOGGED TABLE up (id int PRIMARY KEY, v text); CREATE UNLOGGED TABLE uc (id int, v text, p int REFERENCES up)"),
		together("COMMIT", run("TRUNCATE p CASCADE"), a.copy("p", 300, 64, "(FREEZE)")),
		checkpoint,
		children("c", 1, 300), // the locks thaw the parent's pages
		aside(together("", a.insert("p", 100, 32), children("c", 250, 400))),
		children("c", 200, 350),
		checkpoint,
		aside(run("COMMIT")),
		together("ROLLBACK", a.insert("p", 100, 32), children("c", 401, 500)),
		together("COMMIT", children("late", 501, 600), a.insert("p", 100, 32)),
		together("COMMIT", children("late", 401, 402)),
		run("CREATE TABLE tree (id int PRIMARY KEY, v text) USING lsm; CREATE TABLE leaf (id int, v text, p int REFERENCES tree)"),
		together("COMMIT", run("INSERT INTO tree SELECT * FROM p"), children("leaf", 1, 100)),
		a.insert("up", 50, 32),
		restart,
		children("uc", 601, 650),
		checkpoint,
		together("COMMIT", run("TRUNCATE p CASCADE"), a.insert("p", 10, 32), children("c", 651, 660)),
	})
	refused := slices.DeleteFunc(slices.Clone(s.codes), func(code pgerr.Code) bool { return code == "" })
	if full := s.states[len(s.states)-2]; fmt.Sprint(refused) != "[23503 23503]" || full["c"].Rows != 451 || full["late"].Rows != 100 || full["uc"].Rows != 50 {
		t.Fatalf("the steps ended with %q, and left %v", s.codes, full)
	}
	if points, want := survive(t, crashes(t, s, 0, scale(40, 12, 1))), scale(1, 8, 100); points < want {
		t.Errorf("only %d crash points, want %d", points, want)
	}
}
