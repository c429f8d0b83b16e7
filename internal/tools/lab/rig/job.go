// Package rig sets up the things that a trial can time: tamsim in this
// process, tamsim as a command or a server, PostgreSQL, DuckDB, and bare I/O.
//
// Each rig turns a description of a load into a [trial.Runner], and each keeps
// the same two rules. A load ends with a CHECKPOINT, so that nobody wins by
// leaving pages unwritten. And what a round creates is removed after it, so
// that every round starts from the same state and the disk does not fill.
package rig

// The table that a [Job] fills, and the one that it may read.
const Target, Source = "target", "source"

// Job is a load in SQL that tamsim and PostgreSQL both understand.
type Job struct {
	Create string // makes the table named [Target] before each round, unless there is an Output
	Load   string
	Output string // the file that Load writes, if it is a COPY TO
	Format string // the COPY format in which the target's rows are digested
}

// Work returns the job for [Engine.Runner].
func (j Job) Work() Work {
	if j.Output != "" {
		return Work{Load: SQL(j.Load), Output: j.Output}
	}
	return Work{Before: SQL(j.Create), Load: SQL(j.Load), Format: j.Format}
}
