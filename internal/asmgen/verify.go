package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func verify() {
	build.TEXT("verifyVector", build.NOSPLIT, "func(src []byte, tables *[3][16]byte) int")
	tables := pointer("tables")
	firstHigh, firstLow, secondHigh := table(tables), table(tables.Offset(16)), table(tables.Offset(32))
	nibble, top, third, fourth := splat(0x0F), splat(0x80), splat(0xE0-0x80), splat(0xF0-0x80)
	zero, previous := splat(0), splat(0)
	lookUpHigh := func(table, v reg.VecVirtual) reg.VecVirtual {
		return op(build.VPSHUFB, op(vpand, nibble, op(build.VPSRLW, operand.U8(4), v)), table)
	}

	src, limit, pos := slice("src"), length("src"), zeroed()
	build.ANDQ(operand.I8(-vectorSize), limit)
	build.JZ(operand.LabelRef("stop"))
	build.Label("vector")
	v, bits := load(src.Idx(pos, 1)), build.GP32()
	faults := op(build.VPCMPEQB, zero, v)
	build.VPMOVMSKB(op(vpor, op(vpor, previous, v), faults), bits)
	ifClear(bits, "valid")

	build.Comment("Not all ASCII: line each byte up with the three before it")
	seam := build.YMM()
	build.VPERM2I128(operand.U8(0x21), v, previous, seam)
	back := func(n uint8) reg.VecVirtual {
		shifted := build.YMM()
		build.VPALIGNR(operand.U8(16-n), seam, v, shifted)
		return shifted
	}
	first := back(1)
	pairs := op(vpand, lookUpHigh(firstHigh, first), op(build.VPSHUFB, op(vpand, nibble, first), firstLow))
	build.VPAND(lookUpHigh(secondHigh, v), pairs, pairs)
	expected := op(vpor, op(build.VPSUBUSB, third, back(2)), op(build.VPSUBUSB, fourth, back(3)))
	build.VPXOR(op(vpand, top, expected), pairs, pairs)
	build.VPOR(pairs, faults, faults)
	build.VPTEST(faults, faults)
	build.JNZ(operand.LabelRef("stop"))

	build.Label("valid")
	build.VMOVDQA(v, previous)
	build.ADDQ(operand.U8(vectorSize), pos)
	jumpIf(pos, below, limit, "vector")
	build.Label("stop")
	finish(pos)
}
