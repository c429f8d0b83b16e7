// Memory is tamsim with one more access method, which keeps its tables in
// memory and forgets their rows when the process ends.
//
//	go run ./examples/memory sql -c 'CREATE TABLE t USING memory AS SELECT 1'
//	go run ./examples/memory bench access-methods --scale 0.1
package main

import "github.com/tamsim/tamsim/cmd/cli"

func main() {
	cli.Main(cli.WithAM("memory", Open))
}
