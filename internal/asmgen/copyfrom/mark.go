package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// The offsets in kernel.syntax and in kernel.Carry.
const (
	syntaxText, syntaxDelimiter, syntaxQuote, syntaxEscape    = 0, 8, 9, 10
	carryEscaped, carryInside, carryDirty, carryQuotedLineEnd = 0, 8, 16, 24
)

func mark() {
	build.TEXT("markVector", build.NOSPLIT, "func(dst []uint32, src []byte, pos uint32, s, c *uint64) int")
	syntax, carry := pointer("s"), pointer("c")
	delimiter, quote, escape := build.YMM(), build.YMM(), build.YMM()
	build.VPBROADCASTB(syntax.Offset(syntaxDelimiter), delimiter)
	build.VPBROADCASTB(syntax.Offset(syntaxQuote), quote)
	build.VPBROADCASTB(syntax.Offset(syntaxEscape), escape)
	cr, lf, ones := splat('\r'), splat('\n'), splat(0xFF)
	text, end := build.AllocLocal(8), build.AllocLocal(8)
	build.MOVQ(clone(syntax.Offset(syntaxText)), text)

	dst, src, pos, size := slice("dst"), slice("src"), build.GP64(), length("src")
	build.Load(build.Param("pos"), pos.As32())
	build.ADDQ(src.Base, size)
	build.MOVQ(size, end)
	build.JMP(operand.LabelRef("test"))

	build.Label("block")
	low, high := load(src), load(src.Offset(vectorSize))
	mask := func(chars ...reg.VecVirtual) reg.GPVirtual {
		bits, upper := matches(low, chars...), matches(high, chars...)
		build.SHLQ(operand.U8(vectorSize), upper)
		build.ORQ(upper, bits)
		return bits
	}

	ends, lineEnds, dirty := mask(delimiter), mask(cr, lf), build.GP64()
	build.ORQ(lineEnds, ends)

	build.Comment("A block with no quote or escape, and none carried in, is done")
	build.VPMOVMSKB(op(vpor, equals(low, quote, escape), equals(high, quote, escape)), dirty.As32())
	for _, field := range []int{carryEscaped, carryInside, carryDirty} {
		build.ORQ(carry.Offset(field), dirty)
	}
	build.JZ(operand.LabelRef("resolved"))

	build.Comment("Escapes")
	escapes := mask(escape)
	escaped := findEscaped(escapes, clone(carry.Offset(carryEscaped)))
	last := clone(escapes)
	build.SHRQ(operand.U8(63), last)
	build.MOVQ(last, carry.Offset(carryEscaped))
	build.ANDQ(text, escapes)

	build.Comment("Quotes")
	specials := mask(quote)
	hidden := findInside(specials, escaped, carry.Offset(carryInside), ones)
	quoted := clone(lineEnds)
	build.ANDQ(hidden, quoted)
	build.ORQ(quoted, carry.Offset(carryQuotedLineEnd))
	build.ORQ(escapes, specials)
	build.ANDQ(text, escaped)
	build.ORQ(escaped, hidden)
	build.ANDNQ(ends, hidden, ends)

	build.Comment("Dirty fields")
	carried := clone(carry.Offset(carryDirty))
	build.MOVQ(ends, dirty)
	build.NOTQ(dirty)
	build.SHRQ(operand.U8(1), carried)
	build.ADCQ(specials, dirty)
	build.ADCQ(carried, carried)
	build.MOVQ(carried, carry.Offset(carryDirty))

	build.Label("resolved")
	emit(dst, pos, ends, lineEnds, dirty)
	build.ADDQ(operand.U8(2*vectorSize), src.Base)
	build.ADDQ(operand.U8(2*vectorSize), pos)
	build.Label("test")
	build.CMPQ(src.Base, end)
	build.JB(operand.LabelRef("block"))

	build.SUBQ(slice("dst").Base, dst.Base)
	build.SHRQ(operand.U8(2), dst.Base)
	finish(dst.Base)
}

// findInside returns the bytes within quotes, and updates the carry.
func findInside(quotes, escaped reg.GPVirtual, carry operand.Mem, ones reg.VecVirtual) reg.GPVirtual {
	inside, wrong := build.GP64(), build.GP64()
	build.XORQ(wrong, wrong)
	build.Label("guess")
	build.XORQ(wrong, escaped)
	build.ANDNQ(quotes, escaped, inside)
	prefixXOR(inside, ones)
	build.XORQ(carry, inside)
	build.ANDNQ(quotes, inside, wrong)
	build.ANDQ(escaped, wrong)
	build.BLSIQ(wrong, wrong)
	build.JNZ(operand.LabelRef("guess"))
	last := clone(inside)
	build.SARQ(operand.U8(63), last)
	build.MOVQ(last, carry)
	return inside
}

// emit writes a mark for each bit of ends. It writes four at a time, needed or
// not, so that the loop's exit is easier to predict.
func emit(dst operand.Mem, pos, ends, lineEnds, dirty reg.GPVirtual) {
	const unroll, markSize = 4, 4
	build.Comment("Marks")
	next := build.GP64()
	build.POPCNTQ(ends, next)
	build.JZ(operand.LabelRef("emitted"))
	build.LEAQ(dst.Idx(next, markSize), next)
	build.Label("emit")
	for i := range unroll {
		bit, mark := build.GP64(), build.GP32()
		build.TZCNTQ(ends, bit)
		build.LEAL(operand.Mem{Base: pos, Index: bit, Scale: 1}, mark)
		for _, flags := range []reg.GPVirtual{lineEnds, dirty} {
			build.BTQ(bit, flags)
			build.ADCL(mark, mark)
		}
		build.MOVL(mark, dst.Offset(i*markSize))
		build.BLSRQ(ends, ends)
	}
	build.LEAQ(dst.Offset(unroll*markSize), dst.Base)
	build.JNZ(operand.LabelRef("emit"))
	build.MOVQ(next, dst.Base)
	build.Label("emitted")
}
