package trial

import (
	"bytes"
	"hash/maphash"
	"io"
)

// Digest stands for a set of lines, whatever their order: the free space map,
// concurrent sessions and other access methods all reorder rows.
type Digest struct {
	Rows int64
	// Sum is the sum of the lines' hashes, or 0 if they were only counted.
	// Unlike an exclusive or, a sum does not cancel a row that comes twice.
	Sum uint64
}

// Equal reports whether two digests can stand for the same rows.
func (d Digest) Equal(other Digest) bool {
	return d.Rows == other.Rows && (d.Sum == other.Sum || d.Sum == 0 || other.Sum == 0)
}

var seed = maphash.MakeSeed()

// DigestOf digests the lines that write writes.
func DigestOf(write func(io.Writer) error) (Digest, error) {
	var d digester
	d.line.SetSeed(seed)
	err := write(&d)
	if d.open {
		d.endLine()
	}
	return d.Digest, err
}

type digester struct {
	Digest
	line maphash.Hash
	open bool // line holds bytes that no line end has followed
}

func (d *digester) Write(p []byte) (int, error) {
	for line := range bytes.Lines(p) {
		_, _ = d.line.Write(line) // a Hash does not fail
		d.open = line[len(line)-1] != '\n'
		if !d.open {
			d.endLine()
		}
	}
	return len(p), nil
}

func (d *digester) endLine() {
	d.Rows++
	d.Sum += d.line.Sum64()
	d.line.Reset()
}
