package main

import (
	"errors"
	"testing"

	"github.com/tamsim/tamsim"
	"github.com/tamsim/tamsim/tam/tamtest"
)

func TestConformance(t *testing.T) {
	if err := tamtest.TestAM(Open); err != nil {
		t.Fatal(err)
	}
}

func TestKeysAreForgottenWithTheirRows(t *testing.T) {
	dir := t.TempDir()
	for range 2 {
		db, err := tamsim.Open(dir, tamsim.WithAM("memory", Open))
		if err != nil {
			t.Fatal(err)
		}
		session := db.Session()
		_, err = session.Exec(t.Context(), "CREATE TABLE IF NOT EXISTS t (a int PRIMARY KEY) USING memory; INSERT INTO t VALUES (1)")
		session.Close()
		if err = errors.Join(err, db.Close()); err != nil {
			t.Fatal(err)
		}
	}
}
