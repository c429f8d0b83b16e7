package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// The kernels here mix the page checksum.

const (
	pageSize = 8192
	rowSize  = 128 // 32 lanes of 4 bytes
	prime    = 16777619
	shift    = 17
)

const mixSignature = "func(sums *[32]uint32, page *[8192]byte) uint32"

// mix emits the run of the page through the sums, and then that of two rows of zeros.
// Xor emits sum ^= words, and stir emits sum = sum*prime ^ sum>>shift.
func mix(row operand.Mem, sums []reg.VecVirtual, xor func(words operand.Mem, sum reg.VecVirtual), stir func(sum reg.VecVirtual)) {
	end := build.GP64()
	build.LEAQ(row.Offset(pageSize), end)
	build.Label("row")
	for i, sum := range sums {
		xor(row.Offset(i*rowSize/len(sums)), sum)
		stir(sum)
	}
	build.ADDQ(operand.U32(rowSize), row.Base)
	jumpIf(row.Base, below, end, "row")

	build.Comment("Two rows of zeros")
	left := build.GP32()
	build.MOVL(operand.U32(2), left)
	build.Label("zeros")
	for _, sum := range sums {
		stir(sum)
	}
	build.DECL(left)
	build.JNZ(operand.LabelRef("zeros"))
}

// fold emits the return of the exclusive or of all lanes, in vectors of 16 bytes.
func fold(first reg.Register, rest ...reg.VecVirtual) {
	build.Comment("Fold the lanes")
	for _, sum := range rest {
		build.PXOR(sum, first)
	}
	for _, bytes := range []operand.U8{8, 4} {
		high := build.XMM()
		build.MOVO(first, high)
		build.PSRLDQ(bytes, high)
		build.PXOR(high, first)
	}
	result := build.GP32()
	build.MOVD(first, result)
	build.Store(result, build.ReturnIndex(0))
	build.RET()
}

func mixAVX2() {
	build.TEXT("mixAVX2", build.NOSPLIT, mixSignature)
	seeds, page := pointer("sums"), pointer("page")
	sums := make([]reg.VecVirtual, rowSize/32)
	for i := range sums {
		sums[i] = load(seeds.Offset(i * 32))
	}
	scalar, primes, high := build.GP32(), build.YMM(), build.YMM()
	build.MOVL(operand.U32(prime), scalar)
	build.VMOVD(scalar, primes.AsX())
	build.VPBROADCASTD(primes.AsX(), primes)

	mix(page, sums, func(words operand.Mem, sum reg.VecVirtual) {
		prefetch(words) // pages are summed in runs, and the multiplications leave memory idle
		build.VPXOR(words, sum, sum)
	}, func(sum reg.VecVirtual) {
		build.VPSRLD(operand.U8(shift), sum, high)
		build.VPMULLD(primes, sum, sum)
		build.VPXOR(high, sum, sum)
	})
	for _, sum := range sums[1:] {
		build.VPXOR(sum, sums[0], sums[0])
	}
	upper := build.XMM()
	build.VEXTRACTI128(operand.U8(1), sums[0], upper)
	build.VZEROUPPER()
	fold(sums[0].AsX(), upper)
}

func mixSSE2() {
	build.TEXT("mixSSE2", build.NOSPLIT, mixSignature)
	seeds, page := pointer("sums"), pointer("page")
	sums := make([]reg.VecVirtual, rowSize/16)
	for i := range sums {
		sums[i] = build.XMM()
		build.MOVOU(seeds.Offset(i*16), sums[i])
	}
	mix(page, sums, func(words operand.Mem, sum reg.VecVirtual) {
		loaded := build.XMM() // since PXOR would want them aligned
		build.MOVOU(words, loaded)
		build.PXOR(loaded, sum)
	}, stirByShifts)
	fold(sums[0], sums[1:]...)
}

// stirByShifts is for SSE2, which cannot multiply 32-bit lanes. The product is made of
// shifts and sums, as compilers make it: prime = ((((2^15+1)*4-1)*8+1)*4+1)*4-1.
func stirByShifts(sum reg.VecVirtual) {
	product := build.XMM()
	build.MOVO(sum, product)
	for _, step := range []struct {
		bits    operand.U8
		combine func(from, to operand.Op)
	}{{15, build.PADDL}, {2, build.PSUBL}, {3, build.PADDL}, {2, build.PADDL}, {2, build.PSUBL}} {
		build.PSLLL(step.bits, product)
		step.combine(sum, product)
	}
	build.PSRLL(operand.U8(shift), sum)
	build.PXOR(product, sum)
}
