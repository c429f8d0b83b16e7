package bufmgr

import "math/bits"

// directory finds the buffer that holds a block: a hash table whose chains run
// through the buffers themselves. It is guarded by Pool.mu.
type directory []*Buffer

func newDirectory(frames int) directory {
	const most = 1 << 20 // a huge pool that is hardly used should cost little
	return make(directory, min(1<<bits.Len(uint(frames-1)), most))
}

// chain keeps neighbouring blocks in neighbouring buckets, for the CPU's cache.
func (d directory) chain(f *Fork, block uint32) **Buffer { return &d[int(f.salt+block)&(len(d)-1)] }

func (d directory) find(f *Fork, block uint32) *Buffer {
	b := *d.chain(f, block)
	for b != nil && (b.block != block || b.fork != f) {
		b = b.next
	}
	return b
}

// assign gives an empty buffer to a block.
func (d directory) assign(b *Buffer, f *Fork, block uint32) {
	head := d.chain(f, block)
	b.fork, b.block, b.next, *head = f, block, *head, b
}

// evict empties a buffer, if it is not empty already.
func (d directory) evict(b *Buffer) {
	if b.fork != nil {
		link := d.chain(b.fork, b.block)
		for *link != b {
			link = &(*link).next
		}
		*link = b.next
	}
	b.fork, b.next, b.usage, b.ring, b.job = nil, nil, 0, nil, nil
}
