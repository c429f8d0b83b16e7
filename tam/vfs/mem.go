package vfs

import (
	"errors"
	"io"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
)

// Mem is a file system in memory that can crash, and fail. Relative names start
// at its root.
type Mem struct {
	mu     *sync.Mutex // guards every node
	root   *node
	before func(Op) error // or nil
}

// node is a directory or a file, as it is now and as it was at its last sync.
type node struct {
	names, syncedNames map[string]*node // nil in a file
	data, syncedData   contents
	allocated          int64 // how far the file has its space
	locked             atomic.Bool
}

func newDir() *node { return &node{names: map[string]*node{}, syncedNames: map[string]*node{}} }

// NewMem returns an empty file system.
func NewMem() *Mem { return &Mem{mu: new(sync.Mutex), root: newDir()} }

// Crash returns what a power cut might leave: all that was synced, and about that
// percentage of the 4 KB blocks and the new names that were not. With 0, rng may be
// nil. The file system itself goes on as it was.
func (m *Mem) Crash(percent int, rng *rand.Rand) *Mem {
	m.mu.Lock()
	defer m.mu.Unlock()
	survives := func() bool { return percent > 0 && rng.IntN(100) < percent }
	return &Mem{mu: new(sync.Mutex), root: m.root.crash(survives)}
}

func (n *node) crash(survives func() bool) *node {
	if n.names == nil {
		data := n.data.crash(n.syncedData, survives)
		return &node{data: data, syncedData: data.clone(), allocated: data.size}
	}
	kept := maps.Clone(n.syncedNames)
	for _, name := range slices.Sorted(maps.Keys(n.names)) { // sorted, so that a seed repeats
		if survives() {
			kept[name] = n.names[name]
		}
	}
	for _, name := range slices.Sorted(maps.Keys(kept)) {
		kept[name] = kept[name].crash(survives)
	}
	return &node{names: kept, syncedNames: maps.Clone(kept)}
}

// Op is an operation that is about to happen.
type Op struct {
	Kind OpKind
	Path string
}

// OpKind says what an operation does.
type OpKind string

// The kinds of operation.
const (
	OpRead     OpKind = "read"     // also to open, list or measure
	OpCreate   OpKind = "create"   // Create, MkdirAll and Lock
	OpAllocate OpKind = "allocate" // also a write beyond the space that the file has
	OpWrite    OpKind = "write"
	OpSync     OpKind = "sync"
	OpSyncDir  OpKind = "sync directory"
	OpRename   OpKind = "rename"
	OpRemove   OpKind = "remove"
)

// Watch returns the same files, with a function that is called before each
// operation, on any goroutine. If it returns an error, the operation fails with it.
func (m *Mem) Watch(before func(Op) error) FS { return &Mem{mu: m.mu, root: m.root, before: before} }

// do runs an operation under the lock, unless the watcher objects.
func (m *Mem) do(kind OpKind, name string, op func() error) error {
	if m.before != nil {
		if err := m.before(Op{kind, name}); err != nil {
			return err
		}
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if err := op(); err != nil {
		return &fs.PathError{Op: string(kind), Path: name, Err: err}
	}
	return nil
}

// split returns the names on the way from the root.
func split(name string) []string {
	return strings.FieldsFunc(path.Clean("/"+filepath.ToSlash(name)), func(r rune) bool { return r == '/' })
}

// entry returns the names of the directory that holds name, which are nil if there
// is none, and its key among them.
func (m *Mem) entry(name string) (names map[string]*node, key string) {
	names = map[string]*node{"": m.root}
	for _, step := range split(name) {
		if names[key] == nil {
			return nil, step
		}
		names, key = names[key].names, step
	}
	return names, key
}

// at runs an operation on a node that must exist.
func (m *Mem) at(kind OpKind, name string, op func(*node)) error {
	return m.do(kind, name, func() error {
		names, key := m.entry(name)
		if names[key] == nil {
			return fs.ErrNotExist
		}
		op(names[key])
		return nil
	})
}

// open opens a file, which flags may make or replace as they do for [os.OpenFile].
func (m *Mem) open(kind OpKind, name string, flags int) (file File, err error) {
	err = m.do(kind, name, func() error {
		names, key := m.entry(name)
		switch n := names[key]; {
		case names == nil, n == nil && flags == os.O_RDONLY:
			return fs.ErrNotExist
		case n != nil && n.names != nil:
			return fs.ErrInvalid // a directory
		case n == nil || flags == os.O_TRUNC:
			names[key] = new(node)
		}
		file = &memFile{fs: m, name: name, node: names[key], writable: flags != os.O_RDONLY}
		return nil
	})
	return file, err
}

// Open implements [FS].
func (m *Mem) Open(name string) (File, error) { return m.open(OpRead, name, os.O_RDONLY) }

// OpenReadWrite implements [FS].
func (m *Mem) OpenReadWrite(name string) (File, error) { return m.open(OpRead, name, os.O_CREATE) }

// Create implements [FS].
func (m *Mem) Create(name string) (File, error) { return m.open(OpCreate, name, os.O_TRUNC) }

// Size implements [FS].
func (m *Mem) Size(name string) (size int64, err error) {
	err = m.at(OpRead, name, func(n *node) { size = n.data.size })
	return size, err
}

// Rename implements [FS].
func (m *Mem) Rename(from, to string) error {
	return m.do(OpRename, from, func() error {
		oldNames, oldKey := m.entry(from)
		newNames, newKey := m.entry(to)
		n := oldNames[oldKey]
		if n == nil || newNames == nil {
			return fs.ErrNotExist
		}
		delete(oldNames, oldKey)
		newNames[newKey] = n
		return nil
	})
}

// Remove implements [FS].
func (m *Mem) Remove(name string) error {
	return m.at(OpRemove, name, func(*node) {
		names, key := m.entry(name)
		delete(names, key)
	})
}

// RemoveAll implements [FS].
func (m *Mem) RemoveAll(name string) error {
	if err := m.Remove(name); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// MkdirAll implements [FS].
func (m *Mem) MkdirAll(dir string) error {
	return m.do(OpCreate, dir, func() error {
		n := m.root
		for _, step := range split(dir) {
			if n.names[step] == nil {
				n.names[step] = newDir()
			}
			n = n.names[step]
			if n.names == nil {
				return fs.ErrExist // as a file
			}
		}
		return nil
	})
}

// List implements [FS].
func (m *Mem) List(dir string) (names []string, err error) {
	err = m.at(OpRead, dir, func(n *node) { names = slices.Collect(maps.Keys(n.names)) })
	return names, err
}

// SyncDir implements [FS].
func (m *Mem) SyncDir(dir string) error {
	if _, err := m.Size(dir); err != nil {
		return &fs.PathError{Op: "open", Path: dir, Err: err} // as the real one must, before it syncs
	}
	return m.at(OpSyncDir, dir, func(n *node) { n.syncedNames = maps.Clone(n.names) })
}

// Lock implements [FS].
func (m *Mem) Lock(name string) (io.Closer, error) {
	f, err := m.open(OpCreate, name, os.O_CREATE)
	if err != nil {
		return nil, err
	}
	locked := &f.(*memFile).node.locked
	if locked.Swap(true) {
		return nil, &fs.PathError{Op: "lock", Path: name, Err: ErrLocked}
	}
	return closerFunc(func() error { locked.Store(false); return nil }), nil
}

// Free implements [FS].
func (m *Mem) Free(string) (int64, error) { return 0, errors.ErrUnsupported }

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
