package sniff

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"unicode"
	"unicode/utf8"

	"github.com/tamsim/tamsim/internal/base/pgerr"
)

const (
	utf8BOM        = "\ufeff"
	readSize       = 128 << 10
	maxRecordBytes = 64 << 20
	maxFields      = 16384 + 1 // a spreadsheet may pad a row to its own full width
)

// dialect is how records are written.
type dialect struct{ delimiter, quote, escape byte }

// field is a value without its quotes.
type field struct {
	text   []byte
	quoted bool
}

// splitter cuts text into records. It is not COPY's scanner, because the rules
// are a spreadsheet's: any line end will do, and a quote is special only at the
// start of a field, so that 12" is twelve inches.
type splitter struct {
	dialect
	source *source
	in     io.Reader
	ends   [256]bool // the bytes that end a field

	buf    []byte // followed by a word of spare capacity
	pos    int
	eof    bool
	offset int64 // of buf in the text
	line   int64 // lines consumed

	wholeLines int // the length of buf through its last LF

	fields   []field // of the last record
	unquoted []byte
}

// errMore says that a record goes on past the buffer.
var errMore = errors.New("need more input")

// quoteError is a quoted field that is not well formed.
type quoteError struct{ error }

func (e quoteError) Unwrap() error { return e.error }

