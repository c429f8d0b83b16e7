package page

// State is what a line pointer says of its tuple.
type State uint8

// The states. Only PostgreSQL's pruning makes any but Normal.
const (
	Unused State = iota
	Normal
	Redirect
	Dead
)

func (s State) String() string { return [...]string{"unused", "normal", "redirect", "dead"}[s&3] }

// Item is a line pointer.
type Item uint32

// Offset returns where on the page the tuple starts.
func (it Item) Offset() int { return int(it & 0x7FFF) }

// State returns whether there is a tuple at all.
func (it Item) State() State { return State(it >> 15 & 3) }

// Length returns the tuple's length, without padding.
func (it Item) Length() int { return int(it >> 17) }

// HasTuple reports whether the line pointer is Normal, and points at a whole
// header within the page.
func (it Item) HasTuple() bool {
	return it.State() == Normal && it.Length() >= minTupleSize && it.Offset()+it.Length() <= Size
}

func itemAt(n int) int { return HeaderSize + (n-1)*ItemSize }

// Items returns the number of line pointers. Even on a damaged page, it is
// safe to ask [Page.Item] for that many.
func (p *Page) Items() int { return max(min(p.Lower(), Size)-HeaderSize, 0) / ItemSize }

// Item returns line pointer n, counting from 1.
func (p *Page) Item(n int) Item { return Item(le.Uint32(p[itemAt(n):])) }

// Tuple returns the tuple of item n, or nil if it has none.
func (p *Page) Tuple(n int) []byte {
	it := p.Item(n)
	if !it.HasTuple() {
		return nil
	}
	end := it.Offset() + it.Length()
	return p[it.Offset():end:end]
}

// Add appends an item, and returns the zeroed space for its tuple. The page
// must be initialized, with [Page.FreeSpace] for the aligned length.
func (p *Page) Add(length int) []byte {
	lower, upper := int(le.Uint16(p[lowerAt:])), int(le.Uint16(p[upperAt:]))-Align(length)
	le.PutUint32(p[lower:], uint32(length<<17|int(Normal)<<15|upper))
	le.PutUint32(p[lowerAt:], uint32(upper<<16|(lower+ItemSize)))
	return p[upper : upper+length]
}
