package slot

import "io"

// SpillFile is a temporary file for the rows that do not fit in memory.
type SpillFile interface {
	io.ReaderAt
	io.WriterAt
	io.Closer
}
