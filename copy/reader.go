package copy

import (
	"cmp"
	"errors"
	"io"
	"slices"
	"time"

	"github.com/tamsim/tamsim/copy/internal/column"
	"github.com/tamsim/tamsim/copy/internal/scan"
	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/slot"
	"github.com/tamsim/tamsim/tam"
)

// Conversion names a way to turn the fields of text and CSV into values:
//
//	row     PostgreSQL: a row at a time, with a call of the type's input function for each field
//	column  many rows at a time, with a loop for each column that knows its type's usual spelling
type Conversion string

// Conversions lists the conversions.
func Conversions() []Conversion { return []Conversion{"row", "column"} }

// ReaderConfig describes a COPY FROM. Its functions are called, and its
// counters written, by the goroutine that calls [Reader.Read].
type ReaderConfig struct {
	Table   string // for messages
	Desc    *slot.Desc
	Columns []string // that the input holds; none means all
	Options Options
	Now     time.Time // in the session's zone, as for [slot.Type.ParseAt]

	// Defaults gives each of the table's columns its default, or nil if it has
	// none. They are evaluated once for each use, in the order of the rows.
	Defaults []func() (slot.Datum, error)

	Scanner     Scanner      // "" means mask
	NewScanner  NewScanner   // if not nil, makes the scanner, of which Scanner is only the name
	Settings    tam.Settings // for NewScanner
	Thresholds  Thresholds   // the zero value means [DefaultThresholds]
	BatchRows   int          // the most rows that one Read returns; 0 means as many as suit the cache
	Parsers     int          // how many goroutines may parse at once; up to 1, the caller does it alone
	Convert     Conversion   // "" means column
	SIMD        tam.SIMD
	MaxRowBytes int              // 0 means 64 MB
	Counters    *tam.Counters    // may be nil
	Notice      func(*tam.Error) // may be nil
	Observer    tam.Observer     // is told how the input is scanned; may be nil
}

const (
	defaultMaxRowBytes = 64 << 20

	// A batch is large enough to be worth handing to another goroutine. It is
	// filled a chunk at a time, which stays in the cache from scan to conversion.
	batchValues  = 32 << 10
	chunkValues  = 2 << 10
	minChunkRows = 16
)

// Batch is rows of the table's full width. It owns every byte that they point
// to, until it is passed to [Reader.Read] again. The zero value is ready, and gets
// values. Set Shape to get tuples, in all the batches of a Reader or in none.
type Batch struct {
	slot.Batch

	table  string
	binary bool
	input  []byte
	rows   []scan.Row
	arena  slot.Arena

	linesBefore int64 // if the rows count their lines from the start of a piece of the input
}

// Line returns the number of the input line on which row i ends. In binary, it
// counts rows.
func (b *Batch) Line(i int) int64 { return b.linesBefore + b.rows[i].Line }

// Context returns the CONTEXT for an error in row i, which quotes its line.
func (b *Batch) Context(i int) string {
	if b.binary {
		return lineContext(b.table, b.Line(i))
	}
	return lineContext(b.table, b.Line(i)) + quoted(b.rows[i].In(b.input))
}

// extend adds n rows of unset values, and returns them.
func (b *Batch) extend(n int) []slot.Datum {
	at, more := len(b.Values), n*b.Desc.Len()
	b.Values = slices.Grow(b.Values, more)[:at+more]
	return b.Values[at:]
}

// retract takes back the last n rows of values.
func (b *Batch) retract(n int) { b.Values = b.Values[:len(b.Values)-n*b.Desc.Len()] }

// formRest makes tuples of the rows that were converted to values.
func (b *Batch) formRest() {
	rest := slot.Batch{Desc: b.Desc, Values: b.Values}
	for i := range b.Len() - len(b.Tuples) {
		tuple, _ := rest.Tuple(i, &b.arena) // an input function gives its column's kind of value
		b.Tuples = append(b.Tuples, tuple)
	}
	b.Values = b.Values[:0]
}

// Reader reads the rows of one COPY FROM.
type Reader struct {
	cfg                  ReaderConfig
	batchRows, chunkRows int
	columns              []inputColumn // that the input holds, in its order
	omitted              []inputColumn // the table's others
	in                   *scan.Input
	scanner              *scan.Scanner
	fields               []scan.Field      // of one chunk
	byColumn             *column.Converter // nil if rows are converted one by one
	parsers              *parsers          // nil if the Reader is the only one
	started              bool              // the header has been read
	yielded              bool              // and a row
	rejected             int64
	lastReject           place // of the last row converted, if ON_ERROR skipped it
	err                  error // what follows the rows returned so far
}

