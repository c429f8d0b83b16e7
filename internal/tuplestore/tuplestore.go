// Package tuplestore keeps rows as minimal tuples, laid end to end.
//
// Each tuple starts with its length, so the same bytes serve in memory and in a
// file. A [Pack] is always in memory, and carries the rows of COPY TO to another
// goroutine. A [Store] spills to a file, and holds the rows of an insert buffer or
// of RETURNING. In PostgreSQL that is tuplestore.c.
package tuplestore

import (
	"bufio"
	"fmt"
	"io"
	"math"

	"github.com/tamsim/tamsim/internal/base/counter"
	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/slot"
)

// Store is a queue of rows: put them all, read them all, clear it, and start again.
// It keeps them in memory until they outgrow WorkMem. From then until it is
// cleared, it keeps all of them in a file.
//
// After an error, only Clear and Close may be called.
type Store struct {
	Counters   *counter.Set
	WorkMem    int
	CreateTemp func() (slot.SpillFile, error)

	unread int
	memory Pack

	spilled  bool
	file     slot.SpillFile    // kept for the next spill
	stream   *bufio.ReadWriter // over the file
	readBack slot.Arena
}

const (
	lengthSize      = 4 // of the field which starts a minimal tuple
	spillBufferSize = 64 << 10
	rowOverhead     = 24 // the server's: a pointer, and the header of a chunk of memory
)

// Put adds a copy of the slot's row. It may not follow Next before Clear.
func (s *Store) Put(row *slot.Slot) error {
	s.unread++
	if err := s.memory.Add(row); err != nil || !s.spilled && s.Held() <= s.WorkMem {
		return err
	}
	return writeError(s.spill())
}

func writeError(err error) error {
	if err != nil {
		return fmt.Errorf("could not write to tuplestore temporary file: %w", err)
	}
	return nil
}

// spill moves the rows that are in memory to the file.
func (s *Store) spill() (err error) {
	if s.file == nil {
		file, err := s.CreateTemp()
		if err != nil {
			return err
		}
		s.file, s.stream = file, bufio.NewReadWriter(bufio.NewReaderSize(nil, spillBufferSize), bufio.NewWriterSize(nil, spillBufferSize))
	}
	if !s.spilled {
		s.spilled = true
		s.stream.Writer.Reset(io.NewOffsetWriter(s.file, 0))
		s.stream.Reader.Reset(io.NewSectionReader(s.file, 0, math.MaxInt64))
	}
	n, err := s.stream.Write(s.memory.tuples)
	s.Counters.BytesSpilled += int64(n)
	s.memory.Reset(0)
	return err
}

// Next stores the next row in the slot, and reports whether there was one. The
// row's bytes stay valid until Release or Clear.
func (s *Store) Next(into *slot.Slot) (bool, error) {
	if s.unread == 0 {
		return false, nil
	}
	s.unread--
	if !s.spilled {
		into.StoreMinimal(s.memory.take())
		return true, nil
	}
	if err := s.stream.Flush(); err != nil {
		return false, writeError(err)
	}
	length, err := s.stream.Peek(lengthSize)
	if err == nil {
		row := s.readBack.Alloc(int(le.Uint32(length)))
		_, err = io.ReadFull(s.stream, row)
		s.Counters.BytesCopied += int64(len(row))
		into.StoreMinimal(row)
	}
	if err != nil {
		return false, pgerr.New(pgerr.IOError, "could not read from tuplestore temporary file: %w", err)
	}
	return true, nil
}

// Release says that the caller is done with the rows read so far, so that
// reading a file back takes bounded memory.
func (s *Store) Release() { s.readBack.Reset() }

// Held returns the bytes of memory that rows now take.
func (s *Store) Held() int {
	if s.spilled {
		return s.readBack.Size()
	}
	return s.memory.Size() + s.unread*rowOverhead
}

// Clear empties the store, which starts over in memory.
func (s *Store) Clear() {
	s.unread, s.spilled = 0, false
	s.memory.Reset(0)
	s.Release()
}

// Close closes the store's file, if it has one.
func (s *Store) Close() error {
	if s.file == nil {
		return nil
	}
	defer func() { s.file = nil }()
	return s.file.Close()
}
