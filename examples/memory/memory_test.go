package main

import (
	"testing"

	"github.com/tamsim/tamsim/tam/tamtest"
)

func TestConformance(t *testing.T) {
	if err := tamtest.TestAM(Open); err != nil {
		t.Fatal(err)
	}
}
