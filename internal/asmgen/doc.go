// Package asmgen holds the programs that write tamsim's amd64 assembly, one to
// a directory. They use avo, which allocates registers and lets a kernel be
// told with loops and names. This is a module of its own so that users of
// tamsim do not depend on avo.
//
// The output is committed. To rewrite it, run go generate ./... here.
package asmgen
