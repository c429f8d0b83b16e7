package btree

import (
	"bufio"
	"errors"
	"io"
	"iter"
	"slices"

	"github.com/tamsim/tamsim/heap/page"
	"github.com/tamsim/tamsim/slot"
	"github.com/tamsim/tamsim/tam/vfs"
)

// sorter sorts the entries of a whole table in bounded memory. Whenever that is
// full, it sorts what it has and writes it to a file, as one tape. In the end it
// merges the tapes. PostgreSQL: tuplesort.c.
type sorter struct {
	tree  *Tree
	batch batch
	taken int // of the batch's entries, if nothing was spilled

	file    vfs.File
	ends    []int64 // of the tapes in the file
	tapes   []*tape // that have entries left, the one with the least head last
	current []byte
}

// sortRows reads all the rows. The caller must close the sorter, even after an error.
func (t *Tree) sortRows(rows iter.Seq2[*slot.Slot, error], memory int) (*sorter, error) {
	s := &sorter{tree: t, batch: batch{key: t.key}}
	for row, err := range rows {
		if err == nil {
			err = s.batch.add(t, row)
		}
		if err == nil && s.batch.size() >= memory {
			err = s.spill()
		}
		if err != nil {
			return s, err
		}
	}
	if s.file == nil {
		s.batch.sort()
		return s, nil
	}
	if err := s.spill(); err != nil {
		return s, err
	}
	s.batch = batch{}
	return s, s.startMerge(memory)
}

const tapeBuffer = 64 << 10

func (s *sorter) spill() (err error) {
	if s.file == nil {
		s.file, err = s.tree.env.CreateTemp()
		if err != nil {
			return err
		}
		s.ends = []int64{0}
	}
	s.batch.sort()
	start, size := s.ends[len(s.ends)-1], int64(len(s.batch.data))
	w := bufio.NewWriterSize(io.NewOffsetWriter(s.file, start), tapeBuffer)
	for i, h := range s.batch.handles {
		s.batch.prefetch(s.batch.handles, i)
		_, _ = w.Write(s.batch.entry(h)) // Flush reports the error
	}
	s.ends = append(s.ends, start+size)
	s.tree.st.Counters.BytesSpilled += size
	s.batch.reset()
	return w.Flush()
}

func (s *sorter) startMerge(memory int) error {
	buffer := min(max(memory/len(s.ends), page.Size/2), tapeBuffer)
	for i, end := range s.ends[1:] {
		t := &tape{Reader: bufio.NewReaderSize(io.NewSectionReader(s.file, s.ends[i], end-s.ends[i]), buffer)}
		if err := s.advance(t); err != nil {
			return err
		}
	}
	return nil
}

// next returns the next entry, which is valid until the call after, or nil.
func (s *sorter) next() (Tuple, error) {
	if s.taken < s.batch.len() {
		s.batch.prefetch(s.batch.handles, s.taken)
		s.taken++
		return s.batch.probe(s.taken - 1).Tuple, nil
	}
	if len(s.tapes) == 0 {
		return nil, nil
	}
	t := s.tapes[len(s.tapes)-1]
	s.tapes = s.tapes[:len(s.tapes)-1]
	s.current = append(s.current[:0], t.head.Tuple...)
	return s.current, s.advance(t)
}

func (s *sorter) close() error {
	if s.file == nil {
		return nil
	}
	return s.file.Close()
}

// tape is a sorted stretch of the file.
type tape struct {
	*bufio.Reader
	head probe // lies in the reader's buffer
}

// advance moves a tape to its next entry, and gives it its place among the others.
func (s *sorter) advance(t *tape) error {
	_, _ = t.Discard(len(t.head.Tuple)) // they are buffered
	entry, err := t.Peek(headerSize)
	if errors.Is(err, io.EOF) {
		return nil
	}
	if err == nil {
		entry, err = t.Peek(Tuple(entry).size())
	}
	if err != nil {
		return err
	}
	key := s.tree.key
	t.head = key.probe(entry)
	place, _ := slices.BinarySearchFunc(s.tapes, t.head, func(other *tape, p probe) int { return key.compareProbe(p, other.head.Tuple) })
	s.tapes = slices.Insert(s.tapes, place, t)
	return nil
}
