// Tamsim simulates PostgreSQL's insert path, from COPY input to heap pages and
// WAL. Run it without arguments for its verbs.
package main

import "github.com/tamsim/tamsim/cmd/cli"

func main() { cli.Main() }
