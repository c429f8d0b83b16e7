package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// The kernels here are those of COPY TO.

// The offsets of the fields of escape.set.
const (
	nibblesAt  = 0
	shiftAt    = 16
	prefixAt   = 32
	spellingAt = 33 + 256
)

const (
	wide       = 32 // Mask's vectors
	narrow     = 16 // Skip's vectors
	memoryPage = 4096
)

var highBits, lowNibble, controlBias operand.Mem

func escapeConstants() {
	const bitsInTurn, ones = 0x8040201008040201, 0x0101010101010101
	lanes := func(name string, low, high uint64) operand.Mem { return vectorData(name, low, high, low, high) }
	// A shuffle gives 0 for a byte that is not ASCII, which must then differ
	// from the entry for its high nibble.
	highBits = lanes("highBits", bitsInTurn, 0xFF*ones)
	lowNibble = lanes("lowNibble", 0x0F*ones, 0x0F*ones)
	controlBias = lanes("controlBias", 0x70*ones, 0x70*ones)
}

func at(base reg.Register) operand.Mem { return operand.Mem{Base: base} }

// kernel holds the registers that every kernel uses.
type kernel struct {
	width                     int
	out, value, left, set     reg.Register
	nibbles, highBits, nibble reg.VecVirtual
}

func newKernel(name, signature string, width int) *kernel {
	build.TEXT(name, build.NOSPLIT, signature)
	k := &kernel{width: width, value: slice("value").Base, left: length("value"), set: pointer("s").Base}
	k.nibbles, k.highBits, k.nibble = k.table(nibblesAt), k.load(highBits), k.load(lowNibble)
	return k
}

func (k *kernel) vector() reg.VecVirtual {
	if k.width == wide {
		return build.YMM()
	}
	return build.XMM()
}

func (k *kernel) load(m operand.Mem) reg.VecVirtual {
	v := k.vector()
	build.VMOVDQU(m, v)
	return v
}

// table loads 16 bytes of the set into every lane.
func (k *kernel) table(offset int) reg.VecVirtual {
	if k.width == narrow {
		return k.load(at(k.set).Offset(offset))
	}
	return table(at(k.set).Offset(offset))
}

// classify returns a bit for each byte of v that is in the set.
func (k *kernel) classify(v reg.VecVirtual) reg.GPVirtual {
	row, bit, mask := k.vector(), k.vector(), build.GP64()
	build.VPSHUFB(v, k.nibbles, row)
	build.VPSRLW(operand.U8(4), v, bit)
	build.VPAND(k.nibble, bit, bit)
	build.VPSHUFB(bit, k.highBits, bit)
	build.VPAND(bit, row, row)
	build.VPCMPEQB(bit, row, row)
	build.VPMOVMSKB(row, mask.As32())
	return mask
}

// next opens the loop: it loads a whole vector, or else leaves for exit.
func (k *kernel) next(exit string) (v reg.VecVirtual, mask reg.GPVirtual) {
	build.Label("loop")
	jumpIf(k.left, below, operand.U8(k.width), exit)
	v = k.load(at(k.value))
	return v, k.classify(v)
}

// advance closes the loop, n bytes further on.
func (k *kernel) advance(n operand.Op) {
	if k.out != nil {
		build.ADDQ(n, k.out)
	}
	build.ADDQ(n, k.value)
	build.SUBQ(n, k.left)
	build.JMP(operand.LabelRef("loop"))
}

func (k *kernel) step() { k.advance(operand.U8(k.width)) }

// tail loads what is left, which is less than a vector. Near the end of a page
// it loads the vector that ends with the value, and realigns it on the stack.
func (k *kernel) tail() (v reg.VecVirtual, mask reg.GPVirtual) {
	stack := build.AllocLocal(2 * wide)
	end := operand.Mem{Base: k.value, Index: k.left, Scale: 1}
	from, last := build.GP64(), build.GP64()
	build.Label("tail")
	build.TESTQ(k.left, k.left)
	build.JZ(operand.LabelRef("done"))
	build.MOVQ(k.value, from)
	build.LEAQ(end.Offset(-1), last)
	build.ANDL(operand.U32(memoryPage-1), last.As32())
	build.CMPL(last.As32(), operand.U32(memoryPage-wide))
	build.JB(operand.LabelRef("load"))
	build.VMOVDQU(k.load(end.Offset(-wide)), stack)
	build.LEAQ(stack.Offset(wide), from)
	build.SUBQ(k.left, from)
	build.Label("load")
	v = k.load(at(from))
	mask = k.classify(v)
	build.BZHIQ(k.left, mask, mask)
	return v, mask
}

