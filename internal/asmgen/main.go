// Asmgen writes tamsim's amd64 assembly. It uses avo, which allocates registers
// and lets a kernel be told with loops and names. This is a module of its own so
// that users of tamsim do not depend on avo. Each kernel's contract, and a plain
// twin that explains its arithmetic, are in the package that it is written for.
//
// The output is committed. To rewrite it, run go generate here.
package main

//go:generate go run . -out ../../checksum/mix_amd64.s checksum
//go:generate go run . -out ../../copy/internal/kernel/kernels_amd64.s copyfrom
//go:generate go run . -out ../../copy/internal/escape/kernels_amd64.s copyto
//go:generate go run . -out ../../heap/internal/fill/kernel_amd64.s fill

import (
	"flag"

	"github.com/mmcloughlin/avo/build"
)

// kernels are those of each file of assembly.
var kernels = map[string][]func(){
	"checksum": {mixAVX2, mixSSE2},
	"copyfrom": {markVector, markWide, cut, digits, form, unescape, unescapeWide, unquote, unquoteWide, lineSearches, verify},
	"copyto":   {escapeConstants, spreadVector, copyCleanVector, skipEscapeVector, skipFindVector},
	"fill":     {fill},
}

func main() {
	flag.Parse()
	build.ConstraintExpr("!purego")
	for _, write := range kernels[flag.Arg(0)] {
		write()
	}
	build.Generate()
}
