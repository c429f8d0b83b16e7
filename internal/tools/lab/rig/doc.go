// Package rig sets up the things that a trial can time: tamsim in this
// process, tamsim as a command or a server, PostgreSQL, DuckDB, and bare I/O.
//
// Each rig turns a description of a load into a [trial.Runner], and each keeps
// the same two rules. A load ends with a CHECKPOINT, so that nobody wins by
// leaving pages unwritten. And what a round creates is removed after it, so
// that every round starts from the same state and the disk does not fill.
package rig

// The table that most loads fill, and the one that they may read.
const (
	Target = "target"
	Source = "source"
)
