package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/ir"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// The offsets in kernel.Dialect and in kernel.Search.
const (
	dialectLast, dialectCSV, dialectQuote, dialectEscape, dialectCounted = 0, 8, 9, 10, 11

	searchPos, searchQuotedLines, searchAttempts, searchSkipped = 0, 8, 16, 24
	searchSteps, searchSpecials, searchHit                      = 32, 40, 48
	searchQuoted, searchEscaped, searchVectors, searchBlind     = 56, 57, 58, 59
)

// lineSearches writes the four versions of kernel.Loop from the same parts. As a
// C compiler would, it lays each out so that a plain byte falls through its tests.
func lineSearches() {
	l := newLineSearch("searchBytes")
	l.startLoop()
	l.step(false)
	l.finish()

	for _, name := range []string{"searchMixed", "searchCounting"} {
		l = newLineSearch(name)
		l.loadVectors()
		l.startLoop()
		l.ifVectors(build.JNE, "vector")
		l.step(name == "searchCounting")
		l.skip("fetch")
		build.JMP(operand.LabelRef("fetch"))
		l.finish()
	}

	l = newLineSearch("searchVectorsFirst")
	l.loadVectors()
	l.ifVectors(build.JE, "loop")
	l.skip("loop")
	build.MOVQ(l.pos, l.state.Offset(searchHit))
	build.MOVB(operand.U8(0), l.state.Offset(searchVectors))
	l.startLoop()
	l.step(false)
	l.finish()
}

// lineSearch holds the registers of one search.
type lineSearch struct {
	buf, state, dialect                 operand.Mem
	size                                reg.Register
	pos                                 reg.GPVirtual
	csv, quote, escape, quoted, escaped reg.GPVirtual

	attempts, skipped  reg.GPVirtual // nil without vectors
	specials, lineEnds []reg.VecVirtual
}

func newLineSearch(name string) *lineSearch {
	build.TEXT(name, build.NOSPLIT, "func(buf []byte, s, d *uint64)")
	l := &lineSearch{buf: slice("buf"), size: length("buf"), state: pointer("s"), dialect: pointer("d")}
	l.pos = clone(l.state.Offset(searchPos))
	l.quoted, l.escaped = loadByte(l.state.Offset(searchQuoted)), loadByte(l.state.Offset(searchEscaped))
	l.csv = loadByte(l.dialect.Offset(dialectCSV))
	l.quote, l.escape = loadByte(l.dialect.Offset(dialectQuote)), loadByte(l.dialect.Offset(dialectEscape))
	return l
}

func loadByte(from operand.Mem) reg.GPVirtual {
	r := build.GP32()
	build.MOVBLZX(from, r)
	return r
}

// loadVectors keeps to 16 bytes, as the patches do.
func (l *lineSearch) loadVectors() {
	narrow := func(from operand.Mem) reg.VecVirtual { return broadcast(from, build.XMM()) }
	l.specials = []reg.VecVirtual{narrow(l.dialect.Offset(dialectQuote)), narrow(l.dialect.Offset(dialectEscape))}
	l.lineEnds = []reg.VecVirtual{narrow(constant('\r')), narrow(constant('\n'))}
	l.attempts, l.skipped = clone(l.state.Offset(searchAttempts)), clone(l.state.Offset(searchSkipped))
}

// startLoop aligns the loop, so that its speed does not depend on the code before it.
func (l *lineSearch) startLoop() {
	build.Instruction(&ir.Instruction{Opcode: "PCALIGN", Operands: []operand.Op{operand.U8(64)}})
	build.Label("loop")
}

// ifVectors compares Search.Vectors with false, and jumps.
func (l *lineSearch) ifVectors(jump func(operand.Op), label string) {
	build.CMPB(l.state.Offset(searchVectors), operand.U8(0))
	jump(operand.LabelRef(label))
}

