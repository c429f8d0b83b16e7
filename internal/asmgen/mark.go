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

// block is the steps of marking that depend on the width of the vectors.
type block interface {
	splat(from operand.Mem) reg.VecVirtual
	load(src operand.Mem)
	// mask returns a bit for each byte that is one of chars.
	mask(chars ...reg.VecVirtual) reg.GPVirtual
	// has returns zero unless some byte is one of chars.
	has(chars ...reg.VecVirtual) reg.GPVirtual
	// emit writes a mark for each bit of ends, and moves dst past them.
	emit(dst operand.Mem, pos, ends, lineEnds, dirty reg.GPVirtual)
}

func markVector() { mark("markVector", func() block { return new(halves) }) }

func markWide() { mark("markWide", newWhole) }

func mark(name string, newBlock func() block) {
	build.TEXT(name, build.NOSPLIT, "func(dst []uint32, src []byte, pos uint32, s, c *uint64) int")
	syntax, carry, b := pointer("s"), pointer("c"), newBlock()
	delimiter, quote, escape := b.splat(syntax.Offset(syntaxDelimiter)), b.splat(syntax.Offset(syntaxQuote)), b.splat(syntax.Offset(syntaxEscape))
	cr, lf, ones := b.splat(constant('\r')), b.splat(constant('\n')), splat(0xFF)
	text, end := build.AllocLocal(8), build.AllocLocal(8)
	build.MOVQ(clone(syntax.Offset(syntaxText)), text)

	dst, src, pos, size := slice("dst"), slice("src"), build.GP64(), length("src")
	build.Load(build.Param("pos"), pos.As32())
	build.ADDQ(src.Base, size)
	build.MOVQ(size, end)
	build.JMP(operand.LabelRef("test"))

	build.Label("block")
	b.load(src)
	ends, lineEnds := b.mask(delimiter), b.mask(cr, lf)
	build.ORQ(lineEnds, ends)

	build.Comment("A block with no quote or escape, and none carried in, is done")
	dirty := b.has(quote, escape)
	for _, field := range []int{carryEscaped, carryInside, carryDirty} {
		build.ORQ(carry.Offset(field), dirty)
	}
	build.JZ(operand.LabelRef("resolved"))

	build.Comment("Escapes")
	specials := b.mask(escape)
	hidden := findEscaped(specials, clone(carry.Offset(carryEscaped)))
	last := clone(specials)
	build.SHRQ(operand.U8(63), last)
	build.MOVQ(last, carry.Offset(carryEscaped))
	build.CMPQ(text, operand.U8(0))
	build.JNE(operand.LabelRef("hide"))

	build.Comment("Quotes, which text lacks")
	build.MOVQ(b.mask(quote), specials)
	build.MOVQ(findInside(specials, hidden, carry.Offset(carryInside), ones), hidden)
	quoted := clone(lineEnds)
	build.ANDQ(hidden, quoted)
	build.ORQ(quoted, carry.Offset(carryQuotedLineEnd))
	build.Label("hide")
	build.ANDNQ(ends, hidden, ends)

	build.Comment("Dirty fields")
	carried := clone(carry.Offset(carryDirty))
	build.MOVQ(ends, dirty)
	build.NOTQ(dirty)
	build.SHRQ(operand.U8(1), carried)
	build.ADCQ(specials, dirty)
	build.ADCQ(carried, carried)
	build.MOVQ(carried, carry.Offset(carryDirty))
	build.TESTQ(ends, ends)
	build.JZ(operand.LabelRef("marked"))

	build.Label("resolved")
	b.emit(dst, pos, ends, lineEnds, dirty)
	build.Label("marked")
	build.ADDQ(operand.U8(2*vectorSize), src.Base)
	build.ADDQ(operand.U8(2*vectorSize), pos)
	build.Label("test")
	jumpIf(src.Base, below, end, "block")

	build.SHRQ(operand.U8(2), distance(dst.Base, "dst"))
	finish(dst.Base)
}

// findInside returns the bytes within quotes, and updates the carry.
func findInside(quotes, escaped reg.GPVirtual, carry operand.Mem, ones reg.VecVirtual) reg.GPVirtual {
	inside, wrong := build.GP64(), zeroed()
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

// halves is a block in two vectors of AVX2.
type halves struct{ low, high reg.VecVirtual }

func (*halves) splat(from operand.Mem) reg.VecVirtual { return broadcast(from, build.YMM()) }

func (h *halves) load(src operand.Mem) { h.low, h.high = load(src), load(src.Offset(vectorSize)) }

func (h *halves) mask(chars ...reg.VecVirtual) reg.GPVirtual {
	bits, upper := matches(h.low, chars...), matches(h.high, chars...)
	build.SHLQ(operand.U8(vectorSize), upper)
	build.ORQ(upper, bits)
	return bits
}

func (h *halves) has(chars ...reg.VecVirtual) reg.GPVirtual {
	bits := build.GP64()
	build.VPMOVMSKB(op(vpor, equals(h.low, chars...), equals(h.high, chars...)), bits.As32())
	return bits
}

// emit writes four marks at a time, needed or not, so that the loop's exit is
// easier to predict.
func (*halves) emit(dst operand.Mem, pos, ends, lineEnds, dirty reg.GPVirtual) {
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
