package kernel

import "math/bits"

// prefixXOR sets each bit to the XOR of itself and all lower bits. Given the
// quotes, it returns the stretches from each opening one up to its closing one.
func prefixXOR(m uint64) uint64 {
	m ^= m << 1
	m ^= m << 2
	m ^= m << 4
	m ^= m << 8
	m ^= m << 16
	return m ^ m<<32
}

// findEscaped returns the bytes that follow an escape which is not itself
// escaped. The carries are 1 when that is so of a block's first byte.
//
// Along a run of escapes, every second byte is escaped. Subtracting the run
// from a pattern of alternate bits leaves that pattern in the run's phase,
// whether the run starts at an odd position or an even one.
func findEscaped(escapes, carry uint64) (escaped, carryOut uint64) {
	const odd = 0xAAAAAAAAAAAAAAAA
	runs := escapes &^ carry
	code := ((runs<<1 | odd) - runs) ^ odd // acting escapes, and an escaped byte that ends a run
	return code ^ (escapes | carry), (code & escapes) >> 63
}

// findInside returns the bytes within quotes, of which the escaped ones do not
// count. The carry is all ones if the block starts inside.
//
// An escape acts only within quotes, which is circular. So assume that all act,
// and correct the first escaped quote that turns out to lie outside, until none does.
func findInside(quotes, escaped, carry uint64) uint64 {
	for {
		inside := prefixXOR(quotes&^escaped) ^ carry
		wrong := quotes & escaped &^ inside
		if wrong == 0 {
			return inside
		}
		escaped ^= wrong & -wrong
	}
}

// findDirty returns the ends of the fields that hold a special. Between ends,
// ^ends is a run of ones, so adding a special carries a one to the next end.
func findDirty(specials, ends, carry uint64) (dirty, carryOut uint64) {
	sum, carryOut := bits.Add64(^ends, specials, carry)
	return sum & ends, carryOut
}
