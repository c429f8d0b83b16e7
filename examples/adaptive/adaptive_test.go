package main

import (
	"strings"
	"testing"

	"github.com/tamsim/tamsim"
	"github.com/tamsim/tamsim/tam/tamtest"
)

func TestConformance(t *testing.T) {
	if err := tamtest.TestAM(Open, Singly); err != nil {
		t.Fatal(err)
	}
}

func TestOnlyTheRowsAfterTheFirstNAreBatched(t *testing.T) {
	db, err := tamsim.Open(t.TempDir(), tamsim.WithAM("adaptive", Open), tamsim.WithCustomSetting(Singly))
	if err != nil {
		t.Fatal(err)
	}
	session := db.Session()
	t.Cleanup(func() {
		session.Close()
		if err := db.Close(); err != nil {
			t.Error(err)
		}
	})
	exec := func(sql string) tamsim.Result {
		result, err := session.Exec(t.Context(), sql)
		if err != nil {
			t.Fatal(err)
		}
		return result
	}
	exec("SET tamsim.design = formed; SET adaptive.singly = 10; CREATE TABLE t (a int) USING adaptive; CREATE TABLE stock (a int)")
	for rows, records := range map[string]int64{"10": 11, "11": 12, "50": 12} { // with the commit
		if c := exec("INSERT INTO t SELECT generate_series(1, " + rows + ")").Counters; c.WALRecords != records {
			t.Errorf("%s rows took %d records, want %d", rows, c.WALRecords, records)
		}
	}
	// The bulk state doubles the table each time that it grows.
	const load = " SELECT generate_series(1, 3000)"
	bulk, plain := exec("TRUNCATE t; INSERT INTO t"+load).Counters, exec("INSERT INTO stock"+load).Counters
	if bulk.PagesExtended <= plain.PagesExtended {
		t.Errorf("the table grew by %d pages, and by %d without the bulk state", bulk.PagesExtended, plain.PagesExtended)
	}
	for _, line := range exec("EXPLAIN CREATE TABLE u USING adaptive AS TABLE t").Rows {
		if strings.Contains(line[0], "Flush: at") {
			t.Errorf("EXPLAIN says %q", line[0])
		}
	}
}
