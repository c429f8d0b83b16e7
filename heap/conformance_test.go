package heap_test

import (
	"testing"

	"github.com/tamsim/tamsim/heap"
	"github.com/tamsim/tamsim/tam/tamtest"
)

func TestConformance(t *testing.T) {
	if err := tamtest.TestAM(heap.Open); err != nil {
		t.Fatal(err)
	}
}
