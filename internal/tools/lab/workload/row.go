package workload

import (
	"strconv"
	"strings"
)

// row appends fields to a buffer as COPY TO would. Each field is followed by
// a delimiter, and end turns the last of them into the line end.
type row struct {
	format Format
	buf    []byte
}

func (r *row) delimit() {
	if r.format == CSV {
		r.buf = append(r.buf, ',')
	} else {
		r.buf = append(r.buf, '\t')
	}
}

func (r *row) end() { r.buf[len(r.buf)-1] = '\n' }

func (r *row) int(n int) {
	r.buf = strconv.AppendInt(r.buf, int64(n), 10)
	r.delimit()
}

// raw adds a field that is already escaped, or needs no escaping.
func (r *row) raw(field string) {
	r.buf = append(r.buf, field...)
	r.delimit()
}

// price adds cents/100 as a float8 prints: without trailing zeros.
func (r *row) price(cents uint64) {
	r.buf = strconv.AppendFloat(r.buf, float64(cents)/100, 'f', -1, 64)
	r.delimit()
}

func (r *row) hex(rng *stream, digits int) {
	var bits uint64
	for i := range digits {
		if i%16 == 0 {
			bits = rng.next()
		}
		r.buf = append(r.buf, "0123456789abcdef"[bits&15])
		bits >>= 4
	}
	r.delimit()
}

// escape returns a non-empty value, free of control characters, as a field.
func escape(value string, format Format) string {
	if format == Text {
		return strings.ReplaceAll(value, `\`, `\\`)
	}
	if !strings.ContainsAny(value, `",`) {
		return value
	}
	return `"` + strings.ReplaceAll(value, `"`, `""`) + `"`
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
