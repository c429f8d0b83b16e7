package copy

import (
	"errors"
	"io"
	"slices"

	"github.com/tamsim/tamsim/copy/internal/scan"
	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/slot"
	"github.com/tamsim/tamsim/tam"
)

// parsers is the shortcut of tamsim.copy_workers above 1: the input is cut into
// pieces, and several goroutines parse one each.
//
// Whether a line end ends a row depends on all the bytes before it, so each cut
// is a guess. The invariant is that a guess can cost time and nothing else. A
// piece's rows are used only if the Reader has come to its start between two rows,
// and the piece was good rows to its very end. Any other piece goes to the Reader
// as bytes, as if straight from the source. So only the Reader itself raises
// errors, skips rows and evaluates defaults.
//
// A goroutine lives for one piece, so there is nothing to stop.
type parsers struct {
	reader      *Reader
	src         io.Reader
	ahead, idle []*piece

	tail []byte // what was read after the last cut
	err  error  // of the source, after the tail

	// While a read waits, the pieces ahead are held back. So there are pieces only if the
	// next read is unlikely to wait.
	ample bool // the source has yielded more at once than a pipe can
	full  bool // and it has filled the last read

	pieceSize func() int
}

// piece is some input, and a Reader of its own that tries to parse it.
type piece struct {
	parser   *Reader
	batch    Batch
	counters tam.Counters

	unread []byte
	parsed bool          // batch has all of unread
	done   chan struct{} // closed when the goroutine has ended
}

// Parsers returns how many goroutines parse at once. It is 1 for a scanner that
// learns from line to line, for input that must be converted to UTF-8, and where
// the Reader has defaults to evaluate or more columns to leave NULL than to read.
func (r *Reader) Parsers() int {
	hasDefaults := slices.ContainsFunc(r.omitted, func(c inputColumn) bool { return c.byDefault != nil })
	if !r.scanner.CanSplitInput() || r.cfg.BatchRows > 0 || hasDefaults || len(r.omitted) > len(r.columns) {
		return 1
	}
	return max(1, r.cfg.Parsers)
}

// Read gives the Reader the bytes that it must parse itself.
func (p *parsers) Read(buf []byte) (n int, err error) {
	switch {
	case len(p.ahead) > 0:
		first := p.ahead[0]
		<-first.done
		n = copy(buf, first.unread)
		first.unread, first.parsed = first.unread[n:], false
		if len(first.unread) == 0 {
			p.retireFirst()
		}
	case len(p.tail) > 0:
		n = copy(buf, p.tail)
		p.tail = p.tail[n:]
	case p.err != nil:
		return 0, p.err
	default:
		n, err = p.src.Read(buf)
		p.ample = p.ample || n > scan.PipeSize
		p.full = p.ample && n == len(buf) && n >= p.pieceSize() && err == nil
	}
	return n, err
}

func (p *parsers) retireFirst() {
	p.idle = append(p.idle, p.ahead[0])
	p.ahead = append(p.ahead[:0], p.ahead[1:]...)
}

// take is called when the Reader has run out of input, and b has no row. It
// reports whether it has filled b with a piece's rows.
func (p *parsers) take(b *Batch) bool {
	r := p.reader
	if len(p.ahead) == 0 && len(p.tail) == 0 && p.full && r.yielded && len(r.scanner.Rest()) < p.pieceSize() {
		p.tail = append(p.tail, r.scanner.Rest()...)
		r.scanner.DropRest()
	}
	if len(r.scanner.Rest()) > 0 {
		return false
	}
	for p.full && len(p.ahead) < r.cfg.Parsers {
		p.startPiece(b.Shape)
	}
	if len(p.ahead) == 0 {
		return false
	}
	first := p.ahead[0]
	<-first.done
	if !first.parsed {
		return false
	}
	first.batch.linesBefore = r.scanner.Pass(first.parser.scanner)
	r.cfg.Counters.Merge(&first.counters)
	r.lastReject.column = ""
	*b, first.batch = first.batch, *b
	p.retireFirst()
	return true
}

// startPiece reads once, and starts a goroutine on the bytes up to a cut. If there
// is nowhere to cut, they stay in the tail.
func (p *parsers) startPiece(shape slot.Shape) {
	if len(p.idle) == 0 {
		p.idle = append(p.idle, p.newPiece())
	}
	next, size := p.idle[len(p.idle)-1], p.pieceSize()
	buf := scan.Buffer(next.batch.input, len(p.tail)+size)
	next.batch.input, next.batch.Shape = buf, shape
	kept := copy(buf, p.tail)
	n, err := p.src.Read(buf[kept:][:size])
	cut := p.reader.scanner.GuessCut(buf[:kept+n])
	p.tail = append(p.tail[:0], buf[cut:kept+n]...)
	p.err, p.full = err, n == size && err == nil && cut > 0
	if cut == 0 {
		return
	}
	p.idle, p.ahead = p.idle[:len(p.idle)-1], append(p.ahead, next)
	next.unread, next.parsed, next.done = buf[:cut], false, make(chan struct{})
	next.parser.scanner.Continue(p.reader.scanner, buf, cut)
	go func() {
		defer close(next.done)
		_ = pgerr.Catch(next.parse) // the Reader will meet the same fault, in its turn
	}()
}

// newPiece makes a parser that fails wherever the Reader would do more than parse.
func (p *parsers) newPiece() *piece {
	next, cfg := new(piece), p.reader.cfg
	cfg.Parsers, cfg.Defaults, cfg.Counters, cfg.Notice, cfg.Observer = 0, nil, &next.counters, nil, nil
	cfg.Options.Header, cfg.Options.IgnoreErrors = HeaderOff, false
	next.parser, _ = NewReader(nil, cfg) // the Reader was made from the same
	return next
}

func (p *piece) parse() (err error) {
	r := p.parser
	r.empty(&p.batch)
	p.counters = tam.Counters{}
	r.scanner.Verify()
	for err == nil {
		err = r.readChunk(&p.batch, r.chunkRows)
	}
	p.parsed = errors.Is(err, scan.ErrStarved) && r.scanner.Taken() == len(p.unread)
	return nil
}
