package btree

import (
	"bufio"
	"container/heap"
	"errors"
	"io"
	"iter"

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
	tapes   tapes
	current []byte
}

// sortRows reads all the rows. The caller must close the sorter, even after an error.
func (t *Tree) sortRows(rows iter.Seq2[*slot.Slot, error], memory int) (*sorter, error) {
	s := &sorter{tree: t, batch: batch{key: t.key}, tapes: tapes{key: t.key}}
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
		if err := t.advance(s.tree.key); err != nil {
			return err
		}
		if t.head.Tuple != nil {
			heap.Push(&s.tapes, t)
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
	if s.tapes.Len() == 0 {
		return nil, nil
	}
	t := s.tapes.list[0]
	s.current = append(s.current[:0], t.head.Tuple...)
	if err := t.advance(s.tree.key); err != nil {
		return nil, err
	}
	if t.head.Tuple == nil {
		heap.Pop(&s.tapes)
	} else {
		heap.Fix(&s.tapes, 0)
	}
	return s.current, nil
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
	head probe // lies in the reader's buffer; without a tuple at the end
}

func (t *tape) advance(k *Key) error {
	_, _ = t.Discard(len(t.head.Tuple)) // they are buffered
	t.head = probe{}
	entry, err := t.Peek(headerSize)
	if errors.Is(err, io.EOF) {
		return nil
	}
	if err == nil {
		entry, err = t.Peek(Tuple(entry).size())
	}
	if err == nil {
		t.head = k.probe(entry)
	}
	return err
}

// tapes is a [heap.Interface] with the tape whose head is least on top.
type tapes struct {
	key  *Key
	list []*tape
}

func (t *tapes) Len() int      { return len(t.list) }
func (t *tapes) Swap(i, j int) { t.list[i], t.list[j] = t.list[j], t.list[i] }
func (t *tapes) Push(x any)    { t.list = append(t.list, x.(*tape)) }

func (t *tapes) Less(i, j int) bool {
	return t.key.compareProbe(t.list[i].head, t.list[j].head.Tuple) < 0
}

func (t *tapes) Pop() any {
	t.list = t.list[:len(t.list)-1]
	return nil
}
