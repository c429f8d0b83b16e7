package dump

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/tamsim/tamsim/internal/sql"
)

// howToDump ends every message about a file that is not what we read.
const howToDump = "make one with: pg_dump --format=plain --encoding=UTF8 --file=dump.sql DATABASE"

// file is a dump that is being read.
type file struct {
	ctx  context.Context
	in   *bufio.Reader
	line []byte // the last one that was kept
}

// readFile calls visit for each statement. After a COPY, visit must read its rows.
func readFile(ctx context.Context, path string, visit func(f *file, statement string) error) error {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return errors.New("it is not a file, which can be read twice; " + howToDump)
	}
	source, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = source.Close() }() // it was only read
	text, err := asText(bufio.NewReader(source))
	if err != nil {
		return err
	}
	f := &file{ctx: ctx, in: bufio.NewReaderSize(text, 64<<10)}
	var splitter sql.Splitter
	for err = f.next(true); err == nil; err = f.next(true) {
		if !splitter.Pending() && bytes.HasPrefix(f.line, []byte(`\`)) { // psql's own, such as \restrict
			continue
		}
		splitter.Write(string(f.line) + "\n")
		for statement, ok := splitter.Next(); ok; statement, ok = splitter.Next() {
			if err := visit(f, statement); err != nil {
				return err
			}
		}
	}
	if !errors.Is(err, io.EOF) {
		return err
	}
	return nil
}

// asText unpacks gzip and follows a byte order mark. It refuses pg_dump's archives.
func asText(in *bufio.Reader) (text io.Reader, err error) {
	text = in
	switch head, _ := in.Peek(8); { // a shorter file is neither
	case bytes.HasPrefix(head, []byte("PGDMP")), bytes.HasPrefix(head, []byte("toc.dat\x00")):
		return nil, errors.New("it is an archive, not a plain dump; convert it with pg_restore --file=dump.sql ARCHIVE, or " + howToDump)
	case bytes.HasPrefix(head, []byte("\x1f\x8b")):
		text, err = gzip.NewReader(in)
	}
	return transform.NewReader(text, unicode.BOMOverride(transform.Nop)), err
}

// maxLine is tamsim.max_row_bytes, as it starts.
const maxLine = 64 << 20

// next reads a line into f.line, without its end. Unless it is to be kept, a
// long line is cut short.
func (f *file) next(keep bool) error {
	f.line = f.line[:0]
	for more := true; more; {
		piece, isPrefix, err := f.in.ReadLine()
		if err != nil {
			return err
		}
		if keep || len(f.line) == 0 {
			f.line = append(f.line, piece...)
		}
		if len(f.line) > maxLine {
			return fmt.Errorf("it has a line of more than %d MB", maxLine>>20)
		}
		more = isPrefix
	}
	return f.ctx.Err()
}

// rows reads the data of a COPY and counts it. If use is not nil, it gets each row.
func (f *file) rows(use func(row []byte) error) (count int, err error) {
	for ; err == nil; count++ {
		switch err = f.next(use != nil); {
		case errors.Is(err, io.EOF):
			return 0, errors.New("it is cut short in the middle of a table's rows; " + howToDump)
		case err == nil && string(f.line) == `\.`:
			return count, nil
		case err == nil && use != nil:
			err = use(f.line)
		}
	}
	return 0, err
}
