package enginetest

import (
	"strconv"
	"testing"

	"github.com/tamsim/tamsim"
	"github.com/tamsim/tamsim/tam/vfs"
)

// The record that covers the cached numbers is that of the transaction which rolls back.
func TestCachedNumbersDoNotComeAgainAfterACrash(t *testing.T) {
	disk := vfs.NewMem()
	db, err := tamsim.Open("/db", tamsim.WithFS(disk))
	if err != nil {
		t.Fatal(err)
	}
	defer closeDB(t, db)
	s := connect(t, db)
	s.exec("CREATE SEQUENCE s CACHE 20")
	s.exec("BEGIN; SELECT nextval('s'); ROLLBACK")
	s.expect("SELECT nextval('s') FROM generate_series(1, 3)", "2\n3\n4")

	after := connect(t, open(t, "/db", tamsim.WithFS(disk.Crash(0, nil))))
	if next, _ := strconv.Atoi(after.text("SELECT nextval('s')")); next <= 4 {
		t.Errorf("the number %d came again", next)
	}
}

func TestAnotherSessionsTemporaryTableKeepsItsSequence(t *testing.T) {
	db := open(t, "")
	owner, borrower := connect(t, db), connect(t, db)
	owner.exec("CREATE TABLE t (id serial)")
	borrower.exec("CREATE TEMP TABLE staging (LIKE t INCLUDING DEFAULTS)")
	owner.refuse("DROP TABLE t", "2BP01")
	borrower.expect("INSERT INTO staging DEFAULT VALUES RETURNING id", "1")
	borrower.Close()
	owner.exec("DROP TABLE t")
}
