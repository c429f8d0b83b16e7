package pglz

import "math/bits"

// The numbers by which PostgreSQL searches. Each of them changes the output.
const (
	farthest   = window - 2
	goodAtOnce = 128 // a match of this length ends the search at its first candidate
	fewestKeys = 512 // chains, for the shortest inputs
)

// search returns the match that the server chooses for a place, and enters every
// place that the item covers into its chain. PostgreSQL: pglz_find_match, pglz_hist_add.
func (c *Compressor) search(src []byte, at int) (offset, length int) {
	// An input has between four and eight chains for each byte, within bounds.
	mask := uint32(min(max(4<<bits.Len(uint(len(src))), fewestKeys), buckets) - 1)
	ahead := src[at:min(at+maxMatch, len(src))]
	place, candidate := c.base+uint32(at), c.link(hash(ahead)&mask, at)
	// The longer the walk has been, the shorter a match it settles for.
	for good := goodAtOnce; place-candidate <= farthest; good -= good / 10 {
		distance := int(place - candidate)
		if n := commonPrefix(ahead, src[at-distance:]); n > length {
			offset, length = distance, n
		}
		if length >= good {
			break
		}
		candidate = c.before[candidate%window]
	}
	if length >= minMatch {
		for inside := at + 1; inside < at+length; inside++ {
			c.link(hash(src[inside:])&mask, inside)
		}
	}
	return offset, length
}

// hash mixes the next four bytes. They count as signed, as C's char does on
// x86; where it does not, the server's own output can differ.
func hash(b []byte) uint32 {
	if len(b) < 4 {
		return uint32(int8(b[0]))
	}
	return uint32(int8(b[0]))<<6 ^ uint32(int8(b[1]))<<4 ^ uint32(int8(b[2]))<<2 ^ uint32(int8(b[3]))
}
