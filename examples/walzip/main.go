// Walzip is tamsim with a write-ahead log whose long records are compressed whole.
//
// A patch on pgsql-hackers does that for each record over a threshold. A single
// INSERT's record never gets that long, and a MULTI_INSERT's nearly always does.
// So how much wider does batching's lead in WAL bytes get, and at what cost in time?
//
//	go run ./examples/walzip bench multi-insert --only narrow --sweep walzip.threshold=512,1000000
package main

import "github.com/tamsim/tamsim/cmd/cli"

func main() {
	cli.Main(cli.WithWALCodec(Open), cli.WithCustomSetting(Threshold))
}