// spread writes v with a prefix before each byte in mask, and advances out by
// the number of prefixes.
func (k *kernel) spread(v reg.VecVirtual, mask reg.GPVirtual) {
	build.Comment("Turn control characters into their letters.")
	text := build.YMM()
	build.VPADDUSB(controlBias, v, text)
	build.VPSHUFB(text, k.table(shiftAt), text)
	build.VPADDB(v, text, text)

	build.Comment("Pair each group of eight bytes with the prefix, and shuffle it apart.")
	prefix, even, odd, table := build.YMM(), build.YMM(), build.YMM(), build.GP64()
	build.VPBROADCASTB(at(k.set).Offset(prefixAt), prefix)
	build.VPUNPCKLQDQ(prefix, text, even)
	build.VPUNPCKHQDQ(prefix, text, odd)
	build.LEAQ(operand.NewDataAddr(operand.Symbol{Name: "·spread"}, 0), table)
	for i, group := range []reg.VecVirtual{even, odd, even, odd} {
		if i >= 2 {
			build.VEXTRACTI128(operand.U8(1), group, group.AsX())
		}
		bits, x := build.GP64(), build.XMM()
		build.MOVBLZX(mask.As8(), bits.As32())
		build.SHRL(operand.U8(8), mask.As32())
		build.SHLL(operand.U8(4), bits.As32())
		build.VPSHUFB(operand.Mem{Base: table, Index: bits, Scale: 1}, group.AsX(), x)
		build.VMOVDQU(x, at(k.out).Offset(8*i))
		build.POPCNTL(bits.As32(), bits.As32())
		build.ADDQ(bits, k.out)
	}
}

func spreadVector() {
	k := newKernel("spreadVector", "func(out, value []byte, s *byte) int", wide)
	k.out = slice("out").Base
	v, mask := k.next("tail")
	ifSet(mask.As32(), "specials")
	build.VMOVDQU(v, at(k.out))
	k.step()

	build.Label("specials")
	k.spread(v, mask)
	k.step()

	v, mask = k.tail()
	build.VMOVDQU(v, at(k.out))
	ifClear(mask.As32(), "done")
	k.spread(v, mask)

	build.Label("done")
	build.ADDQ(k.left, k.out)
	finish(distance(k.out, "out"))
}

func copyCleanVector() {
	k := newKernel("copyCleanVector", "func(out, value []byte, s *byte) int", wide)
	k.out = slice("out").Base
	v, mask := k.next("tail")
	build.VMOVDQU(v, at(k.out))
	ifSet(mask.As32(), "found")
	k.step()

	build.Label("found")
	build.TZCNTQ(mask, k.left)
	build.JMP(operand.LabelRef("done"))

	v, mask = k.tail()
	build.VMOVDQU(v, at(k.out))
	build.BTSQ(k.left, mask)
	build.TZCNTQ(mask, k.left)

	build.Label("done")
	build.ADDQ(k.left, k.value)
	finish(distance(k.value, "value"))
}

func skipEscapeVector() {
	k := newKernel("skipEscapeVector", "func(out, value []byte, s *byte) (read, written int)", narrow)
	k.out = slice("out").Base
	prefix := loadByte(at(k.set).Offset(prefixAt))
	v, mask := k.next("done")
	build.VMOVDQU(v, at(k.out))
	ifSet(mask.As32(), "special")
	k.step()

	build.Label("special")
	clean, c := mask, build.GP64()
	build.TZCNTL(mask.As32(), clean.As32())
	build.MOVBLZX(at(k.value).Idx(clean, 1), c.As32())
	build.MOVBLZX(at(k.set).Idx(c, 1).Offset(spellingAt), c.As32())
	build.MOVB(prefix.As8(), at(k.out).Idx(clean, 1))
	build.INCQ(k.out)
	build.MOVB(c.As8(), at(k.out).Idx(clean, 1))
	build.INCQ(clean)
	k.advance(clean)

	build.Label("done")
	build.Store(distance(k.value, "value"), build.ReturnIndex(0))
	build.Store(distance(k.out, "out"), build.ReturnIndex(1))
	build.RET()
}

func skipFindVector() {
	k := newKernel("skipFindVector", "func(value []byte, s *byte) int", narrow)
	_, mask := k.next("done")
	ifSet(mask.As32(), "found")
	k.step()

	build.Label("found")
	build.TZCNTL(mask.As32(), mask.As32())
	build.ADDQ(mask, k.value)

	build.Label("done")
	build.Store(distance(k.value, "value"), build.ReturnIndex(0))
	build.RET()
}
