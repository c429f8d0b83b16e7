// Package crashtest holds the tests of the promise that nothing is lost.
//
// A workload first runs undisturbed, and what the tables hold after each step
// is noted. Then it runs on a file system in memory that knows which writes
// have been synced. A crash is a copy of that file system with what was synced
// and a random part of the rest, in blocks of 4 KB. Opened, the copy must hold
// what the tables held after the last acknowledged step or after the one under
// way, and nothing in between.
//
// Faults are the same with an I/O error, a full disk or a cancellation in place
// of the crash. With TAMSIM_LONG set, the tests try many more places.
//
// Background writers make the order of operations vary, so a seed may not
// repeat a failure. A failing test saves the directory that it could not recover.
package crashtest
