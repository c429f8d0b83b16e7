package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// The offsets in a kernel.Column, in a kernel.Field and in a tuple.
const (
	columnWords, columnFields, columnBytes, columnStep, columnSize, sizeOfColumn = 0, 24, 48, 72, 80, 88

	fieldLen, sizeOfField = 4, 8

	infomaskAt, hoffAt, bitmapAt, plainHoff = 20, 22, 23, 24
)

func form() {
	build.TEXT("formVector", build.NOSPLIT, "func(block []byte, lengths []int, columns []byte, fields []uint64, hasNulls bool)")
	tuple, field, row, zero := slice("block"), slice("fields"), zeroed(), splat(0)
	shape, last := length("columns"), length("columns")
	build.SHLQ(operand.U8(16), shape)
	build.ORQ(clone(operand.U64(plainHoff<<48)), shape)
	build.IMUL3Q(operand.U8(sizeOfColumn), last, last)
	build.ADDQ(slice("columns").Base, last)

	build.Label("row")
	at := clone(operand.U32(plainHoff))
	build.VMOVDQU(zero.AsX(), tuple)
	build.MOVQ(shape, tuple.Offset(shapeAt))
	build.CMPB(address(build.Param("hasNulls")), operand.U8(0))
	build.JEQ(operand.LabelRef("values"))
	storeNulls(tuple, field, at)

	build.Label("values")
	column := slice("columns")
	build.Label("column")
	build.CMPL(field.Offset(fieldLen), operand.U8(0))
	build.JL(operand.LabelRef("next"))
	index, size, words := clone(column.Offset(columnStep)), clone(column.Offset(columnSize)), clone(column.Offset(columnWords))
	build.IMULQ(row, index)
	build.TESTQ(words, words)
	build.JZ(operand.LabelRef("bytes"))
	word := clone(operand.Mem{Base: words, Index: index, Scale: 8})
	build.LEAQ(operand.Mem{Base: at, Index: size, Scale: 1, Disp: -1}, at)
	build.IMUL3Q(operand.U8(8), size, index)
	build.BZHIQ(index, word, word)
	build.MOVQ(size, index)
	build.NEGQ(index)
	build.ANDQ(index, at)
	build.MOVQ(word, tuple.Idx(at, 1))
	build.ADDQ(size, at)

	build.Label("next")
	build.ADDQ(operand.U8(sizeOfField), field.Base)
	build.ADDQ(operand.U8(sizeOfColumn), column.Base)
	jumpIf(column.Base, below, last, "column")
	build.MOVQ(at, slice("lengths").Idx(row, 8))
	alignUp(at, 8)
	build.ADDQ(at, tuple.Base)
	build.INCQ(row)
	jumpIf(row, below, length("lengths"), "row")
	build.VZEROUPPER()
	build.RET()

	build.Label("bytes")
	storeBytes(tuple, column, at, index, size)
	build.JMP(operand.LabelRef("next"))
}

func alignUp(n reg.Register, align int) {
	build.ADDQ(operand.U8(align-1), n)
	build.ANDQ(operand.I8(-align), n)
}

// storeNulls writes the bitmap a byte at a time. If it has a NULL, at moves past it.
func storeNulls(tuple, field operand.Mem, at reg.GPVirtual) {
	columns, i, bits, absent := length("columns"), zeroed(), build.GP64(), zeroed()
	build.Label("nullByte")
	build.XORQ(bits, bits)
	build.Label("nullBit")
	present, place := clone(field.Idx(i, sizeOfField)), build.GP64()
	build.ORQ(present, absent)
	build.NOTQ(present)
	build.SHRQ(operand.U8(63), present)
	build.MOVQ(i, place)
	build.ANDQ(operand.U8(7), place)
	build.SHLXQ(place, present, present)
	build.ORQ(present, bits)
	build.MOVQ(i, place)
	build.SHRQ(operand.U8(3), place)
	build.MOVQ(bits, tuple.Idx(place, 1).Offset(bitmapAt))
	build.INCQ(i)
	build.CMPQ(i, columns)
	build.JAE(operand.LabelRef("nullsKnown"))
	build.TESTB(operand.U8(7), i.As8())
	build.JNZ(operand.LabelRef("nullBit"))
	build.JMP(operand.LabelRef("nullByte"))

	build.Label("nullsKnown")
	build.TESTQ(absent, absent)
	build.JS(operand.LabelRef("hasNulls"))
	build.MOVB(operand.U8(0), tuple.Offset(bitmapAt))
	build.JMP(operand.LabelRef("values"))
	build.Label("hasNulls")
	build.LEAQ(operand.Mem{Base: place, Disp: bitmapAt + 1}, at)
	alignUp(at, 8)
	build.MOVB(operand.U8(1), tuple.Offset(infomaskAt))
	build.MOVB(at.As8(), tuple.Offset(hoffAt))
}

// storeBytes copies whole pairs of vectors, and then puts zeros after the value.
func storeBytes(tuple, column operand.Mem, at, index, size reg.GPVirtual) {
	const hasVarWidth, maxShortData, longHeader = 2, 126, 4
	place := operand.Mem{Base: clone(column.Offset(columnFields)), Index: index, Scale: sizeOfField}
	from, n, header := build.GP64(), build.GP64(), build.GP64()
	build.MOVL(place, from.As32())
	build.MOVL(place.Offset(fieldLen), n.As32())
	build.ADDQ(column.Offset(columnBytes), from)
	build.TESTQ(size, size)
	build.JG(operand.LabelRef("data"))
	build.ORB(operand.U8(hasVarWidth), tuple.Offset(infomaskAt))
	jumpIf(n, greater, operand.U8(maxShortData), "longHeader")
	build.LEAQ(operand.Mem{Base: n, Index: n, Scale: 1, Disp: 3}, header)
	build.MOVB(header.As8(), tuple.Idx(at, 1))
	build.INCQ(at)
	build.JMP(operand.LabelRef("data"))

	build.Label("longHeader")
	alignUp(at, longHeader)
	build.LEAQ(operand.Mem{Base: n, Disp: longHeader}, header)
	build.SHLQ(operand.U8(2), header)
	build.MOVL(header.As32(), tuple.Idx(at, 1))
	build.ADDQ(operand.U8(longHeader), at)

	build.Label("data")
	build.ADDQ(at, n)
	build.Label("pair")
	for i := range 2 {
		build.VMOVDQU(load(operand.Mem{Base: from, Disp: i * vectorSize}), tuple.Idx(at, 1).Offset(i*vectorSize))
	}
	build.ADDQ(operand.U8(2*vectorSize), from)
	build.ADDQ(operand.U8(2*vectorSize), at)
	jumpIf(at, below, n, "pair")
	build.MOVQ(n, at)
	build.MOVQ(operand.U32(0), tuple.Idx(at, 1))
}
