package tamsim_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log"
	"testing"

	"github.com/tamsim/tamsim"
	"github.com/tamsim/tamsim/slot"
)

// A BEFORE trigger that leaves out a row without a name, and capitalises the others.
func ExampleWithTriggerFunction() {
	db, err := tamsim.Open("", tamsim.WithTriggerFunction("tidy", func(call *tamsim.TriggerCall) error {
		name := &call.New[call.Desc.Index("name")]
		if name.IsNull() {
			call.Skip = true
			return call.Run("INSERT INTO rejects VALUES (NEW.id)", nil)
		}
		*name = slot.BytesDatum(bytes.ToUpper(name.Bytes()))
		return nil
	}))
	if err != nil {
		log.Fatal(err)
	}
	s := db.Session()
	kept, keptErr := s.Exec(context.Background(), `
		CREATE TABLE plants (id int, name text);
		CREATE TABLE rejects (id int);
		CREATE TRIGGER tidy BEFORE INSERT ON plants FOR EACH ROW EXECUTE FUNCTION tidy();
		INSERT INTO plants VALUES (1, 'fern'), (2, NULL), (3, 'moss') RETURNING *`)
	rejects, rejectsErr := s.Exec(context.Background(), "TABLE rejects")
	if err := errors.Join(keptErr, rejectsErr, db.Close()); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s %s\n", kept.Rows, rejects.Rows)
	// Output: [[1 FERN] [3 MOSS]] [[2]]
}

func TestTriggerFunctionInGo(t *testing.T) {
	var function func(*tamsim.TriggerCall) error
	var seen []string
	run := func(statement string) func(*tamsim.TriggerCall) error {
		return func(call *tamsim.TriggerCall) error {
			_ = call.Run(statement, func(fields [][]byte) error { // its error must end the statement all the same
				seen = append(seen, string(fields[0]))
				return nil
			})
			return nil
		}
	}
	db, err := tamsim.Open("", tamsim.WithTriggerFunction("f", func(call *tamsim.TriggerCall) error { return function(call) }))
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = db.Close() }() // which reports the panic of the last case again
	for _, c := range []struct {
		name, timing, rule string
		function           func(*tamsim.TriggerCall) error
		want               string // what the function saw, or the SQLSTATE
	}{
		{"a read flushes", "BEFORE", "on_read", run("SELECT count(*) FROM t"), "[0 1 2]"},
		{"single inserts", "BEFORE", "safe", run("SELECT count(*) FROM t"), "[0 1 2]"},
		{"all rows are stored", "AFTER", "on_read", run("SELECT count(*) * 10 + NEW.a FROM t"), "[31 32 33]"},
		{"an ignored error", "AFTER", "on_read", run("SELECT 1 / (NEW.a - 2)"), "22012"},
		{"DDL", "BEFORE", "on_read", run("DROP TABLE t"), "0A000"},
		{"recursion", "BEFORE", "on_read", run("INSERT INTO t VALUES (0)"), "54001"},
		{"an error", "BEFORE", "on_read", func(*tamsim.TriggerCall) error { return errors.New("no") }, "XX000"},
		{"a panic", "BEFORE", "on_read", func(*tamsim.TriggerCall) error { panic("no") }, "XX000"},
	} {
		function, seen = c.function, nil
		s := db.Session()
		_, err := s.Exec(t.Context(), fmt.Sprintf(`BEGIN; SET tamsim.batch_when = %s; CREATE TABLE t (a int);
			CREATE TRIGGER f %s INSERT ON t FOR EACH ROW EXECUTE FUNCTION f(); INSERT INTO t VALUES (1), (2), (3)`, c.rule, c.timing))
		s.Close()
		got := fmt.Sprint(seen)
		if e, ok := errors.AsType[*tamsim.Error](err); ok {
			got = string(e.Code)
		}
		if got != c.want {
			t.Errorf("%s: got %s (%v), want %s", c.name, got, err, c.want)
		}
	}
}

func TestTriggerWhoseFunctionIsGoneCanBeDropped(t *testing.T) {
	dir := t.TempDir()
	run := func(statements string, options ...tamsim.Option) error {
		db, err := tamsim.Open(dir, options...)
		if err != nil {
			t.Fatal(err)
		}
		_, err = db.Session().Exec(t.Context(), statements)
		return errors.Join(err, db.Close())
	}
	err := run("CREATE TABLE t (a int); CREATE TRIGGER f AFTER INSERT ON t FOR EACH ROW EXECUTE FUNCTION f()",
		tamsim.WithTriggerFunction("f", func(*tamsim.TriggerCall) error { return nil }))
	if err != nil {
		t.Fatal(err)
	}
	if e, ok := errors.AsType[*tamsim.Error](run("INSERT INTO t VALUES (1)")); !ok || e.Code != "42883" {
		t.Errorf("without its function, the trigger gave %v", e)
	}
	if err := run("ALTER TABLE t DISABLE TRIGGER f; INSERT INTO t VALUES (1); DROP TRIGGER f ON t"); err != nil {
		t.Error(err)
	}
}
