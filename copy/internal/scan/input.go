package scan

import (
	"errors"
	"io"

	"github.com/tamsim/tamsim/copy/internal/charset"
	"github.com/tamsim/tamsim/copy/internal/kernel"
	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/base/simd"
	"github.com/tamsim/tamsim/internal/pg/pgtype"
)

// Reads start small, so that a short COPY stays cheap, and grow while the
// source fills them: to maxRead, or to about linesPerRead lines. A short line takes
// several times its length once it is parsed, and should still be in the cache then.
const (
	linesPerRead = 2 << 10

	minRead = 4 << 10
	maxRead = 256 << 10

	headSize = 4 << 10 // of [Input.Head]

	// MaxRowBytes is the longest row whose positions, with a read's worth
	// more, fit in a mark.
	MaxRowBytes = kernel.MaxPos - 16*maxRead

	maxEmptyReads = 100
)

// Input reads a stream into a buffer that its caller supplies and keeps.
type Input struct {
	Buf  []byte // the window, then its mirror
	Len  int    // of the window's bytes that are ready to scan
	Head []byte // the first bytes of the stream, as they came

	// Err is what lies at Len: nil if more may come, io.EOF, or a failure to
	// read or decode. It is not raised before a scanner gets there.
	Err error

	src      io.Reader
	charset  charset.Charset
	binary   bool
	level    simd.Level
	filled   int   // Len, plus the start of a character that a read has cut
	dropped  int64 // bytes before the window
	readSize int
	mostRead int    // to which readSize may grow
	maxRow   int    // past which the window need not double
	raw      []byte // a read before it is converted
}

// mirror returns the offset of the mirror. Each half ends in the kernels' slack.
func (in *Input) mirror() int { return len(in.Buf) / 2 }

// Shift drops the window's first n bytes and moves the rest to the start of
// buf, which may be the present buffer. Any other buffer is left as it is.
func (in *Input) Shift(n int, buf []byte) {
	rest := in.Buf[n:in.filled]
	in.dropped += int64(n)
	in.Buf, in.Len, in.filled = buf, in.Len-n, len(rest)
	if len(rest)+kernel.Slack > in.mirror() || in.mirror() > 16*(maxRead+n+len(rest)) {
		in.Buf = newBuffer(len(rest) + in.readSize) // too small, or a huge row's that is long past
	}
	copy(in.Buf, rest)
}

func newBuffer(window int) []byte { return make([]byte, 2*(window+kernel.Slack)) }

// fitReads sets how far reads may grow, given the number of lines that were dropped.
// It first lets one ask for more than a pipe holds, which shows what the source is.
func (in *Input) fitReads(lines int64) {
	if lines > 0 && in.readSize >= in.mostRead {
		in.mostRead = int(min(max(in.dropped/lines*linesPerRead, 8*minRead), maxRead))
	}
}

// room returns n free bytes after the window's contents. It may replace Buf,
// and then the mirror is lost.
func (in *Input) room(n int) []byte {
	if in.filled+n+kernel.Slack > in.mirror() {
		old := in.Buf[:in.filled]
		in.Buf = newBuffer(max(in.filled, min(2*in.filled, in.maxRow)) + n + n/8)
		copy(in.Buf, old)
	}
	return in.Buf[in.filled : in.filled+n]
}

// Fill reads once. No Field of the present window may be in use.
func (in *Input) Fill() {
	if !in.binary && in.charset != charset.UTF8 {
		in.convert()
		return
	}
	in.filled += len(in.read(in.room(in.readSize)))
	in.verify()
}

func (in *Input) read(p []byte) []byte {
	n := 0
	for tries := 0; n == 0 && in.Err == nil; tries++ {
		n, in.Err = in.src.Read(p)
		if n == 0 && in.Err == nil && tries == maxEmptyReads {
			in.Err = io.ErrNoProgress
		}
	}
	if in.AtEOF() && errors.Unwrap(in.Err) != nil {
		// A failure that wraps io.EOF, such as a lost client, is not the end.
		failure := pgerr.From(in.Err)
		in.Err = pgerr.New(failure.Code, "%s", failure.Message)
	}
	if n == len(p) {
		in.readSize = min(4*in.readSize, in.mostRead)
	}
	in.Head = append(in.Head, p[:min(n, headSize-len(in.Head))]...)
	return p[:n]
}

// verify moves Len over the characters that are whole and valid. The error for a
// bad one quotes as many bytes as it claims to have, so it waits for them.
func (in *Input) verify() {
	if in.binary {
		in.Len = in.filled
		return
	}
	in.Len += kernel.ValidPrefix(in.Buf[in.Len:in.filled], in.level)
	if rest := in.Buf[in.Len:in.filled]; len(rest) > 0 && (len(rest) >= pgtype.CharLen(rest[0]) || in.AtEOF()) {
		in.Err = pgtype.InvalidUTF8(rest)
	}
}

func (in *Input) convert() {
	const growth = 3 // the most UTF-8 bytes that one byte becomes
	if len(in.raw) < in.readSize {
		in.raw = make([]byte, in.readSize)
	}
	raw := in.read(in.raw)
	text, err := in.charset.Decode(in.room(growth * len(raw))[:0], raw)
	in.filled += len(text)
	in.Len = in.filled
	if err != nil {
		in.Err = err
	}
}

// AtEOF reports whether the stream ends cleanly at Len.
func (in *Input) AtEOF() bool { return errors.Is(in.Err, io.EOF) }