// skip tries one vector after another. It goes to none when it may use no more,
// and otherwise on, with pos at a special.
func (l *lineSearch) skip(none string) {
	const width = 16
	v, hits, equal, n := build.XMM(), build.XMM(), build.XMM(), build.GP64()
	build.Label("vector")
	ifSet(l.escaped, none)
	build.LEAQ(operand.Mem{Base: l.pos, Disp: width}, n)
	jumpIf(n, greater, l.size, none)

	build.INCQ(l.attempts)
	build.VMOVDQU(l.buf.Idx(l.pos, 1), v)
	build.VPCMPEQB(v, l.specials[0], hits)
	build.VPCMPEQB(v, l.specials[1], equal)
	build.VPOR(equal, hits, hits)
	build.ORB(l.quoted.As8(), l.state.Offset(searchBlind))
	ifSet(l.quoted, "compared")
	for _, c := range l.lineEnds {
		build.VPCMPEQB(v, c, equal)
		build.VPOR(equal, hits, hits)
	}
	build.Label("compared")
	build.VPMOVMSKB(hits, n.As32())
	ifSet(n.As32(), "hit")
	build.ADDQ(operand.U8(width), l.pos)
	build.ADDQ(operand.U8(width), l.skipped)
	build.JMP(operand.LabelRef("vector"))

	build.Label("hit")
	build.TZCNTL(n.As32(), n.As32())
	build.ADDQ(n, l.pos)
	build.ADDQ(n, l.skipped)
}

// step takes one byte through the server's tests, each a comparison and a branch.
func (l *lineSearch) step(counting bool) {
	build.Label("fetch")
	jumpIf(l.pos, atLeast, l.size, "done")
	c := loadByte(l.buf.Idx(l.pos, 1))
	cr, lf := operand.U8('\r'), operand.U8('\n')
	if counting {
		build.INCQ(l.state.Offset(searchSteps))
		for _, special := range []operand.Op{cr, lf, l.quote, l.escape} {
			ifEqual(c, special, "special")
		}
		build.Label("counted")
	}
	ifSet(l.csv, "csv")

	build.Label("ends")
	ifEqual(c, cr, "lineend")
	ifEqual(c, lf, "lineend")
	ifEqual(c, operand.U8('\\'), "backslash")
	build.Label("next")
	build.INCQ(l.pos)
	build.JMP(operand.LabelRef("loop"))

	if counting {
		build.Label("special")
		build.INCQ(l.state.Offset(searchSpecials))
		build.JMP(operand.LabelRef("counted"))
	}
	l.followQuotes(c)
	l.rareBytes()
}

func (l *lineSearch) followQuotes(c reg.GPVirtual) {
	build.Label("csv")
	ifEqual(c, operand.U8('\r'), "lookahead")
	build.Label("quotes")
	ifEqual(c, l.quote, "quote")

	build.Label("escapes")
	build.XORL(operand.U8(1), l.escaped)
	build.ANDL(l.quoted, l.escaped)
	ifEqual(c, l.escape, "lines")
	build.XORL(l.escaped, l.escaped)

	build.Label("lines")
	ifClear(l.quoted, "ends")
	build.CMPB(c.As8(), l.dialect.Offset(dialectCounted))
	build.JNE(operand.LabelRef("ends"))
	build.INCQ(l.state.Offset(searchQuotedLines))
	build.JMP(operand.LabelRef("ends"))

	build.Label("quote")
	ifSet(l.escaped, "escapes")
	build.XORL(operand.U8(1), l.quoted)
	build.JMP(operand.LabelRef("escapes"))
}

// rareBytes decides whether a CR, a line end or a backslash stops the search.
func (l *lineSearch) rareBytes() {
	build.Label("backslash")
	ifSet(l.csv, "next")
	after := build.GP64()
	build.LEAQ(operand.Mem{Base: l.pos, Disp: 1}, after)
	build.CMPQ(after, l.size)
	build.JE(operand.LabelRef("done"))
	build.CMPB(l.buf.Idx(after, 1), operand.U8('.'))
	build.JE(operand.LabelRef("done"))
	build.ADDQ(operand.U8(2), l.pos)
	build.JMP(operand.LabelRef("loop"))

	build.Label("lookahead")
	build.CMPQ(l.pos, l.dialect.Offset(dialectLast))
	build.JNE(operand.LabelRef("quotes"))
	build.JMP(operand.LabelRef("done"))

	build.Label("lineend")
	ifSet(l.quoted, "next")
	build.JMP(operand.LabelRef("done"))
}

func (l *lineSearch) finish() {
	build.Label("done")
	build.MOVQ(l.pos, l.state.Offset(searchPos))
	build.MOVB(l.quoted.As8(), l.state.Offset(searchQuoted))
	build.MOVB(l.escaped.As8(), l.state.Offset(searchEscaped))
	if l.attempts != nil {
		build.MOVQ(l.attempts, l.state.Offset(searchAttempts))
		build.MOVQ(l.skipped, l.state.Offset(searchSkipped))
	}
	build.RET()
}
