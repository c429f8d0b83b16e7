package vfs

import (
	"io"
	"io/fs"
	"slices"
	"sync/atomic"
)

// blockSize is what a crash keeps or loses as a whole.
const blockSize = 4096

// contents are a file's bytes. A block never changes: a write replaces it. So a
// sync or a crash copies only pointers.
type contents struct {
	blocks []*[blockSize]byte // nil is all zeros
	size   int64
}

func (c contents) clone() contents { return contents{slices.Clone(c.blocks), c.size} }

// block returns a copy of the block that holds a position.
func (c contents) block(at int64) (block [blockSize]byte) {
	if i := at / blockSize; i < int64(len(c.blocks)) && c.blocks[i] != nil {
		block = *c.blocks[i]
	}
	return block
}

// set replaces the block whose bytes end at end, and lengthens the file to there.
func (c *contents) set(block *[blockSize]byte, end int64) {
	i := int((end - 1) / blockSize)
	c.blocks = append(c.blocks, make([]*[blockSize]byte, max(i+1-len(c.blocks), 0))...)
	c.blocks[i] = block
	c.size = max(c.size, end)
}

// crash returns synced, with those of c's blocks that survive.
func (c contents) crash(synced contents, survives func() bool) contents {
	kept := synced.clone()
	for i, block := range c.blocks {
		if survives() {
			kept.set(block, min(int64(i+1)*blockSize, c.size))
		}
	}
	return kept
}

type memFile struct {
	fs       *Mem
	name     string
	node     *node
	writable bool
	closed   atomic.Bool
}

func (f *memFile) do(kind OpKind, op func()) error {
	return f.fs.do(kind, f.name, func() error {
		switch {
		case f.closed.Load():
			return fs.ErrClosed
		case kind != OpRead && !f.writable:
			return fs.ErrPermission
		}
		op()
		return nil
	})
}

func (f *memFile) ReadAt(p []byte, offset int64) (n int, err error) {
	err = f.do(OpRead, func() {
		data := f.node.data
		for at := offset; n < len(p) && at < data.size; at = offset + int64(n) {
			block := data.block(at)
			n += copy(p[n:min(int64(len(p)), data.size-offset)], block[at%blockSize:])
		}
	})
	if err == nil && n < len(p) {
		err = io.EOF
	}
	return n, err
}

func (f *memFile) WriteAt(p []byte, offset int64) (n int, err error) {
	kind, end := OpWrite, offset+int64(len(p))
	if !f.hasSpace(end) {
		kind = OpAllocate
	}
	err = f.do(kind, func() {
		for at := offset; at < end; at = offset + int64(n) {
			block := f.node.data.block(at)
			n += copy(block[at%blockSize:], p[n:])
			f.node.data.set(&block, offset+int64(n))
		}
		f.node.allocated = max(f.node.allocated, end)
	})
	return n, err
}

func (f *memFile) hasSpace(end int64) bool {
	f.fs.mu.Lock()
	defer f.fs.mu.Unlock()
	return end <= f.node.allocated
}

func (f *memFile) WriteVectorAt(parts [][]byte, offset int64) (int, error) {
	return f.WriteAt(slices.Concat(parts...), offset)
}

func (f *memFile) Allocate(offset, length int64) error {
	return f.do(OpAllocate, func() { f.node.allocated = max(f.node.allocated, offset+length) })
}

func (f *memFile) Sync() error {
	return f.do(OpSync, func() { f.node.syncedData = f.node.data.clone() })
}

func (f *memFile) Close() error {
	f.closed.Store(true)
	return nil
}
