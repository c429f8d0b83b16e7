package sniff

import (
	"cmp"
	"encoding/binary"
	"math/bits"
	"slices"
	"unicode"

	"github.com/tamsim/tamsim/internal/pg/pgtype"
	"github.com/tamsim/tamsim/slot"
)

// A line is clean if COPY reads it just as the rewriter would, and it teaches
// nothing new about any column. Such a line is neither split nor respelt, only
// measured: each value's length is found by its column's shape, and a delimiter
// must follow. When in doubt the answer is no, which costs only time.
//
// The functions here get data that ends in a line feed, which stops each of
// them, and that has a word of spare capacity, so they may load whole words.

// longestClean is the most bytes in a clean number.
const longestClean = 100

// reshape says which values are clean, after the column has learnt from one.
func (c *column) reshape() {
	last := c.ways[len(c.ways)-1]
	typ := min(c.typ(), last.typ)
	if slices.Contains(dates, c.given.Base()) {
		typ = c.given.Base()
	}
	c.shape, c.length, c.places = typ, cmp.Or(floatDigits[c.given], longestClean), placesKept(cmp.Or(c.given, typ))
	switch {
	case c.mayBeCodes(), c.places < 0:
		c.shape = 0
	case c.shape == slot.Numeric && last.decimal != '.':
		c.shape = slot.Int8
	}
	c.isNumber = slices.Contains(numbers, c.shape)
}

// floatDigits are those that any float of a width keeps.
var floatDigits = map[slot.Type]int{slot.Float4: 6, slot.Float8: 15}

// cleanLine returns where the line at data[start:] ends, before its LF or CRLF,
// or -1 if it is not clean.
func (f *File) cleanLine(data []byte, start int) int {
	// A blank line, a fence and a byte order mark start so.
	if c := data[start]; c == ' ' || c == '\x1a' || c == '`' || c == utf8BOM[0] {
		return -1
	}
	at, filled := start, false
	for rest := f.columns; ; at++ {
		end, count := 0, 0
		if rest[0].isNumber && f.null == "" {
			end, count = shortIntegers(data, at, rest, f.delimiter)
		}
		if count > 0 {
			at, rest, filled = end, rest[count:], true
		} else {
			n := rest[0].valueLength(data[at:], f.delimiter)
			if n > 0 && n == len(f.null) && string(data[at:at+n]) == f.null {
				return -1
			}
			filled = filled || n > 0 && data[at] > ' ' && (data[at] != '"' || data[at+1] > '"')
			at, rest = at+n, rest[1:]
		}
		if len(rest) == 0 {
			break
		}
		if data[at] != f.delimiter {
			return -1
		}
	}
	if !filled || data[at] != '\n' && (data[at] != '\r' || data[at+1] != '\n') {
		return -1
	}
	return at
}

// shortIntegers measures the leading columns of numbers, as long as each value is
// up to seven digits. That takes one word and no call. It returns their end.
func shortIntegers(data []byte, at int, columns []*column, delimiter byte) (end, count int) {
	for i, c := range columns {
		if !c.isNumber || c.length < wordSize {
			return at - 1, i
		}
		w := word(data, at)
		bit := uint(bits.TrailingZeros64(nonDigits(w))) & 56 // eight digits give 0, as none do
		next := byte(w >> bit)
		if bit == 0 || byte(w) == '0' && bit > 8 || next != delimiter && next != '\n' {
			return at - 1, i
		}
		at += int(bit/8) + 1
		if next == '\n' {
			return at - 1, i + 1
		}
	}
	return at - 1, len(columns)
}

const (
	wordSize = 8
	eachByte = 0x0101010101010101
	highBits = 0x8080808080808080
)

func word(data []byte, at int) uint64 { return binary.LittleEndian.Uint64(data[at : at+wordSize]) }

// below marks the first byte of w that is less than limit, and maybe later ones.
func below(w uint64, limit byte) uint64 { return (w - eachByte*uint64(limit)) &^ w & highBits }

func firstMarked(marks uint64) int { return bits.TrailingZeros64(marks) / 8 }

// nonDigits marks the first byte of w that is no digit, and maybe later ones.
func nonDigits(w uint64) uint64 {
	w ^= eachByte * '0'
	return (w | (w + eachByte*(0x80-10))) & highBits
}

// digitsEnd returns where the digits at data[at:] end.
func digitsEnd(data []byte, at int) int {
	for ; ; at += wordSize {
		if marks := nonDigits(word(data, at)); marks != 0 {
			return at + firstMarked(marks)
		}
	}
}

// numberLength measures a number that has no leading zero, and surely fits.
func (c *column) numberLength(data []byte) int {
	const int4Length, int8Length = 9, 18
	sign := 0
	if data[0] == '-' {
		sign = 1
	}
	whole := digitsEnd(data, sign)
	if whole == sign || data[sign] == '0' && whole > sign+1 || sign == 1 && !c.quantity && c.given == 0 {
		return 0
	}
	end, limit := whole, int8Length
	switch {
	case c.shape == slot.Numeric && (c.quantity || c.given != 0):
		end, limit = fractionEnd(data, whole), longestClean
	case c.shape == slot.Int4 && end > int4Length:
		limit = int4Length
		if data[0] <= '1' {
			limit++ // as a time in seconds needs
		}
	}
	if end > min(limit, c.length) || end > whole+1+c.places {
		return 0
	}
	return end
}

