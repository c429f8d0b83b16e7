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
	*Tree
	batch batch
	file  vfs.File // or nil
	size  int64    // of the file
	tapes []*io.SectionReader
}

const tapeBuffer = 64 << 10

// sortRows reads all the rows, and then lends emit their entries in order.
func (t *Tree) sortRows(rows iter.Seq2[*slot.Slot, error], memory int, emit func(Tuple) error) (err error) {
	s := &sorter{Tree: t, batch: batch{key: t.key}}
	defer func() {
		if s.file != nil {
			err = errors.Join(err, s.file.Close())
		}
	}()
	for row, err := range rows {
		if err == nil {
			err = s.batch.add(t, row)
		}
		if err == nil && s.batch.size() >= memory {
			err = s.spill()
		}
		if err != nil {
			return err
		}
	}
	if s.file == nil {
		return s.batch.drain(emit)
	}
	if err := s.spill(); err != nil {
		return err
	}
	s.batch = batch{} // the tapes' buffers need its memory
	return s.merge(min(max(memory/len(s.tapes), page.Size/2), tapeBuffer), emit)
}

func (s *sorter) spill() (err error) {
	if s.file == nil {
		s.file, err = s.env.CreateTemp()
		if err != nil {
			return err
		}
	}
	size := int64(s.batch.bytes)
	w := bufio.NewWriterSize(io.NewOffsetWriter(s.file, s.size), tapeBuffer)
	s.tapes = append(s.tapes, io.NewSectionReader(s.file, s.size, size))
	s.size += size
	s.st.Counters.BytesSpilled += size
	_ = s.batch.drain(func(entry Tuple) error { _, err := w.Write(entry); return err }) // Flush repeats the error
	return w.Flush()
}

// head is a tape's next entry, which lies in the buffer of its reader.
type head struct {
	probe
	tape *bufio.Reader
}

// merge reads each tape through a buffer of so many bytes.
func (s *sorter) merge(buffer int, emit func(Tuple) error) (err error) {
	var heads []head // the least last
	advance := func(tape *bufio.Reader) error {
		entry, err := tape.Peek(headerSize)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil {
			entry, err = tape.Peek(Tuple(entry).size())
		}
		if err != nil {
			return err
		}
		p := s.key.probe(entry)
		place, _ := slices.BinarySearchFunc(heads, p, func(other head, p probe) int { return s.key.compareProbes(p, other.probe) })
		heads = slices.Insert(heads, place, head{p, tape})
		return nil
	}
	for i := 0; i < len(s.tapes) && err == nil; i++ {
		err = advance(bufio.NewReaderSize(s.tapes[i], buffer))
	}
	for len(heads) > 0 && err == nil {
		least := heads[len(heads)-1]
		heads = heads[:len(heads)-1]
		if err := emit(least.Tuple); err != nil {
			return err
		}
		_, _ = least.tape.Discard(len(least.Tuple)) // they are buffered
		err = advance(least.tape)
	}
	return err
}
