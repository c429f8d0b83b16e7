package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/gotypes"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const (
	vectorSize = 32
	shapeAt    = 16 // of the word of a tuple that holds its item number, infomask2, infomask and hoff
)

// pointer loads a parameter that is a pointer, as the memory that it points to.
func pointer(name string) operand.Mem {
	return operand.Mem{Base: build.Load(build.Param(name), build.GP64())}
}

// slice is pointer, for a slice.
func slice(name string) operand.Mem {
	return operand.Mem{Base: build.Load(build.Param(name).Base(), build.GP64())}
}

func length(name string) reg.Register { return build.Load(build.Param(name).Len(), build.GP64()) }

func clone(from operand.Op) reg.GPVirtual {
	r := build.GP64()
	build.MOVQ(from, r)
	return r
}

// zeroed returns a register that holds 0.
func zeroed() reg.GPVirtual {
	r := build.GP64()
	build.XORQ(r, r)
	return r
}

func load(from operand.Mem) reg.VecVirtual {
	v := build.YMM()
	build.VMOVDQU(from, v)
	return v
}

// prefetch asks for the same place in the pool's next frame, which is likely to be used next.
func prefetch(at operand.Mem) { build.PREFETCHT1(at.Offset(pageSize)) }

// broadcast puts the byte at from in every lane of v, and returns v.
func broadcast(from operand.Mem, v reg.VecVirtual) reg.VecVirtual {
	build.VPBROADCASTB(from, v)
	return v
}

// splat returns a vector with the same byte in every lane.
func splat(c byte) reg.VecVirtual { return broadcast(constant(c), build.YMM()) }

var constants = map[byte]operand.Mem{}

func constant(c byte) operand.Mem {
	if _, ok := constants[c]; !ok {
		constants[c] = build.ConstData(fmt.Sprintf("byte%02x", c), operand.U8(c))
	}
	return constants[c]
}

// address returns the memory of a parameter, or of a part of one.
func address(param gotypes.Component) operand.Mem {
	resolved, err := param.Resolve()
	if err != nil {
		panic(err)
	}
	return resolved.Addr
}

// vectorData declares a vector of the given words.
func vectorData(name string, words ...uint64) operand.Mem {
	m := build.GLOBL(name, build.RODATA|build.NOPTR)
	for i, word := range words {
		build.DATA(8*i, operand.U64(word))
	}
	return m
}

// table returns 16 bytes in both halves of a vector, for VPSHUFB to look up.
func table(from operand.Mem) reg.VecVirtual {
	v := build.YMM()
	build.VBROADCASTI128(from, v)
	return v
}

// op returns the result of a three-operand vector instruction.
func op(instruction func(...operand.Op), a, b operand.Op) reg.VecVirtual {
	v := build.YMM()
	instruction(a, b, v)
	return v
}

// equals sets each byte of v that is one of chars.
func equals(v reg.VecVirtual, chars ...reg.VecVirtual) reg.VecVirtual {
	equal := op(build.VPCMPEQB, v, chars[0])
	for _, c := range chars[1:] {
		build.VPOR(op(build.VPCMPEQB, v, c), equal, equal)
	}
	return equal
}

// matches is equals, with a bit to each byte.
func matches(v reg.VecVirtual, chars ...reg.VecVirtual) reg.GPVirtual {
	bits := build.GP64()
	build.VPMOVMSKB(equals(v, chars...), bits.As32())
	return bits
}

// The relations that jumpIf knows. Only below is unsigned.
var below, less, greater, atLeast = build.JB, build.JL, build.JG, build.JGE

// jumpIf compares two 64-bit operands. The three after it take 32 bits.
func jumpIf(a operand.Op, relation func(operand.Op), b operand.Op, label string) {
	build.CMPQ(a, b)
	relation(operand.LabelRef(label))
}

func ifEqual(a, b operand.Op, label string) {
	build.CMPL(a, b)
	build.JE(operand.LabelRef(label))
}

func ifSet(r reg.Register, label string) {
	build.TESTL(r, r)
	build.JNZ(operand.LabelRef(label))
}

func ifClear(r reg.Register, label string) {
	build.TESTL(r, r)
	build.JZ(operand.LabelRef(label))
}

// distance turns a cursor into how far it has moved along a parameter, and returns it.
func distance(cursor reg.Register, param string) reg.Register {
	build.SUBQ(slice(param).Base, cursor)
	return cursor
}

// finish returns from a kernel that has used the wide registers.
func finish(result reg.Register) {
	build.Store(result, build.ReturnIndex(0))
	build.VZEROUPPER()
	build.RET()
}

// prefixXOR replaces bits with their running XOR: a carry-less product with all ones.
func prefixXOR(bits reg.GPVirtual, ones reg.VecVirtual) {
	x := build.XMM()
	build.VMOVQ(bits, x)
	build.VPCLMULQDQ(operand.U8(0), ones.AsX(), x, x)
	build.VMOVQ(x, bits)
}

// findEscaped returns the escaped bytes, and replaces escapes with those that act.
func findEscaped(escapes reg.GPVirtual, carry reg.Register) (escaped reg.GPVirtual) {
	odd, runs, code := clone(operand.U64(0xAAAAAAAAAAAAAAAA)), build.GP64(), build.GP64()
	build.ANDNQ(escapes, carry, runs)
	build.LEAQ(operand.Mem{Base: runs, Index: runs, Scale: 1}, code)
	build.ORQ(odd, code)
	build.SUBQ(runs, code)
	build.XORQ(odd, code)
	escaped = clone(escapes)
	build.ORQ(carry, escaped)
	build.XORQ(code, escaped)
	build.ANDQ(code, escapes)
	return escaped
}

// These have no masked forms, so avo gives them a signature that op does not take.
func vpand(ops ...operand.Op)  { build.VPAND(ops[0], ops[1], ops[2]) }
func vpandn(ops ...operand.Op) { build.VPANDN(ops[0], ops[1], ops[2]) }
func vpor(ops ...operand.Op)   { build.VPOR(ops[0], ops[1], ops[2]) }
func vpxor(ops ...operand.Op)  { build.VPXOR(ops[0], ops[1], ops[2]) }
