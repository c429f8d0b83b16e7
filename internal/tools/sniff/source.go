package sniff

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"io"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/ianaindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/tamsim/tamsim/internal/base/pgerr"
)

// replay lets a stream be read from its start several times, by keeping what
// has been read.
//
// rewind returns the stream from its start. After the last time, nothing more
// is kept.
func replay(src io.Reader) (rewind func(last bool) (io.Reader, error)) {
	var kept bytes.Buffer
	return func(last bool) (io.Reader, error) {
		rest := src
		if !last {
			rest = io.TeeReader(src, &kept)
		}
		return io.MultiReader(bytes.NewReader(kept.Bytes()), rest), nil
	}
}

// source is a file as UTF-8 text, which can be read again and again.
type source struct {
	rewind   func(last bool) (io.Reader, error)
	encoding encoding.Encoding // for a file without a byte order mark
	gzip     bool
	decoded  bool // the bytes are not UTF-8, so U+FFFD in the text marks one that is not valid
}

// lookupEncoding takes IANA's names, and the nicknames that browsers know.
func lookupEncoding(name string) (encoding.Encoding, error) {
	e, _ := ianaindex.IANA.Encoding(name)
	var err error
	if e == nil && name != "" {
		e, err = htmlindex.Get(name)
	}
	if e == nil || e == unicode.UTF8 {
		e = encoding.Nop // UTF-8 is checked, and never repaired
	}
	return e, err
}

func (s *source) bytes(last bool) (io.Reader, error) {
	r, err := s.rewind(last)
	r = bufio.NewReaderSize(r, readSize)
	if err == nil && s.gzip {
		r, err = gzip.NewReader(r)
	}
	return r, s.explain(err)
}

func (s *source) text(last bool) (io.Reader, error) {
	r, err := s.bytes(last)
	return transform.NewReader(r, unicode.BOMOverride(s.encoding.NewDecoder())), err
}

// explain tells damage in a gzip stream from a failure to read it.
func (s *source) explain(err error) error {
	if err == nil || !s.gzip || pgerr.From(err).Code != pgerr.InternalError {
		return err
	}
	return pgerr.New(pgerr.BadCopyFileFormat, "the gzip file is damaged or cut short: %v", err)
}

// head returns the first bytes that open yields, which is s.bytes or s.text.
func (s *source) head(open func(last bool) (io.Reader, error), size int64) (string, error) {
	r, err := open(false)
	if err != nil {
		return "", err
	}
	head, err := io.ReadAll(io.LimitReader(r, size))
	return string(head), s.explain(err)
}

// foreignFormats are the files that are most often taken for text.
var foreignFormats = []struct{ magic, name, cure string }{
	{"PK\x03\x04", "a zip archive or an Excel workbook", "Unpack it, or save the sheet as CSV."},
	{"\xd0\xcf\x11\xe0", "an Excel workbook", "Save the sheet as CSV."},
	{"PAR1\x15", "a Parquet file", "Convert it to CSV."},
	{"PGCOPY\n\xff", "in COPY's binary format", "Load it with COPY ... (FORMAT binary) in tamsim sql."},
	{"\x28\xb5\x2f\xfd", "compressed with zstd", "Use zstd -dc FILE | tamsim load -"},
	{"\xfd7zXZ", "compressed with xz", "Use xz -dc FILE | tamsim load -"},
	{"BZh91AY", "compressed with bzip2", "Use bzip2 -dc FILE | tamsim load -"},
	{"\xff\xfe\x00\x00", "UTF-32", "Use iconv -f utf-32 -t utf-8 FILE | tamsim load -"},
	{"\x00\x00\xfe\xff", "UTF-32", "Use iconv -f utf-32 -t utf-8 FILE | tamsim load -"},
}

// identify reads the magic number at the file's start.
func (s *source) identify() error {
	const longestMagic = 8
	head, err := s.head(s.bytes, longestMagic)
	s.gzip = strings.HasPrefix(head, "\x1f\x8b")
	if s.gzip {
		head, err = s.head(s.bytes, longestMagic)
	}
	for _, f := range foreignFormats {
		if strings.HasPrefix(head, f.magic) {
			return pgerr.New(pgerr.BadCopyFileFormat, "the file is %s, which load does not read", f.name).WithHint("%s", f.cure)
		}
	}
	s.decoded = s.encoding != encoding.Nop || strings.HasPrefix(head, "\xff\xfe") || strings.HasPrefix(head, "\xfe\xff")
	return err
}

const (
	encodingHint = "Name the file's encoding, as in --encoding windows-1252."
	nulHint      = `If the file is UTF-16, use --encoding utf-16le. If not, remove them, as in tr -d '\000' < FILE | tamsim load -`
)