// NewReader returns a Reader of src. It does not read yet.
func NewReader(src io.Reader, cfg ReaderConfig) (*Reader, error) {
	cfg.MaxRowBytes = min(cmp.Or(cfg.MaxRowBytes, defaultMaxRowBytes), scan.MaxRowBytes)
	cfg.Counters = cmp.Or(cfg.Counters, new(tam.Counters))
	if cfg.Notice == nil {
		cfg.Notice = func(*tam.Error) {}
	}
	switch {
	case cfg.Convert != "" && !slices.Contains(Conversions(), cfg.Convert):
		return nil, pgerr.New(pgerr.InvalidParameterValue, `COPY conversion "%s" not recognized`, cfg.Convert)
	case cfg.Options.Delimiter == 0:
		return nil, pgerr.New(pgerr.InvalidParameterValue, "COPY options must come from ParseOptions")
	}
	r := &Reader{cfg: cfg, chunkRows: max(chunkValues/max(1, cfg.Desc.Len()), minChunkRows)}
	r.batchRows = cmp.Or(max(0, cfg.BatchRows), max(batchValues/max(1, cfg.Desc.Len()), minChunkRows))
	if err := r.planColumns(); err != nil {
		return nil, err
	}
	scanning, err := cfg.scanning(r.columns)
	if err != nil {
		return nil, err
	}
	if cfg.Parsers > 1 {
		r.parsers = &parsers{reader: r, src: src, pieceSize: func() int { return r.scanner.PieceSize() }}
		src = r.parsers
	}
	r.scanner, r.in = scan.New(src, scanning)
	r.byColumn = r.newColumnConverter()
	if r.Parsers() <= 1 {
		r.parsers = nil // which then only passes the source's bytes on
	}
	return r, nil
}

// Read refills b with at least one row, or else returns an error, which is
// [io.EOF] after the last row. The rows before a bad one come first, and its
// error on the next call. Read waits for input only while it has no row.
//
// It does not check NOT NULL. After the end-of-copy marker it reads no further.
// Several parsers are the exception to both rules on waiting: they read ahead for
// as long as the source fills every read.
func (r *Reader) Read(b *Batch) error {
	r.empty(b)
	if r.err == nil {
		r.err = r.fill(b)
	}
	if b.Len() > 0 {
		if !r.yielded && !b.binary {
			r.warnOfBOM()
		}
		r.yielded = true
		return nil
	}
	if errors.Is(r.err, io.EOF) {
		r.reportRejected()
	}
	return r.err
}

func (r *Reader) empty(b *Batch) {
	b.Desc, b.table, b.binary, b.linesBefore = r.cfg.Desc, r.cfg.Table, r.scanner.Binary, 0
	b.Values, b.Tuples, b.Sizes, b.rows = b.Values[:0], b.Tuples[:0], b.Sizes[:0], b.rows[:0]
	b.arena.Reset()
}

// fill adds rows to b, and returns what ends the input if it gets there.
func (r *Reader) fill(b *Batch) error {
	if len(b.input) == 0 || len(r.in.Buf) == 0 || &b.input[0] != &r.in.Buf[0] { // the input is in another batch's buffer
		r.shift(b)
	}
	for b.Len() < r.batchRows {
		switch err := r.readChunk(b, min(r.chunkRows, r.batchRows-b.Len())); {
		case err == nil:
		case !errors.Is(err, scan.ErrStarved):
			return err
		case b.Len() > 0, r.parsers != nil && r.parsers.take(b):
			return nil
		default:
			if r.scanner.Taken() > 0 {
				r.shift(b)
			}
			r.in.Fill()
			b.input = r.in.Buf
		}
	}
	return nil
}

// shift moves the input that is left to the start of b, which has no rows.
func (r *Reader) shift(b *Batch) {
	r.scanner.Shift(b.input)
	b.input = r.in.Buf
	b.arena.Reset()
}

// readChunk takes up to limit rows of the input at hand through every stage.
func (r *Reader) readChunk(b *Batch, limit int) error {
	if b.Shape == slot.AsTuples {
		defer b.formRest()
	}
	if !r.started {
		if err := r.readHeader(); err != nil {
			return r.scanError(err)
		}
		r.started = true
	}
	first := len(b.rows)
	chunk := scan.Rows{Rows: b.rows, Fields: r.fields[:0]}
	scanErr := r.scanner.Scan(&chunk, limit)
	b.rows, r.fields = chunk.Rows, chunk.Fields
	if err := r.convert(b, first); err != nil {
		return err
	}
	return r.scanError(scanErr)
}

func (r *Reader) readHeader() error {
	if r.cfg.Options.Header == HeaderOff {
		return nil
	}
	row, err := r.scanner.Line()
	if r.cfg.Options.Header != HeaderMatch || err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	// Input that has ended is matched as an empty line.
	names, count, err := r.scanner.Split(nil, row)
	if err != nil {
		return err
	}
	if err := r.matchHeader(names, count); err != nil {
		return &scan.Fault{Err: err, Row: row, Whole: true}
	}
	return nil
}

func (r *Reader) matchHeader(names []scan.Field, count int) error {
	if count != len(r.columns) {
		return pgerr.New(pgerr.BadCopyFileFormat, "%w: got %d, expected %d", scan.ErrHeaderFields, count, len(r.columns))
	}
	for i, c := range r.columns {
		name := r.cfg.Options.Default
		if names[i].Len >= 0 {
			name = string(names[i].In(r.in.Buf))
		}
		got := `"` + name + `"`
		if names[i].Len == scan.Null {
			got = `null value ("` + r.cfg.Options.Null + `")`
		} else if name == c.Name {
			continue
		}
		return pgerr.New(pgerr.BadCopyFileFormat, `%w %d: got %s, expected "%s"`, scan.ErrHeaderName, i+1, got, c.Name)
	}
	return nil
}
