package checksum

import (
	"encoding/binary"

	"github.com/tamsim/tamsim/internal/base/simd"
)

const (
	pageSize    = 8192
	fieldOffset = 8 // of the checksum in the page header
	lanes       = 32
	rowSize     = 4 * lanes
	prime       = 16777619
)

// seeds are the lanes' first values. They are part of the page format.
var seeds = [lanes]uint32{
	0x5B1F36E9, 0xB8525960, 0x02AB50AA, 0x1DE66D2A, 0x79FF467A, 0x9BB9F8A3, 0x217E7CD2, 0x83E13D2C,
	0xF8D4474F, 0xE39EB970, 0x42C6AE16, 0x993216FA, 0x7B093B5D, 0x98DAFF3C, 0xF718902A, 0x0B1C9CDB,
	0xE58F764B, 0x187636BC, 0x5D7B3BB1, 0xE73DE7DE, 0x92BEC979, 0xCCA6C0B2, 0x304A0979, 0x85AA43D4,
	0x783125BB, 0x6CA8EAA2, 0xE407EAC6, 0x4B5CFC3E, 0x9FBF8C76, 0x15CA20BE, 0xF2CA9FD3, 0x959BD756,
}

// Level is the instruction set to use. The zero value is the best there is.
type Level = simd.Level

// Page returns the checksum of the 8192-byte page that is stored as the given
// block. It ignores the page's checksum field, and does not write to the page.
func Page(page []byte, block uint32, level Level) uint16 {
	sums := seedsFor(page)
	return reduce(mix(&sums, (*[pageSize]byte)(page), level), block)
}

// Page16 is [Page] on vectors of 16 bytes, which is what a compiler makes of
// PostgreSQL 18's loop when it may assume nothing of the CPU.
func Page16(page []byte, block uint32, level Level) uint16 {
	sums := seedsFor(page)
	return reduce(mix16(&sums, (*[pageSize]byte)(page), level), block)
}

// Lanes returns the 32 sums that [Page] folds into one, for those who would
// look at them.
func Lanes(page []byte) [32]uint32 {
	sums := seedsFor(page)
	mixPlain(&sums, (*[pageSize]byte)(page))
	for lane, sum := range sums {
		sums[lane] = stir(stir(sum))
	}
	return sums
}

// seedsFor makes the page's checksum field count as zero. A lane begins with
// seed ^ word, so mixing the field into the seed as well cancels it.
func seedsFor(page []byte) [lanes]uint32 {
	sums := seeds
	sums[fieldOffset/4] ^= uint32(binary.LittleEndian.Uint16(page[fieldOffset:]))
	return sums
}

// reduce mixes in the block number, so that a page in the wrong place is caught.
func reduce(folded, block uint32) uint16 { return uint16((folded^block)%65535 + 1) }

// mixPlain runs the page through the lanes and folds them. It is the twin of
// the assembly kernels.
func mixPlain(sums *[lanes]uint32, page *[pageSize]byte) (folded uint32) {
	for at := 0; at < pageSize; at += rowSize {
		row := (*[rowSize]byte)(page[at:])
		for lane := range sums {
			sums[lane] = stir(sums[lane] ^ binary.LittleEndian.Uint32(row[4*lane:]))
		}
	}
	for _, sum := range sums {
		folded ^= stir(stir(sum))
	}
	return folded
}

// stir is a step of FNV-1a, plus a shift that lets high bits reach low ones.
func stir(x uint32) uint32 { return x*prime ^ x>>17 }
