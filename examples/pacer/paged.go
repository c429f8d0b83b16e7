package main

import (
	"github.com/tamsim/tamsim/slot"
	"github.com/tamsim/tamsim/tam"
)

const (
	pageRoom    = 8192 - 24 // a page, less its header
	linePointer = 4
	// For narrow rows this is a little under the usual 1000 to a batch, so
	// whatever is gained is not gained by larger batches.
	pagesPerBatch = 4
)

// paged is the heap buffer, as a [Pacer] that ends each batch with a full page.
// It assumes that the load starts on an empty page, and that no row is toasted.
// If not, it stores the same rows and gains nothing.
type paged struct {
	tam.Buffer
	pages, free int // begun in this batch; bytes left on the last
}

// NewPaged is a [tam.NewBuffer].
func NewPaged(env tam.BufferEnv) tam.Buffer { return &paged{Buffer: tam.NewHeapBuffer(env)} }

func (p *paged) EndsBefore(row *slot.Slot) (ends bool) {
	need := (row.Size()+7)&^7 + linePointer
	if need > p.free {
		ends = p.pages == pagesPerBatch
		p.pages, p.free = p.pages%pagesPerBatch+1, pageRoom
	}
	p.free -= need
	return ends
}
