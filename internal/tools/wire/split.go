package wire

import (
	"encoding/binary"
	"io"
)

// splitter passes a client's messages on, with a long CopyData cut into several.
// COPY sees the same stream, and a client may send a whole file as one message
// without our holding it. Like the inbox, it loses no byte if a Read is called off.
type splitter struct {
	in     io.Reader
	header [5]byte // the type, and the length, which counts itself
	got    int     // bytes of the client's header, while it is being read
	unsent []byte  // of the header that is passed on
	piece  int     // bytes of the body that are to follow it
	rest   int     // bytes of the body beyond those
}

func (s *splitter) Read(p []byte) (int, error) {
	if len(s.unsent) == 0 && s.piece == 0 {
		if err := s.beginPiece(); err != nil {
			return 0, err
		}
	}
	if len(s.unsent) > 0 {
		n := copy(p, s.unsent)
		s.unsent = s.unsent[n:]
		return n, nil
	}
	n, err := s.in.Read(p[:min(len(p), s.piece)])
	s.piece -= n
	return n, err
}

func (s *splitter) beginPiece() error {
	length := s.header[1:]
	if s.rest == 0 {
		n, err := io.ReadFull(s.in, s.header[s.got:])
		s.got = (s.got + n) % len(s.header)
		if err != nil {
			return err
		}
		s.rest = max(0, int(int32(binary.BigEndian.Uint32(length)))-len(length))
	}
	s.piece, s.unsent = s.rest, s.header[:]
	if s.header[0] == 'd' && s.rest > 0 {
		s.piece = min(s.rest, chunkBytes)
		binary.BigEndian.PutUint32(length, uint32(s.piece+len(length)))
	}
	s.rest -= s.piece
	return nil
}
