package slot

// Arena hands out bytes that are all given back at once, like one of
// PostgreSQL's memory contexts. It settles on one block large enough for a
// whole round, after which it allocates nothing. The zero value is ready.
type Arena struct {
	block   []byte
	used    int // of block
	retired int // bytes handed out from earlier blocks, which their users keep alive
}

const (
	minArenaBlock = 1 << 7
	// Past this size a block is one huge row's, and is not worth keeping.
	maxArenaBlock = 32 << 20
)

// Alloc returns n bytes, not zeroed, that stay valid until [Arena.Reset].
func (a *Arena) Alloc(n int) []byte {
	if n > len(a.block)-a.used {
		a.grow(n)
	}
	a.used += n
	return a.block[a.used-n : a.used : a.used]
}

func (a *Arena) grow(n int) {
	a.retired += a.used
	a.block, a.used = make([]byte, max(n, minArenaBlock, min(2*len(a.block), maxArenaBlock))), 0
}

// Copy returns a copy of b in the arena.
func (a *Arena) Copy(b []byte) []byte {
	dst := a.Alloc(len(b))
	copy(dst, b)
	return dst
}

// Size returns the number of bytes handed out since the last Reset.
func (a *Arena) Size() int { return a.retired + a.used }

// Reset takes back everything that was handed out.
func (a *Arena) Reset() {
	a.used, a.retired = 0, 0
	if len(a.block) > maxArenaBlock {
		a.block = nil
	}
}
