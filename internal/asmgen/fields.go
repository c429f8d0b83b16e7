package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// splat32 returns a vector with a 32-bit parameter in every lane.
func splat32(name string) reg.VecVirtual {
	v := build.YMM()
	build.VMOVD(build.Load(build.Param(name), build.GP32()), v.AsX())
	build.VPBROADCASTD(v.AsX(), v)
	return v
}

// splat64 returns a vector with a constant in every 64-bit lane.
func splat64(name string, value uint64) reg.VecVirtual {
	v := build.YMM()
	build.VPBROADCASTQ(build.ConstData(name, operand.U64(value)), v)
	return v
}

// signs returns the top bits of v's 32-bit lanes.
func signs(v reg.VecVirtual) reg.GPVirtual {
	bits := build.GP64()
	build.VMOVMSKPS(v, bits.As32())
	return bits
}

func cut() {
	build.TEXT("cutVector", build.NOSPLIT, "func(fields []uint64, notable []uint64, marks []uint32, start uint32, a, b int32) int")
	fields, notable, marks, left := slice("fields"), slice("notable"), slice("marks"), length("marks")
	start, a, b := splat32("start"), splat32("a"), splat32("b")
	ones, rotate := splat64("one32", 1<<32|1), build.YMM()
	build.VPMOVZXBD(build.ConstData("rotate", operand.U64(0x0605040302010007)), rotate)
	lineEnds := zeroed()

	build.Label("group")
	m := load(marks)
	ends := op(build.VPSRLD, operand.U8(2), m)
	build.Comment("A field starts after the mark before; the last lane wraps round, for the next group")
	next, starts := op(build.VPERMD, op(build.VPADDD, ones, ends), rotate), build.YMM()
	build.VPBLENDD(operand.U8(1), start, next, starts)
	build.VMOVDQA(next, start)
	sizes := op(build.VPSUBD, starts, ends)

	low, high := op(build.VPUNPCKLDQ, sizes, starts), op(build.VPUNPCKHDQ, sizes, starts)
	build.VMOVDQU(low.AsX(), fields)
	build.VMOVDQU(high.AsX(), fields.Offset(16))
	build.VEXTRACTI128(operand.U8(1), low, fields.Offset(32))
	build.VEXTRACTI128(operand.U8(1), high, fields.Offset(48))

	sized := op(vpor, op(build.VPCMPEQD, a, sizes), op(build.VPCMPEQD, b, sizes))
	build.MOVB(signs(op(vpor, op(build.VPSLLD, operand.U8(31), m), sized)).As8(), notable)
	count := signs(op(build.VPSLLD, operand.U8(30), m))
	build.POPCNTQ(count, count)
	build.ADDQ(count, lineEnds)

	build.ADDQ(operand.U8(2*vectorSize), fields.Base)
	build.ADDQ(operand.U8(vectorSize), marks.Base)
	build.INCQ(notable.Base)
	build.SUBQ(operand.U8(8), left)
	build.JG(operand.LabelRef("group"))
	finish(lineEnds)
}

func digits() {
	build.TEXT("digitsVector", build.NOSPLIT, "func(dst []int64, buf []byte, fields []uint64) int64")
	dst, buf, field, left := slice("dst"), slice("buf"), slice("fields"), length("dst")
	zero, zeros, nines := splat(0), splat('0'), splat(9)
	eight, seven := splat64("eight", 8), splat64("seven", 7)
	tens, hundreds := splat64("tens", 0x010A010A010A010A), splat64("hundreds", 0x0001006400010064)
	myriad, all := splat64("myriad", 10000), splat(0)

	build.Label("group")
	fields, words := load(field), build.YMM()
	for lane := range 4 { // a broadcast and a blend are cheaper than a gather
		start, loaded := build.GP64(), build.YMM()
		build.MOVL(field.Offset(8*lane), start.As32())
		if lane == 0 {
			build.VPBROADCASTQ(buf.Idx(start, 1), words)
		} else {
			build.VPBROADCASTQ(buf.Idx(start, 1), loaded)
			build.VPBLENDD(operand.U8(3<<(2*lane)), loaded, words, words)
		}
	}
	spare := op(build.VPSUBQ, op(build.VPSRLQ, operand.U8(32), fields), eight)
	values := op(build.VPSLLVQ, op(build.VPSLLQ, operand.U8(3), spare), op(vpxor, zeros, words))
	bad := op(build.VPSUBUSB, nines, values)
	build.VPOR(op(vpandn, spare, seven), bad, bad)
	build.VPCMPEQQ(zero, op(build.VPCMPEQQ, zero, bad), bad)

	build.Comment("Join neighbours: digits to pairs, to fours, to all eight")
	fours := op(build.VPMADDWD, hundreds, op(build.VPMADDUBSW, tens, values))
	numbers := op(build.VPADDQ, op(build.VPMULUDQ, myriad, fours), op(build.VPSRLQ, operand.U8(32), fours))
	build.VPOR(bad, numbers, numbers)
	build.VPOR(numbers, all, all)
	build.VMOVDQU(numbers, dst)

	build.ADDQ(operand.U8(vectorSize), field.Base)
	build.ADDQ(operand.U8(vectorSize), dst.Base)
	build.SUBQ(operand.U8(4), left)
	build.JG(operand.LabelRef("group"))

	build.Comment("Fold the four lanes into one")
	other, result := build.XMM(), build.GP64()
	build.VEXTRACTI128(operand.U8(1), all, other)
	build.VPOR(other, all.AsX(), all.AsX())
	build.VPSRLDQ(operand.U8(8), all.AsX(), other)
	build.VPOR(other, all.AsX(), all.AsX())
	build.VMOVQ(all.AsX(), result)
	finish(result)
}
