package workload

import (
	"strconv"
	"strings"
)

// row appends fields to a buffer as COPY TO would. Each is followed by a delimiter.
type row struct {
	format Format
	buf    []byte
	stream // of its random numbers
}

func (r *row) delimit() {
	if r.format == CSV {
		r.buf = append(r.buf, ',')
	} else {
		r.buf = append(r.buf, '\t')
	}
}

func (r *row) int(n int) {
	r.buf = strconv.AppendInt(r.buf, int64(n), 10)
	r.delimit()
}

// raw adds a field that is already escaped, or needs no escaping.
func (r *row) raw(field string) {
	r.buf = append(r.buf, field...)
	r.delimit()
}

func (r *row) hex(digits int) {
	var bits uint64
	for i := range digits {
		if i%16 == 0 {
			bits = r.next()
		}
		r.buf = append(r.buf, "0123456789abcdef"[bits&15])
		bits >>= 4
	}
	r.delimit()
}

// text adds a value that is not empty, and has no control characters.
func (r *row) text(value string) {
	if r.format == Text {
		value = strings.ReplaceAll(value, `\`, `\\`)
	} else if strings.ContainsAny(value, `",`) {
		value = `"` + strings.ReplaceAll(value, `"`, `""`) + `"`
	}
	r.raw(value)
}

// stream is the SplitMix64 generator. Seeding it costs nothing, so each row
// has its own, and a prefix of a workload is the workload at a smaller scale.
type stream uint64

func (s *stream) next() uint64 {
	*s += 0x9E3779B97F4A7C15
	z := uint64(*s)
	z = (z ^ z>>30) * 0xBF58476D1CE4E5B9
	z = (z ^ z>>27) * 0x94D049BB133111EB
	return z ^ z>>31
}

func (s *stream) below(n int) int { return int(s.next() % uint64(n)) }
