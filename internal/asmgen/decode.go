package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// decoder is the loop that unescape and unquote share: it copies src to dst a
// vector at a time, less the bytes that they drop.
type decoder struct {
	dst, src, pack operand.Mem
	left           reg.Register
	carry          reg.GPVirtual // the last vector ended in a byte that acts on the next
}

func newDecoder() decoder {
	return decoder{slice("dst"), slice("src"), pointer("pack"), length("src"), zeroed()}
}

// loop hands resolve each vector that holds char, and the mask of it. Resolve
// may change the vector, and returns the bytes to drop.
func (d decoder) loop(char reg.VecVirtual, resolve func(v reg.VecVirtual, found reg.GPVirtual) reg.GPVirtual) {
	build.Label("vector")
	v := load(d.src)
	found, valid := matches(v, char), clone(operand.U32(vectorSize))
	build.CMPQ(d.left, valid)
	build.CMOVQLT(d.left, valid)
	build.BZHIQ(valid, found, found)
	work := clone(found)
	build.ORQ(d.carry, work)
	build.JNZ(operand.LabelRef("resolve"))
	build.VMOVDQU(v, d.dst)
	build.ADDQ(operand.U8(vectorSize), d.dst.Base)
	build.JMP(operand.LabelRef("next"))

	build.Label("resolve")
	d.store(v, resolve(v, found))

	build.Label("next")
	build.ADDQ(operand.U8(vectorSize), d.src.Base)
	build.SUBQ(operand.U8(vectorSize), d.left)
	build.JG(operand.LabelRef("vector"))
	build.Comment("Take back what was copied from past the end")
	build.ADDQ(d.left, d.dst.Base)
	build.SUBQ(slice("dst").Base, d.dst.Base)
}

// store writes v without the dropped bytes, with one shuffle for each eight.
func (d decoder) store(v reg.VecVirtual, drop reg.GPVirtual) {
	build.Comment("Pack")
	high := build.XMM()
	build.VEXTRACTI128(operand.U8(1), v, high)
	for i, half := range []reg.Register{v.AsX(), v.AsX(), high, high} {
		if i%2 == 1 {
			build.VPSRLDQ(operand.U8(8), half, half)
		}
		bits, packed := build.GP64(), build.XMM()
		build.MOVBQZX(drop.As8(), bits)
		build.SHRQ(operand.U8(8), drop)
		build.VMOVQ(d.pack.Idx(bits, 8), packed)
		build.VPSHUFB(packed, half, packed)
		build.VMOVQ(packed, d.dst.Offset(8*i))
		build.POPCNTQ(bits, bits)
		build.SUBQ(bits, d.dst.Base)
	}
	build.ADDQ(operand.U8(vectorSize), d.dst.Base)
}

func unescape() {
	build.TEXT("unescapeVector", build.NOSPLIT, "func(dst, src []byte, pack *[256][8]byte, escapes *[256]byte) int")
	d, escapes := newDecoder(), pointer("escapes")
	unusual, overflow := build.YMM(), splat(0x70)
	build.VPXOR(unusual, unusual, unusual)
	// For each lane, which byte of a mask holds its bit, and which bit of that byte.
	const ones, bitsInTurn = 0x0101010101010101, 0x8040201008040201
	spread := vectorData("spread", 0, ones, 2*ones, 3*ones)
	selectBit := vectorData("selectBit", bitsInTurn, bitsInTurn, bitsInTurn, bitsInTurn)
	// Only these rows of 16 characters have anything in the table.
	type row struct{ first, flips reg.VecVirtual }
	var rows []row
	for _, first := range []byte{0x20, 0x30, 0x60, 0x70} {
		rows = append(rows, row{splat(first), table(escapes.Offset(int(first)))})
	}

	d.loop(splat('\\'), func(v reg.VecVirtual, backslashes reg.GPVirtual) reg.GPVirtual {
		escaped := findEscaped(backslashes, d.carry)
		build.MOVQ(escaped, d.carry)
		build.SHRQ(operand.U8(vectorSize), d.carry)

		build.Comment("Look up every byte; one from another row overflows its index, and gets zero")
		var flips reg.VecVirtual
		for _, r := range rows {
			index := op(vpxor, r.first, v)
			build.VPADDUSB(overflow, index, index)
			build.VPSHUFB(index, r.flips, index)
			if flips != nil {
				build.VPOR(flips, index, index)
			}
			flips = index
		}

		build.Comment("Turn the escaped bits into bytes, and flip only those")
		chosen := build.YMM()
		build.VMOVD(escaped.As32(), chosen.AsX())
		build.VPBROADCASTD(chosen.AsX(), chosen)
		build.VPSHUFB(spread, chosen, chosen)
		build.VPAND(selectBit, chosen, chosen)
		build.VPCMPEQB(selectBit, chosen, chosen)
		build.VPAND(chosen, flips, flips)
		build.VPOR(flips, unusual, unusual)
		build.VPXOR(flips, v, v)
		return backslashes
	})

	bits, refused := build.GP32(), clone(operand.I32(-1))
	build.VPMOVMSKB(unusual, bits)
	build.TESTL(bits, bits)
	build.CMOVQNE(refused, d.dst.Base)
	finish(d.dst.Base)
}

func unquote() {
	build.TEXT("unquoteVector", build.NOSPLIT, "func(dst, src []byte, quote byte, pack *[256][8]byte) int")
	d, ones, within := newDecoder(), splat(0xFF), zeroed()

	d.loop(broadcast(address(build.Param("quote")), build.YMM()), func(_ reg.VecVirtual, quotes reg.GPVirtual) reg.GPVirtual {
		return dropQuotes(quotes, within, d.carry, ones, vectorSize)
	})
	finish(d.dst.Base)
}

// dropQuotes returns those of a vector's quotes that are not data. It updates within,
// which is all ones inside quotes, and carry, which is 1 straight after a quote.
func dropQuotes(quotes, within, carry reg.GPVirtual, ones reg.VecVirtual, size uint8) reg.GPVirtual {
	inside, keep := clone(quotes), build.GP64()
	prefixXOR(inside, ones)
	build.XORQ(within, inside)
	build.Comment("Keep a quote that opens straight after another")
	build.LEAQ(operand.Mem{Base: carry, Index: quotes, Scale: 2}, keep)
	build.MOVQ(quotes, carry)
	build.SHRQ(operand.U8(size-1), carry)
	build.ANDQ(inside, keep)
	build.ANDNQ(quotes, keep, quotes)
	build.SARQ(operand.U8(63), inside)
	build.MOVQ(inside, within)
	return quotes
}
