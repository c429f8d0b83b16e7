package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const (
	sliceSize        = 24
	lowerAt, upperAt = 12, 14 // in the page
	itemSize, normal = 4, 1 << 15

	// The bits of the word at shapeAt that a stamp leaves.
	shapeBits = 0xFFFF_000F_FFFF_0000

	headerSize = 23
	minLength  = 24
)

// fill writes the kernel that fills a heap page and its WAL record.
func fill() {
	build.TEXT("fillVector", build.NOSPLIT, "func(p, record *byte, tuples [][]byte, stamp *byte, reserve int) (count, length int)")
	page, next := pointer("p"), slice("tuples")
	stamp, head, item := pointer("stamp"), build.XMM(), build.GP64()
	build.VMOVDQU(stamp, head)
	build.MOVQ(stamp.Offset(shapeAt), item)
	lower, upper := build.GP64(), build.GP64()
	build.MOVWQZX(page.Offset(lowerAt), lower)
	build.MOVWQZX(page.Offset(upperAt), upper)
	limit, odd := zeroed(), zeroed()
	mask, end, count := build.AllocLocal(8), pointer("record"), clone(operand.U64(shapeBits))
	build.MOVQ(count, mask)
	build.XORQ(count, count)

	build.Label("tuple")
	jumpIf(count, atLeast, address(build.Param("tuples").Len()), "done")
	from, length, at, word := operand.Mem{Base: build.GP64()}, build.GP64(), build.GP64(), build.GP64()
	build.MOVQ(next, from.Base)
	build.MOVQ(next.Offset(8), length)
	jumpIf(length, less, operand.U8(minLength), "done")
	build.MOVQ(upper, at)
	build.LEAQ(operand.Mem{Base: length, Disp: 7}, word)
	build.ANDQ(operand.I8(-8), word)
	build.SUBQ(word, at)
	build.LEAQ(operand.Mem{Base: lower, Index: limit, Scale: 1, Disp: itemSize}, word)
	jumpIf(at, less, word, "done")

	build.Comment("The line pointer")
	build.MOVQ(at, upper)
	build.MOVQ(length, word)
	build.SHLQ(operand.U8(17), word)
	build.LEAL(operand.Mem{Base: word, Index: upper, Scale: 1, Disp: normal}, word.As32())
	build.MOVL(word.As32(), page.Idx(lower, 1))
	build.ADDQ(operand.U8(itemSize), lower)

	build.Comment("In the record, a tuple starts at an even offset")
	build.MOVB(operand.U8(0), end)
	build.ADDQ(odd, end.Base)
	build.MOVQ(length, odd)
	build.ANDQ(operand.U8(1), odd)
	build.ADDQ(page.Base, at)
	stored, logged := operand.Mem{Base: at}, end.Offset(-shapeAt)
	prefetch(stored)
	copyData(from, stored, logged, length, word)

	build.Comment("The header")
	build.MOVQ(from.Offset(shapeAt), word)
	build.ANDQ(mask, word)
	build.ORQ(item, word)
	build.VMOVDQU(head, stored)
	build.MOVQ(word, stored.Offset(shapeAt))
	build.MOVQ(word, end)
	build.LEAQ(operand.Mem{Base: length, Disp: -headerSize}, word)
	build.MOVW(word.As16(), end)

	build.LEAQ(logged.Idx(length, 1), end.Base)
	build.MOVQ(address(build.Param("reserve")), limit)
	build.ADDQ(operand.U8(sliceSize), next.Base)
	build.INCQ(item)
	build.INCQ(count)
	build.JMP(operand.LabelRef("tuple"))

	build.Label("done")
	build.MOVW(lower.As16(), page.Offset(lowerAt))
	build.MOVW(upper.As16(), page.Offset(upperAt))
	build.SUBQ(address(build.Param("record")), end.Base)
	build.Store(count, build.Return("count"))
	build.Store(end.Base, build.Return("length"))
	build.VZEROUPPER()
	build.RET()
}

// copyData copies a tuple from its shape on. The last move ends where the tuple
// does and overlaps the one before it, so no byte outside is touched.
func copyData(from, stored, logged operand.Mem, length, i reg.GPVirtual) {
	move := func(instruction func(from, to operand.Op), v reg.Register, index reg.Register, back int) {
		instruction(from.Idx(index, 1).Offset(-back), v)
		instruction(v, stored.Idx(index, 1).Offset(-back))
		instruction(v, logged.Idx(index, 1).Offset(-back))
	}

	jumpIf(length, greater, operand.U8(shapeAt+16), "medium")
	move(build.MOVQ, i, length, 8)
	build.JMP(operand.LabelRef("copied"))

	build.Label("medium")
	build.MOVQ(operand.U32(shapeAt+32), i)
	jumpIf(length, greater, i, "long")
	move(build.VMOVDQU, build.XMM(), i, 32)
	move(build.VMOVDQU, build.XMM(), length, 16)
	build.JMP(operand.LabelRef("copied"))

	build.Label("long")
	prefetch(stored.Idx(i, 1))
	move(build.VMOVDQU, build.YMM(), i, 32)
	build.ADDQ(operand.U8(32), i)
	jumpIf(length, greater, i, "long")
	move(build.VMOVDQU, build.YMM(), length, 32)
	build.Label("copied")
}
