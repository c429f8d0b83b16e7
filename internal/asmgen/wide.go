package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// The AVX-512 kernels. They win less by their width than by VPCOMPRESSB, which
// packs the bytes that a mask picks in one step.

const wideSize = 64

// whole is a block in one vector.
type whole struct {
	v               reg.VecVirtual
	marks, one, two reg.VecVirtual // each byte's mark without flags, and the two flags
}

func newWhole() block {
	marks := build.GLOBL("marks", build.RODATA|build.NOPTR)
	for i := range wideSize / 8 {
		build.DATA(8*i, operand.U64(0x1C1814100C080400+0x2020202020202020*uint64(i)))
	}
	w := &whole{marks: loadWide(marks)}
	w.one, w.two = w.splat(constant(1)), w.splat(constant(2))
	return w
}

func loadWide(from operand.Mem) reg.VecVirtual {
	v := build.ZMM()
	build.VMOVDQU64(from, v)
	return v
}

func opmask(bits reg.Register) reg.OpmaskVirtual {
	k := build.K()
	build.KMOVQ(bits, k)
	return k
}

func (*whole) splat(from operand.Mem) reg.VecVirtual { return broadcast(from, build.ZMM()) }

func (w *whole) load(src operand.Mem) { w.v = loadWide(src) }

func (w *whole) mask(chars ...reg.VecVirtual) reg.GPVirtual {
	found, bits := build.K(), build.GP64()
	build.VPCMPEQB(w.v, chars[0], found)
	for _, c := range chars[1:] {
		more := build.K()
		build.VPCMPEQB(w.v, c, more)
		build.KORQ(more, found, found)
	}
	build.KMOVQ(found, bits)
	return bits
}

func (w *whole) has(chars ...reg.VecVirtual) reg.GPVirtual { return w.mask(chars...) }

// emit makes a mark of every byte, packs those of the ends, and writes sixteen at
// a time. Within its block, a mark fits in a byte.
func (w *whole) emit(dst operand.Mem, pos, ends, lineEnds, dirty reg.GPVirtual) {
	const group, markSize = 16, 4
	build.Comment("Marks")
	marks, base, next := build.ZMM(), build.ZMM(), build.GP64()
	build.VMOVDQA64(w.marks, marks)
	build.VPADDB(w.two, marks, opmask(lineEnds), marks)
	build.VPADDB(w.one, marks, opmask(dirty), marks)
	build.VPCOMPRESSB(marks, opmask(ends), marks)
	build.VPBROADCASTD(pos.As32(), base)
	build.VPSLLD(operand.U8(2), base, base)
	build.POPCNTQ(ends, next)
	build.LEAQ(dst.Idx(next, markSize), next)
	build.Label("emit")
	widened := build.ZMM()
	build.VPMOVZXBD(marks.AsX(), widened)
	build.VPADDD(base, widened, widened)
	build.VMOVDQU32(widened, dst)
	build.VALIGND(operand.U8(group/4), marks, marks, marks)
	build.ADDQ(operand.U8(group*markSize), dst.Base)
	jumpIf(dst.Base, below, next, "emit")
	build.MOVQ(next, dst.Base)
}

// decodeWide copies src to dst, less the bytes that resolve returns. It hands resolve
// each vector, which it may change, and the mask of char in it. A vector costs so
// little that there is no branch but the loop's. The result is dst's length.
func decodeWide(char operand.Mem, resolve func(v reg.VecVirtual, found reg.GPVirtual) reg.GPVirtual) reg.Register {
	dst, src, left, w := slice("dst"), slice("src"), length("src"), new(whole)
	chars := w.splat(char)

	build.Label("vector")
	w.load(src)
	count, valid := clone(operand.U32(wideSize)), clone(operand.I32(-1))
	build.CMPQ(left, count)
	build.CMOVQLT(left, count)
	build.BZHIQ(count, valid, valid)
	found := w.mask(chars)
	build.ANDQ(valid, found)
	drop := resolve(w.v, found)

	build.Comment("Pack")
	build.ANDNQ(valid, drop, valid)
	build.VPCOMPRESSB(w.v, opmask(valid), w.v)
	build.VMOVDQU64(w.v, dst)
	build.POPCNTQ(valid, valid)
	build.ADDQ(valid, dst.Base)
	build.ADDQ(operand.U8(wideSize), src.Base)
	build.SUBQ(operand.U8(wideSize), left)
	build.JG(operand.LabelRef("vector"))
	return distance(dst.Base, "dst")
}

func unescapeWide() {
	build.TEXT("unescapeWide", build.NOSPLIT, "func(dst, src []byte, escapes *[256]byte) int")
	escapes, unusual := pointer("escapes"), build.ZMM()
	low, high := loadWide(escapes), loadWide(escapes.Offset(wideSize))
	build.VPXORQ(unusual, unusual, unusual)
	carry := zeroed()

	n := decodeWide(constant('\\'), func(v reg.VecVirtual, backslashes reg.GPVirtual) reg.GPVirtual {
		escaped := findEscaped(backslashes, carry)
		build.MOVQ(backslashes, carry)
		build.SHRQ(operand.U8(wideSize-1), carry)

		build.Comment("Look up the escaped bytes; the table has nothing for those past ASCII")
		chosen, flips := build.K(), build.ZMM()
		build.VPMOVB2M(v, chosen)
		build.KANDNQ(opmask(escaped), chosen, chosen)
		build.VMOVDQA64(v, flips)
		build.VPERMI2B_Z(high, low, chosen, flips)
		build.VPORQ(flips, unusual, unusual)
		build.VPXORQ(flips, v, v)
		return backslashes
	})

	refused, minusOne := build.K(), clone(operand.I32(-1))
	build.VPMOVB2M(unusual, refused)
	build.KORTESTQ(refused, refused)
	build.CMOVQNE(minusOne, n)
	finish(n)
}

func unquoteWide() {
	build.TEXT("unquoteWide", build.NOSPLIT, "func(dst, src []byte, quote byte) int")
	ones, within, carry := splat(0xFF), zeroed(), zeroed()

	finish(decodeWide(address(build.Param("quote")), func(_ reg.VecVirtual, quotes reg.GPVirtual) reg.GPVirtual {
		return dropQuotes(quotes, within, carry, ones, wideSize)
	}))
}
