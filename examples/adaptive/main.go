// Adaptive is tamsim with a heap that inserts a statement's first N rows singly, and
// the rest in batches with the bulk state.
//
// The executor seldom knows how many rows will come. Batches and the bulk state cost
// something to set up, which a few rows do not repay. The experiment finds the best N:
//
//	go run ./examples/adaptive bench adaptive
package main

import (
	"fmt"
	"strings"

	"github.com/tamsim/tamsim/cmd/cli"
)

func experiment() cli.Experiment {
	e := cli.Experiment{
		Name:     "adaptive",
		Question: "After how many single inserts should a statement begin to batch?",
		Setup:    "SET tamsim.design = formed; CREATE TABLE t (a int, b text) USING adaptive",
		Load:     "BEGIN;" + strings.Repeat("INSERT INTO t TABLE source;", 2000) + "COMMIT",
		Axis:     "rows a statement",
	}
	for _, n := range []int{0, 1, 4, 16, 64, 1000} {
		e.Contenders = append(e.Contenders, cli.Contender{Name: fmt.Sprint("N=", n), Setup: fmt.Sprint("SET adaptive.singly = ", n)})
	}
	for _, rows := range []int{1, 4, 16, 64, 256} {
		source := fmt.Sprintf("CREATE TABLE source AS SELECT g, md5(g::text) FROM generate_series(1, %d) g", rows)
		e.Cases = append(e.Cases, cli.Case{Name: fmt.Sprint(rows), Setup: source})
	}
	return e
}

func main() {
	cli.Main(cli.WithAM("adaptive", Open), cli.WithCustomSetting(Singly), cli.WithExperiment(experiment()))
}
