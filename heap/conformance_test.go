package heap_test

import (
	"testing"

	"github.com/tamsim/tamsim/heap"
	"github.com/tamsim/tamsim/tam"
	"github.com/tamsim/tamsim/tam/tamtest"
)

func TestConformance(t *testing.T) {
	if err := tamtest.TestAM(heap.Open); err != nil {
		t.Fatal(err)
	}
}

// The kit passes over the rules of an interface that is missing.
func TestOptionalInterfaces(t *testing.T) {
	am, err := heap.Open(tam.Env{})
	if _, ok := am.(interface {
		tam.Redoer
		tam.RecordDescriber
		tam.Pooled
		tam.Durable
		tam.Sizer
		tam.Locator
		tam.Checker
		tam.Exporter
	}); err != nil || !ok {
		t.Errorf("the heap lacks one of its interfaces (%v)", err)
	}
}
