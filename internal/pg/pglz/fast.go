package pglz

import "encoding/binary"

// How hard the fast search tries.
const (
	minProbes = 2
	fewProbes = 8 // up to which the walks do not pay
	maxProbes = 96
	goodMatch = 160 // ends the search
)

// searchFast is search under tamsim.pglz_search = fast, a shortcut. Its hash
// has fewer collisions, it tries fewer candidates, and it passes over runs.
func (c *Compressor) searchFast(src []byte, at int) (offset, length int) {
	if at+4 > len(src) {
		return 0, 0
	}
	ahead := src[at:min(at+maxMatch, len(src))]
	place, candidate := c.base+uint32(at), c.link(fastHash(ahead), at)
	winner := 0
	for probe := 0; probe < c.probes && place-candidate < window; probe++ {
		distance := int(place - candidate)
		// To win, a candidate must match the byte at which the best one failed.
		if earlier := src[at-distance:]; earlier[length] == ahead[length] {
			if n := commonPrefix(ahead, earlier); n > length {
				offset, length, winner = distance, n, probe
				if n >= goodMatch || n == len(ahead) {
					break
				}
			}
		}
		candidate = c.before[candidate%window]
	}
	if length < minMatch {
		return 0, 0
	}
	// Walks grow longer while their second halves pay, as they do on a small alphabet.
	step := -1
	if 2*winner >= c.probes {
		step = 6
	}
	c.probes = min(max(c.probes+step, minProbes), maxProbes)
	c.linkMatch(src, at, offset, length)
	return offset, length
}

// fastHash returns the top 13 bits of a product, which all four bytes affect.
func fastHash(b []byte) uint32 { return binary.LittleEndian.Uint32(b) * 2654435761 >> 19 }

// linkMatch enters the places inside a match. In a run that goes on, the last
// period stands for all the others; that makes runs cheap. Where walks do not pay,
// a short match enters only the places at its two ends.
func (c *Compressor) linkMatch(src []byte, at, offset, length int) {
	end := at + length
	if end+4 > len(src) {
		return // no search follows
	}
	if c.probes <= fewProbes && length < longFrom {
		c.link(fastHash(src[at+1:]), at+1)
		c.link(fastHash(src[end-1:]), end-1)
		return
	}
	if length == maxMatch && offset < length && src[end] == src[end-offset] {
		at = end - offset - 1
	}
	for at++; at < end; at++ {
		c.link(fastHash(src[at:]), at)
	}
}