// plainEnd returns the place of the next quote, line end or other byte.
func plainEnd(data []byte, at int, other byte) int {
	for ; ; at += wordSize {
		w := word(data, at)
		if marks := below(w, '\r'+1) | below(w^eachByte*'"', 1) | below(w^eachByte*uint64(other), 1); marks != 0 {
			return at + firstMarked(marks)
		}
	}
}

// textLength measures text without quotes, or in quotes and on one line.
func textLength(data []byte, delimiter byte) int {
	if data[0] != '"' {
		return plainEnd(data, 0, delimiter)
	}
	for at := 1; ; at += 2 {
		at = plainEnd(data, at, '"')
		if data[at] != '"' {
			return 0
		}
		if data[at+1] != '"' {
			return at + 1
		}
	}
}

// In a pattern, 9 is a digit and x a hexadecimal one.
const uuidPattern = "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx"

// patternLength measures the first of the patterns that data starts with.
func patternLength(data []byte, patterns ...string) int {
	for _, p := range patterns {
		n := 0
		for n < min(len(p), len(data)) && fits(data[n], p[n]) {
			n++
		}
		if n == len(p) {
			return n
		}
	}
	return 0
}

func fits(c, pattern byte) bool {
	switch pattern {
	case '9':
		return pgtype.IsDigit(c)
	case 'x':
		return pgtype.DigitValue(c) < 16
	}
	return c == pattern
}

// fractionEnd returns the end of the point and digits at data[at:], if any.
func fractionEnd(data []byte, at int) int {
	if data[at] == '.' && pgtype.IsDigit(data[at+1]) {
		return digitsEnd(data, at+1)
	}
	return at
}

// valueLength measures the clean value that data starts with, or returns 0.
func (c *column) valueLength(data []byte, delimiter byte) int {
	switch c.shape {
	case slot.Int4, slot.Int8, slot.Numeric:
		return c.numberLength(data)
	case slot.Text:
		return textLength(data, delimiter)
	case slot.Date, slot.Timestamp, slot.TimestampTZ:
		return c.dateLength(data)
	case slot.Bool:
		return boolLength(data)
	case slot.UUID:
		return patternLength(data, uuidPattern)
	}
	return 0
}

// boolLetters spares a branch on which letter it is, which the CPU could not foresee.
var boolLetters = [256]bool{'t': true, 'f': true}

func boolLength(data []byte) int {
	if boolLetters[data[0]] && !unicode.IsLower(rune(data[1])) {
		return 1
	}
	return patternLength(data, "true", "false")
}

// punctuated reports whether w is digits, but for the mark at two places.
func punctuated(w uint64, mark byte, first, second int) bool {
	places := uint64(1)<<(8*first) | uint64(1)<<(8*second)
	w ^= (eachByte-places)*'0' | places*uint64(mark)
	return pgtype.AllDigits(w) && w&(places*0xFF) == 0
}

func (c *column) dateLength(data []byte) int {
	const date, clock = len("2006-01-02"), len(" 15:04:05")
	if !punctuated(word(data, 0), '-', 4, 7) || !punctuated(word(data, 2), '-', 2, 5) {
		return 0
	}
	end, zone := date, 0
	if c.shape != slot.Date && (data[date] == ' ' || data[date] == 'T') && punctuated(word(data, date+1), ':', 2, 5) && data[date+clock-2] < '6' {
		end = fractionEnd(data, date+clock)
	}
	if c.shape == slot.TimestampTZ && end > date {
		zone = patternLength(data[end:], "+99:99", "+99", "-99:99", "-99", "Z")
	}
	if end > date+clock+1+c.places || c.shape == slot.TimestampTZ && c.given == 0 && zone == 0 {
		return 0
	}
	return end + zone
}

// appendIfClean spares one clean value of a rewritten line the respelling.
func (c *column) appendIfClean(dst, v []byte) ([]byte, bool) {
	line := append(append(slices.Grow(dst, len(v)+1+wordSize), v...), '\n')
	if c.valueLength(line[len(dst):], none) != len(v) {
		return line[:len(dst)], false
	}
	return line[:len(line)-1], true
}

// passClean moves the clean lines at the front of the splitter's buffer to the
// output, with LF for CRLF.
func (f *File) passClean(s *splitter) {
	if !f.mayBeClean {
		return
	}
	data := s.buf[:s.wholeLines]
	firstLine, run := s.line, s.pos
	for s.pos < len(data) && !f.pastEnd(s) {
		end := f.cleanLine(data, s.pos)
		if end < 0 {
			break
		}
		if data[end] == '\r' {
			f.out = append(f.out, data[run:end]...)
			end++
			run = end
		}
		s.pos, s.line = end+1, s.line+1
	}
	f.out = append(f.out, s.buf[run:s.pos]...)
	f.lines.add(firstLine+1, 1, s.line-firstLine)
}
