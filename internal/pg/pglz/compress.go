package pglz

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
)

// The limits of the format.
const (
	window   = 4096 // an offset is less than this
	minMatch = 3
	maxMatch = 273
	longFrom = 18 // the length at which a match takes a third byte
)

// When to give up. These are PostgreSQL's default strategy, and decide which
// values are stored compressed.
const (
	minInput     = 32
	maxPercent   = 75   // the output must be smaller than this share of the input
	firstMatchBy = 1024 // bytes of output
)

// buckets is the most chains that a search has.
const buckets = 1 << 13

// Compressor finds matches through chains of the earlier places whose next
// four bytes hash alike. The zero value is ready to use, by one goroutine at a
// time.
//
// Its tables are never cleared between inputs. Each input is numbered from a
// window's length past the one before, so old entries are just too far away.
type Compressor struct {
	// Fast chooses the search of fast.go. Otherwise the output is PostgreSQL's.
	Fast bool

	base   uint32          // the number of the input's first byte
	probes int             // how many candidates the fast search tries
	latest [buckets]uint32 // by hash, the number of a place
	before [window]uint32  // by place, the one before it; last, so that neighbours share no busy cache line
}

// Compress appends the compressed form of src to dst. It returns dst as it was
// and false if that would not save a quarter.
func (c *Compressor) Compress(dst, src []byte) ([]byte, bool) {
	if len(src) < minInput || len(src) > math.MaxInt32 {
		return dst, false
	}
	if uint64(c.base)+uint64(len(src))+2*window > math.MaxUint32 {
		*c = Compressor{Fast: c.Fast}
	}
	c.base += window
	c.probes = maxProbes / 2
	limit := len(src) * maxPercent / 100
	dst = slices.Grow(dst, limit+4) // an item and its control byte may overshoot
	n := c.encode(dst[len(dst):][:limit+4], src, limit)
	c.base += uint32(len(src))
	return dst[:len(dst)+n], n > 0
}

// encode writes the stream to out and returns its length, which is below
// limit, or 0 if it gives up.
func (c *Compressor) encode(out, src []byte, limit int) int {
	n, control, bit := 0, 0, uint8(0)
	giveUp := min(limit, firstMatchBy)
	for at := 0; at < len(src); bit <<= 1 {
		if n >= giveUp {
			return 0
		}
		if bit == 0 {
			out[n], control, bit = 0, n, 1
			n++
		}
		var offset, length int
		if c.Fast {
			offset, length = c.searchFast(src, at)
		} else {
			offset, length = c.search(src, at)
		}
		if length < minMatch {
			out[n] = src[at]
			n, at = n+1, at+1
			continue
		}
		out[control] |= bit
		n += putMatch(out[n:], offset, length)
		at, giveUp = at+length, limit
	}
	if n >= limit {
		return 0
	}
	return n
}

func putMatch(out []byte, offset, length int) (size int) {
	out[0], out[1] = byte(offset>>8<<4+min(length, longFrom)-minMatch), byte(offset)
	if length < longFrom {
		return 2
	}
	out[2] = byte(length - longFrom)
	return 3
}

// link puts a place at the head of a hash's chain, and returns the former head.
func (c *Compressor) link(hash uint32, at int) uint32 {
	place, former := c.base+uint32(at), c.latest[hash%buckets]
	c.latest[hash%buckets], c.before[place%window] = place, former
	return former
}

// commonPrefix returns how many bytes a shares with b, which is no shorter.
func commonPrefix(a, b []byte) int {
	n := 0
	for ; n+8 <= len(a); n += 8 {
		if diff := binary.LittleEndian.Uint64(a[n:]) ^ binary.LittleEndian.Uint64(b[n:]); diff != 0 {
			return n + bits.TrailingZeros64(diff)/8
		}
		// What has matched this far is likely a run: try it all, by vectors.
		if n == 8 && bytes.Equal(a, b[:len(a)]) {
			return len(a)
		}
	}
	for n < len(a) && a[n] == b[n] {
		n++
	}
	return n
}