func newSplitter(src *source, d dialect, skip int64, last bool) (*splitter, error) {
	in, err := src.text(last)
	s := &splitter{dialect: d, source: src, in: in}
	s.ends[d.delimiter] = d.delimiter != none
	s.ends['\n'], s.ends['\r'] = true, true
	for err == nil && s.line < skip {
		err = s.skipLine()
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return s, err
}

func (s *splitter) consumed() int64 { return s.offset + int64(s.pos) }

// fill reads more. It doubles what it holds, so that a long record is parsed
// only a few times.
func (s *splitter) fill() error {
	s.offset += int64(s.pos)
	s.buf, s.pos = s.buf[:copy(s.buf, s.buf[s.pos:])], 0
	held := len(s.buf)
	if held > maxRecordBytes {
		return atLine(s.line+1, pgerr.New(pgerr.ProgramLimitExceeded, "row is longer than the limit of 64 MB").
			WithHint("If a quote on this line is not meant to open a field, use --quote none."))
	}
	end := held + max(held, readSize)
	if end >= maxRecordBytes {
		end = maxRecordBytes + 1 // at once, to spare a copy for the last byte
	}
	s.buf = slices.Grow(s.buf, end-held+wordSize)
	for len(s.buf) < end && !s.eof {
		n, err := s.in.Read(s.buf[len(s.buf):end])
		s.buf = s.buf[:len(s.buf)+n]
		s.eof = errors.Is(err, io.EOF)
		if err != nil && !s.eof {
			return s.source.explain(err)
		}
	}
	s.wholeLines = bytes.LastIndexByte(s.buf, '\n') + 1
	// A decoder leaves U+FFFD for bytes that it cannot read.
	if mark := []byte("\ufffd"); s.source.decoded && bytes.Contains(s.buf, mark) {
		before, _, _ := bytes.Cut(s.buf, mark)
		return atLine(s.line+1+countLF(before), pgerr.New(pgerr.CharacterNotInRepertoire, "the line is not valid in the file's encoding").WithHint(encodingHint))
	}
	return nil
}

// checkText refuses a record that is not text. COPY checks only the rows.
func checkText(record []byte, line int64) error {
	switch {
	case bytes.IndexByte(record, 0) >= 0:
		return atLine(line, pgerr.New(pgerr.CharacterNotInRepertoire, "text cannot hold NUL bytes").WithHint(nulHint))
	case !utf8.Valid(record):
		return atLine(line, pgerr.New(pgerr.CharacterNotInRepertoire, "the file is not UTF-8").WithHint(encodingHint))
	}
	return nil
}

func countLF(b []byte) int64 { return int64(bytes.Count(b, []byte{'\n'})) }

// skipLine passes over one line, whatever quotes and delimiters it has.
func (s *splitter) skipLine() error {
	quote, ends := s.quote, s.ends
	s.quote, s.ends = none, [256]bool{'\n': true, '\r': true}
	err := s.next()
	s.quote, s.ends = quote, ends
	return err
}

// next reads a record into fields, or returns io.EOF.
func (s *splitter) next() error {
	for {
		if s.eof && s.pos == len(s.buf) {
			return io.EOF
		}
		data := s.buf[s.pos:]
		n, err := s.record(data)
		if err == nil {
			err = checkText(data[:n], s.line+1)
			s.pos, s.line = s.pos+n, s.line+1+countLF(data[:n-1])
		}
		if !errors.Is(err, errMore) {
			return err
		}
		if err := s.fill(); err != nil {
			return err
		}
	}
}

// record splits the record at the start of data, and returns its length.
func (s *splitter) record(data []byte) (end int, err error) {
	s.fields, s.unquoted = s.fields[:0], s.unquoted[:0]
	if bytes.HasPrefix(data, []byte(utf8BOM)) { // where one file was appended to another
		end = len(utf8BOM)
	}
	for ; len(s.fields) < maxFields; end++ {
		end, err = s.field(data, end)
		if err != nil {
			return 0, err
		}
		switch rest := data[end:]; {
		case len(rest) < len("\r\n") && !s.eof:
			return 0, errMore
		case len(rest) == 0:
			return end, nil
		case bytes.HasPrefix(rest, []byte("\r\n")):
			return end + 2, nil
		case rest[0] != s.delimiter:
			return end + 1, nil
		}
	}
	return 0, tooManyColumns(s.line + 1)
}

func (s *splitter) skipSpaces(data []byte, i int) int {
	for i < len(data) && data[i] == ' ' && s.delimiter != ' ' {
		i++
	}
	return i
}

// field takes the field at data[start:], and returns where it ends.
func (s *splitter) field(data []byte, start int) (int, error) {
	end := s.skipSpaces(data, start)
	if end < len(data) && data[end] == s.quote && s.quote != none {
		return s.quotedField(data, end)
	}
	for end < len(data) && !s.ends[data[end]] {
		end++
	}
	s.fields = append(s.fields, field{text: data[start:end]})
	return end, nil
}

func (s *splitter) quotedField(data []byte, open int) (int, error) {
	if !s.eof && bytes.IndexByte(data[open+1:], s.quote) < 0 {
		return 0, errMore // before copying what a stray quote has taken in
	}
	start := len(s.unquoted)
	for i := open + 1; i < len(data); i++ {
		c := data[i]
		if c == s.escape && i+1 < len(data) && (data[i+1] == s.quote || data[i+1] == s.escape) {
			i++
		} else if c == s.quote {
			s.fields = append(s.fields, field{text: s.unquoted[start:], quoted: true})
			i = s.skipSpaces(data, i+1)
			if i < len(data) && !s.ends[data[i]] {
				return 0, s.badQuote(data[:open], "text follows the closing quote of a field")
			}
			return i, nil
		}
		s.unquoted = append(s.unquoted, data[i])
	}
	if !s.eof {
		return 0, errMore
	}
	return 0, s.badQuote(data[:open], "a quoted field is never closed")
}

func (s *splitter) badQuote(before []byte, message string) error {
	return quoteError{atLine(s.line+1+countLF(before), pgerr.New(pgerr.BadCopyFileFormat, "%s", message).
		WithHint(`A quote inside a quoted field must be doubled. If the file writes \" instead, use --escape '\'; if its quotes are just text, use --quote none.`))}
}

// blank reports whether the record holds nothing: an empty line, a spreadsheet's
// empty row, the Ctrl-Z that ends an old file, or a fence out of Markdown.
func (s *splitter) blank() bool {
	if f := s.fields[0]; len(s.fields) == 1 && s.delimiter != none && bytes.HasPrefix(f.text, []byte("```")) {
		return true
	}
	return !slices.ContainsFunc(s.fields, func(f field) bool {
		return len(bytes.Trim(f.text, " \t\x1a")) > 0 || f.quoted && len(s.fields) == 1
	})
}

// cutsQuotes reports whether the delimiter has cut what seems a quoted field, as
// a semicolon cuts 1#"a;b". The marks in 12",9" open nothing.
func (s *splitter) cutsQuotes() bool {
	open := false
	for _, f := range s.fields {
		if f.quoted || bytes.Count(f.text, []byte{s.quote})%2 == 0 {
			continue
		}
		if open {
			return true
		}
		before, _ := utf8.DecodeLastRune(f.text[:bytes.LastIndexByte(f.text, s.quote)])
		open = !unicode.IsLetter(before) && !unicode.IsDigit(before)
	}
	return false
}
