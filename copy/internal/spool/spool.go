// Package spool gathers rows into large writes, and overlaps each write with
// the making of the next rows.
//
// It has two buffers. The caller appends to one while a goroutine writes the
// other; that goroutine lives for one write, so there is nothing to stop. The
// invariant is that the destination gets only whole rows, in order, from one
// call at a time.
//
// PostgreSQL's counterpart is CopySendEndOfRow, which leaves the gathering to
// stdio or to the connection's buffer.
package spool

import (
	"io"
	"sync"
)

// Spool is a buffered writer that lends out its buffer.
type Spool struct {
	dst     io.Writer
	size    int
	filling []byte
	first   []byte // goes before filling, in a write of its own

	// While writing is not done, its goroutine owns draining and err.
	writing  sync.WaitGroup
	draining []byte
	err      error
	drain    func() // made once, so that a write allocates nothing
}

// New returns a Spool that writes when it has size bytes. With a size of 0 it
// writes at every Commit, on the caller's goroutine.
func New(dst io.Writer, size int) *Spool {
	s := &Spool{dst: dst, size: size}
	s.drain = func() {
		defer s.writing.Done()
		s.write(s.draining)
	}
	return s
}

// Buffer returns the bytes not yet written. Append to them and give the result
// to Hold or Commit, or else drop it.
func (s *Spool) Buffer() []byte { return s.filling }

// Hold takes back the buffer, and writes nothing yet.
func (s *Spool) Hold(buf []byte) { s.filling = buf }

// HoldAlone keeps b for the first write, which it shares with no row.
func (s *Spool) HoldAlone(b []byte) { s.first = b }

// Commit takes back the buffer, and starts to write it if it is full. It may
// return the error of an earlier write.
func (s *Spool) Commit(buf []byte) error {
	s.filling = buf
	if len(buf) < s.size {
		return nil
	}
	if s.size == 0 {
		return s.Flush()
	}
	if s.writing.Wait(); s.err != nil {
		s.filling = s.filling[:0]
		return s.err
	}
	s.filling, s.draining = s.draining[:0], s.filling
	s.writing.Add(1)
	go s.drain()
	return nil
}

// Flush writes everything, and returns the first error of any write.
func (s *Spool) Flush() error {
	s.writing.Wait()
	s.write(s.filling)
	s.filling = s.filling[:0]
	return s.err
}

func (s *Spool) write(rows []byte) {
	for _, b := range [...][]byte{s.first, rows} {
		if len(b) > 0 && s.err == nil {
			_, s.err = s.dst.Write(b)
		}
	}
	s.first = nil
}
