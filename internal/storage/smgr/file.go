package smgr

import (
	"errors"
	"io"
	"math"
	"sync"
	"sync/atomic"

	"github.com/tamsim/tamsim/heap/page"
	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/tam/vfs"
)

const (
	blockSize = page.Size
	maxBlocks = math.MaxUint32 - 1 // the last number means "no block"
	// maxStride is the most space that is reserved beyond a file's end: 2 MB.
	maxStride = 256
)

// File is one open fork. It is safe for concurrent use.
type File struct {
	ID  ID
	dir *Dir

	blocks   atomic.Uint32 // handed out
	written  atomic.Uint32 // how far the files reach; never past blocks
	segments atomic.Pointer[[]*segment]
	used     []byte // as in [Inventory]; guarded by Dir.mu

	growing, reserving sync.Mutex
	reserved           atomic.Uint32 // blocks that have their space

	writing sync.Mutex // a vfs.File takes one write or sync at a time
	closed  bool
}

// Blocks returns the number of blocks, whether written yet or not.
func (f *File) Blocks() uint32 { return f.blocks.Load() }

// Place returns the file that holds a block, within the data directory.
func (f *File) Place(block uint32) string { return f.ID.place(int(block / f.dir.segmentBlocks)) }

func (f *File) list() []*segment {
	if list := f.segments.Load(); list != nil {
		return *list
	}
	return nil
}

// length returns the bytes in all of the fork's files.
func (f *File) length() (bytes int64) {
	for _, s := range f.list() {
		bytes += s.size.Load()
	}
	return bytes
}

func (f *File) addSegment() error {
	list := f.list()
	s := &segment{place: f.ID.place(len(list))}
	err := f.dir.use(s, "create file", func(vfs.File) error {
		if len(list) == 0 {
			return nil
		}
		return f.dir.Sync() // a fork ends at the first segment that is missing
	})
	if err != nil {
		return errors.Join(err, f.dir.close(s))
	}
	f.segments.Store(new(append(list, s)))
	return nil
}

// span calls do for each segment that blocks first up to end touch, with the
// byte offset in it and the number of bytes.
func (f *File) span(first, end uint32, do func(segment int, offset int64, n int) error) error {
	for per := f.dir.segmentBlocks; first < end; {
		n := min(end-first, per-first%per)
		if err := do(int(first/per), int64(first%per)*blockSize, int(n)*blockSize); err != nil {
			return err
		}
		first += n
	}
	return nil
}

// Extend adds n blocks of zeros, and returns the first.
func (f *File) Extend(n uint32) (first uint32, err error) {
	f.growing.Lock()
	defer f.growing.Unlock()
	first = f.Blocks()
	if n > maxBlocks-first {
		return 0, pgerr.New(pgerr.ProgramLimitExceeded, "cannot extend file %q beyond %d blocks", f.ID, uint32(maxBlocks))
	}
	return first, f.grow(first + n)
}

// Reach extends the file, if need be, to hold the given block.
func (f *File) Reach(block uint32) error {
	if block < f.Blocks() {
		return nil
	}
	f.growing.Lock()
	defer f.growing.Unlock()
	return f.grow(max(f.Blocks(), block+1))
}

func (f *File) grow(blocks uint32) error {
	// A whole stride may be too much for a disk that has room for what is needed.
	if blocks > f.reserved.Load() && f.reserve(f.strideBeyond(blocks)) != nil {
		if err := f.reserve(blocks); err != nil {
			return err
		}
	}
	f.blocks.Store(blocks)
	return nil
}

// strideBeyond returns how much to reserve for a file of so many blocks. It
// stops at the segment's end, since an empty segment would count as size.
func (f *File) strideBeyond(blocks uint32) uint32 {
	per := f.dir.segmentBlocks
	return blocks + min(blocks/4, maxStride, (per-blocks%per)%per, maxBlocks-blocks)
}

// ReserveAhead secures space that [File.Extend] will soon need. Only that reports a full disk.
func (f *File) ReserveAhead() { _ = f.reserve(f.strideBeyond(f.Blocks())) }

func (f *File) reserve(blocks uint32) error {
	f.reserving.Lock()
	defer f.reserving.Unlock()
	err := f.span(f.reserved.Load(), blocks, func(segment int, offset int64, n int) error {
		if segment == len(f.list()) {
			if err := f.addSegment(); err != nil {
				return err
			}
		}
		return f.dir.use(f.list()[segment], "extend file", func(file vfs.File) error { return file.Allocate(offset, int64(n)) })
	})
	if err == nil {
		f.reserved.Store(max(f.reserved.Load(), blocks))
	}
	return err
}

// Unwritten reports whether a block is known, without reading, to be all zero.
func (f *File) Unwritten(block uint32) bool { return block >= f.written.Load() }

// Read fills pages with the blocks from first on.
func (f *File) Read(first uint32, pages []byte) error {
	return f.span(first, first+uint32(len(pages)/blockSize), func(segment int, offset int64, n int) error {
		s, got := f.list()[segment], 0
		size := s.size.Load()
		err := f.dir.use(s, "read file", func(file vfs.File) (err error) {
			got, err = file.ReadAt(pages[:n], offset)
			return err
		})
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		if end := offset + int64(got); got < n && end < size {
			return errCutShort(s.place, end, size)
		}
		clear(pages[got:n])
		for ; n > 0; n -= blockSize {
			f.see(first, pages)
			first, pages = first+1, pages[blockSize:]
		}
		return nil
	})
}

// ReadBetweenWrites is Read for blocks that may be being written.
func (f *File) ReadBetweenWrites(first uint32, pages []byte) error {
	f.writing.Lock()
	defer f.writing.Unlock()
	return f.Read(first, pages)
}

// Write stores pages, one in each slice, as the blocks from first on.
func (f *File) Write(first uint32, pages ...[]byte) error {
	f.writing.Lock()
	defer f.writing.Unlock()
	return f.write(first, pages...)
}

func (f *File) write(first uint32, pages ...[]byte) error {
	end, rest := first+uint32(len(pages)), pages
	err := f.span(first, end, func(segment int, offset int64, n int) error {
		s, part := f.list()[segment], rest[:n/blockSize]
		s.unsynced, rest = true, rest[len(part):]
		return f.dir.use(s, "write to file", func(file vfs.File) error {
			written, err := file.WriteVectorAt(part, offset)
			if written > 0 {
				s.size.Store(max(s.size.Load(), offset+int64(written)))
			}
			return err
		})
	})
	if err != nil {
		return err
	}
	f.see(first, pages...)
	f.written.Store(max(f.written.Load(), end))
	return nil
}

// Sync makes the file's length and all that was written to it durable. On a
// closed file it does nothing.
func (f *File) Sync() error {
	f.writing.Lock()
	defer f.writing.Unlock()
	if f.closed {
		return nil
	}
	if blocks := f.Blocks(); blocks > f.written.Load() {
		// A vfs.File cannot set its length, but a last page of zeros does.
		if err := f.write(blocks-1, make([]byte, blockSize)); err != nil {
			return err
		}
	}
	for _, s := range f.list() {
		if s.unsynced {
			if err := f.dir.use(s, "fsync file", vfs.File.Sync); err != nil {
				return err
			}
			s.unsynced = false
		}
	}
	f.dir.remember(f)
	return nil
}

// Close closes the file without syncing it.
func (f *File) Close() (err error) {
	f.writing.Lock()
	defer f.writing.Unlock()
	f.closed = true
	for _, s := range f.list() {
		err = errors.Join(err, f.dir.close(s))
	}
	return err
}
