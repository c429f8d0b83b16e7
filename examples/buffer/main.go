// Buffer is tamsim with one more insert buffer, which keeps rows by column.
//
//	go run ./examples/buffer sql -c "SET tamsim.insert_buffer = columns" -c …
//	go run ./examples/buffer bench multi-insert --scale 0.1
package main

import "github.com/tamsim/tamsim/cmd/cli"

func main() {
	cli.Main(cli.WithBuffer("columns", NewColumns))
}
