// Package lab asks which design is faster, and why.
//
// An [Experiment] is a question, some contenders and some cases. A contender
// is nearly always just a list of settings, and a case a load in SQL, so an
// experiment is a few lines that run the real engine on real files. For each
// case, [Run] does this:
//
//	workload  writes the input
//	rig       opens a database, and makes each contender a runner
//	trial     checks that they give the same rows, and times them in rounds
//	stats     says who won, if anybody
//	profile   says where the time went, if asked
//	report    holds the results and prints them; page draws them
//
// The invariant is that contenders differ in nothing but what the experiment
// names. They share an input file and a stretch of time, and where they can, a
// process and a database.
//
// The same cases can run elsewhere: in the real server, as a contender's twin
// (twins.go) or its rival (race.go), and in other builds of either (against.go).
//
// PostgreSQL's counterpart is a mailing-list thread.
package lab
