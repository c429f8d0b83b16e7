package wire

import (
	"io"
	"slices"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/tamsim/tamsim/internal/base/pgerr"
)

// copyResponse has the fields of either direction.
func copyResponse(binary bool, columns int) *pgproto3.CopyOutResponse {
	var format uint16
	if binary {
		format = pgproto3.BinaryFormat
	}
	return &pgproto3.CopyOutResponse{OverallFormat: byte(format), ColumnFormatCodes: slices.Repeat([]uint16{format}, columns)}
}

func (c *conn) copyOut(binary bool, columns int) (io.Writer, error) {
	c.copyingOut = true
	return &copyWriter{out: &c.out, headerIsNext: binary}, c.out.queue(copyResponse(binary, columns))
}

// copyWriter sends each row of COPY TO STDOUT as a message. The header of the
// binary format shares one with whatever follows it, as psycopg expects.
type copyWriter struct {
	out          *outbox
	headerIsNext bool
	header       []byte // held back
	msg          pgproto3.CopyData
}

func (w *copyWriter) Write(row []byte) (int, error) {
	if w.headerIsNext {
		w.headerIsNext, w.header = false, slices.Clone(row)
		return len(row), nil
	}
	w.msg.Data = row
	if w.header != nil {
		w.msg.Data, w.header = append(w.header, row...), nil
	}
	if err := w.out.send(&w.msg); err != nil {
		return 0, err
	}
	return len(row), nil
}

func (c *conn) copyIn(binary bool, columns int) (io.Reader, error) {
	return &copyReader{conn: c}, c.out.flush((*pgproto3.CopyInResponse)(copyResponse(binary, columns)))
}

// copyReader is the data of COPY FROM STDIN. Only CopyDone gives io.EOF, so
// that a load that is cut off never looks whole.
type copyReader struct {
	*conn
	data []byte
	err  error
}

// Read gathers the messages that have already come, since clients send small
// ones and COPY works best on large reads.
func (r *copyReader) Read(p []byte) (n int, err error) {
	for n < len(p) {
		copied := copy(p[n:], r.data)
		n, r.data = n+copied, r.data[copied:]
		switch {
		case len(r.data) > 0, n > 0 && (r.err != nil || !r.in.ready()):
			return n, nil
		case r.err != nil:
			return 0, r.err
		}
		r.data, r.err = r.next()
	}
	return n, nil
}

func (r *copyReader) next() ([]byte, error) {
	msg, err := r.receive()
	switch msg := msg.(type) {
	case nil, *pgproto3.Flush, *pgproto3.Sync:
		return nil, err
	case *pgproto3.CopyData:
		return msg.Data, nil
	case *pgproto3.CopyDone:
		return nil, io.EOF
	case *pgproto3.CopyFail:
		return nil, pgerr.New(pgerr.QueryCanceled, "COPY from stdin failed: %s", msg.Message)
	}
	err = pgerr.New(pgerr.ProtocolViolation, "unexpected message during COPY from stdin")
	r.end(err)
	return nil, err
}

// Drain waits for the client to end the COPY, which after an end-of-data line
// it may yet do with a failure.
func (r *copyReader) Drain() error {
	_, err := io.Copy(io.Discard, r)
	return err
}
