package copy

import (
	"cmp"
	"io"
	"slices"
	"time"

	"github.com/tamsim/tamsim/copy/internal/escape"
	"github.com/tamsim/tamsim/copy/internal/relay"
	"github.com/tamsim/tamsim/copy/internal/scan"
	"github.com/tamsim/tamsim/internal/tuplestore"
	"github.com/tamsim/tamsim/slot"
	"github.com/tamsim/tamsim/tam"
)

// WriterKind names a way of escaping values. All give the same bytes.
type WriterKind string

var escapeMethods = map[WriterKind]escape.Method{"scalar": escape.Scalar, "v4": escape.Skip, "mask": escape.Mask}

// WriterKinds lists the kinds: "scalar" is PostgreSQL 18's loop over bytes,
// "v4" skips to the next special with 16-byte vectors, and "mask" vectorises
// the escaping itself.
func WriterKinds() []WriterKind { return []WriterKind{"scalar", "v4", "mask"} }

// WriterConfig says what a [Writer] writes, and how.
type WriterConfig struct {
	Table   string // for messages; "" for a query
	Desc    *slot.Desc
	Columns []string // none means all
	Options Options
	Zone    *time.Location // in which a timestamptz is written; nil means UTC

	Writer   WriterKind // "" means "mask"
	Convert  Conversion // "" means "column"; under "row" every value goes through its output function and the escaping
	Serial   bool       // format and write on the caller's goroutine, as PostgreSQL does
	SIMD     tam.SIMD
	Counters *tam.Counters // may be nil

	// RowPerWrite gives the destination each row in a call of its own, on the
	// caller's goroutine, as the protocol's CopyData messages need.
	RowPerWrite bool
}

// Writer is COPY TO. It gathers rows into batches, which other goroutines format
// and write, in order. So a row's error may come from a later call, and the user
// must end with [Writer.Close], or after a failure with [Writer.Flush], before it
// touches the destination again. That then has every row before the failure.
type Writer struct {
	cfg     WriterConfig
	batches []*outputBatch
	filling *outputBatch
	relay   *relay.Relay[*outputBatch]
}

const (
	// A batch is large enough to hide a system call and a goroutine's start,
	// and small enough to stay in the cache.
	outputBatchBytes = 256 << 10
	firstBatchBytes  = 4 << 10
	outputBatches    = 4

	// Compressed values make far more output than their size. Writing is then
	// most of the work, and each write also pays for waking the caller.
	outputWriteBytes = 1 << 20

	// Of batches this large, which only a huge row makes, one is held at a time.
	hugeBatchBytes = 8 << 20

	// binaryHeader is the signature, no flags and no extension.
	binaryHeader  = scan.Signature + "\x00\x00\x00\x00" + "\x00\x00\x00\x00"
	binaryTrailer = "\xff\xff"
)

// NewWriter returns a Writer to dst. It does not write yet.
func NewWriter(dst io.Writer, cfg WriterConfig) (*Writer, error) {
	cfg.Counters = cmp.Or(cfg.Counters, new(tam.Counters))
	columns, err := resolveColumns(cfg.Table, cfg.Desc, cfg.Columns)
	if err != nil {
		return nil, err
	}
	w := &Writer{cfg: cfg}
	for range outputBatches {
		b := &outputBatch{desc: cfg.Desc, limit: firstBatchBytes}
		if err := b.plan(cfg, columns); err != nil {
			return nil, err
		}
		w.batches = append(w.batches, b)
	}
	w.relay = relay.New(dst, w.batches)
	w.filling = w.relay.Job()
	w.filling.literal, err = w.filling.header()
	return w, err
}

// Write takes the slot's row. It keeps nothing that belongs to the slot.
func (w *Writer) Write(s *slot.Slot) error {
	if w.cfg.RowPerWrite && w.filling.literal != nil {
		if err := w.took(w.relay.Flush()); err != nil {
			return err
		}
	}
	b := w.filling
	if err := b.rows.Add(s); err != nil {
		return err
	}
	switch size := b.rows.Size(); {
	case w.cfg.RowPerWrite, size >= hugeBatchBytes, w.cfg.Serial && size >= b.limit:
		return w.took(w.relay.Flush())
	case size >= b.limit:
		return w.took(w.relay.Start())
	}
	return nil
}

// took notes that the relay has taken the batch, and passes on its error.
func (w *Writer) took(err error) error {
	w.filling = w.relay.Job()
	w.filling.rows.Reset(w.filling.room)
	return err
}

// Flush returns once the destination has every row so far, and the counters
// are up to date.
func (w *Writer) Flush() error {
	err := w.took(w.relay.Flush())
	for _, b := range w.batches {
		w.cfg.Counters.Merge(&b.counters)
		b.counters = tam.Counters{}
	}
	return err
}

// Close flushes, and marks the data as complete. The destination stays open.
func (w *Writer) Close() error {
	if err := w.Flush(); err != nil || w.cfg.Options.Format != Binary {
		return err
	}
	w.filling.literal = []byte(binaryTrailer)
	return w.Flush()
}

// outputBatch is rows on their way out. It keeps them as tuples, which are the
// cheapest to copy, and leaves deforming and decompressing to its goroutine.
type outputBatch struct {
	encoder
	desc    *slot.Desc
	literal []byte // goes before the rows
	rows    tuplestore.Pack
	limit   int // on their size
	room    int // to ready for them
	expect  int // bytes of output, if they reach the limit
	made    int // bytes of output so far
	out     []byte
	work    *slot.Slot
}

// Format implements [relay.Job]. A row that fails leaves no bytes.
func (b *outputBatch) Format() (out []byte, more bool, err error) {
	// A full batch tells of a long dump. Its buffers then get their final size at
	// once, since growing by steps would touch five times the memory.
	full := b.rows.Size() >= b.limit
	if full {
		b.out = slices.Grow(b.out[:0], withMargin(b.expect))
	}
	out, more, err = b.appendPack(append(b.out[:0], b.literal...))
	b.out, b.literal, b.made = out, nil, b.made+len(out)
	if more {
		return out, true, nil
	}
	b.room = 0
	if full {
		// The next round's limit follows this round's ratio of output to rows.
		ratio := float64(1+b.made) / float64(1+b.rows.Size())
		b.limit = int(min(outputBatchBytes, outputWriteBytes/ratio))
		b.room, b.expect = withMargin(b.limit), int(ratio*float64(b.limit))
	}
	b.made = 0
	if cap(out) >= hugeBatchBytes {
		b.out, b.scratch, b.rows, b.work = nil, nil, tuplestore.Pack{}, nil
	}
	return out, false, err
}

// withMargin allows for the row that crosses a limit.
func withMargin(limit int) int { return limit + limit/8 }

// appendPack stops early if the rows expand far more than the last round's did.
func (b *outputBatch) appendPack(out []byte) (_ []byte, more bool, err error) {
	if b.work == nil {
		b.work = slot.New(b.desc, &b.counters)
	}
	for len(out) < 2*outputWriteBytes {
		values, rows, deformErr := b.rows.Next(b.work)
		out, err = b.appendRows(out, values, rows)
		err = cmp.Or(err, deformErr)
		if err != nil || rows == 0 {
			return out, false, err
		}
	}
	return out, true, nil
}
