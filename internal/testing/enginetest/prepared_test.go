package enginetest

import (
	"strings"
	"testing"

	"github.com/tamsim/tamsim/internal/engine/exec"
	"github.com/tamsim/tamsim/internal/engine/query"
	engine "github.com/tamsim/tamsim/internal/engine/session"
	"github.com/tamsim/tamsim/tam"
)

// Binding allocates for each operator, so a statement that allocates less has not been bound.
func TestAPreparedInsertIsPlannedOnce(t *testing.T) {
	const operators = 200
	db := open(t, "")
	watcher := connect(t, db)
	watcher.exec("CREATE TABLE t (id serial, a int)")

	s := (*engine.Session)(db.Session())
	defer s.Close()
	client := &exec.Client{Done: func(string, tam.Counters) error { return nil }}
	check := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	check(s.Prepare(t.Context(), "i", "INSERT INTO t (a) VALUES ($1"+strings.Repeat(" + 1", operators)+")", nil, client))
	prepared, err := s.Prepared("i")
	check(err)
	insert := func() {
		check(s.Bind(t.Context(), "", prepared, []query.Argument{{Data: []byte("1")}}, nil, client))
		_, err := s.Execute(t.Context(), "", 0, client)
		check(err)
		check(s.Sync(t.Context(), client))
	}
	if first := testing.AllocsPerRun(4, insert); first < operators {
		t.Errorf("a custom plan took only %v allocations", first)
	}
	if later := testing.AllocsPerRun(9, insert); later > operators/2 {
		t.Errorf("a later execution took %v allocations", later)
	}
	watcher.expect("SELECT count(*) FROM t WHERE a = 201 AND id <= 15", "15")
}
