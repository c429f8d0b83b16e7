package pgtype

import (
	"bytes"
	"encoding/binary"
	"math/bits"

	"github.com/tamsim/tamsim/internal/base/pgerr"
)

// MaxJSONDepth is how deeply arrays and objects may nest.
const MaxJSONDepth = 1000

// jsonState is what the grammar allows next.
type jsonState uint8

const (
	wantValue jsonState = iota
	wantFirstElement
	wantFirstKey
	wantKey
	wantColon
	wantNextElement
	wantNextKey
	wantEnd
)

// ValidateJSON checks text, which the json type then stores as it is. It builds
// nothing, and leaves it to [jsonError] to work out what was wrong.
func ValidateJSON(text []byte) error {
	// after[depth] is the state that follows a complete value at that depth.
	// It starts small, since clearing room for the deepest nesting takes
	// longer than checking a short document.
	after := append(make([]jsonState, 0, 32), wantEnd)
	state, i := wantValue, 0
	for i < len(text) {
		c, end, ok := text[i], i+1, true
		next := after[len(after)-1]
		switch {
		case c == '"':
			end, ok = scanJSONString(text, i)
			ok = ok && state <= wantKey
			if state >= wantFirstKey {
				next = wantColon
			}
		case c == ':' && state == wantColon, c == ',' && state == wantNextElement:
			next = wantValue
		case c == ',' && state == wantNextKey:
			next = wantKey
		case c == ' ', c == '\n', c == '\t', c == '\r':
			next = state
		case c == '}' && (state == wantNextKey || state == wantFirstKey),
			c == ']' && (state == wantNextElement || state == wantFirstElement):
			after = after[:len(after)-1]
			next = after[len(after)-1]
		case state > wantFirstElement:
			ok = false
		case c == '{':
			after, next = append(after, wantNextKey), wantFirstKey
		case c == '[':
			after, next = append(after, wantNextElement), wantFirstElement
		default:
			end, ok = scanJSONScalar(text, i)
		}
		if !ok {
			return jsonError(text, i, state)
		}
		if len(after) > MaxJSONDepth+1 {
			return pgerr.New(pgerr.StatementTooComplex, "JSON nesting exceeds the limit of %d levels", MaxJSONDepth)
		}
		state, i = next, end
	}
	if state != wantEnd {
		return jsonError(text, i, state)
	}
	return nil
}

// stringStops marks, in its top bit, the first byte of w that is a quote, a
// backslash or a control character. Subtraction borrows exactly where a byte is
// too small; marks above the first may be false.
func stringStops(w uint64) uint64 {
	quotes, backslashes := w^'"'*eachByte, w^'\\'*eachByte
	return ((quotes - eachByte) | (backslashes - eachByte) | (w - ' '*eachByte)) &^ w & highBits
}

// scanJSONString returns the end of the string that opens at text[i]. If it is
// malformed, it returns the position of the control character or the backslash
// at fault, or the end of text.
func scanJSONString(text []byte, i int) (end int, ok bool) {
	for i++; i < len(text); {
		if i+8 <= len(text) {
			stops := stringStops(binary.LittleEndian.Uint64(text[i:]))
			i += bits.TrailingZeros64(stops) / 8
			if stops == 0 {
				continue
			}
		}
		switch c := text[i]; {
		case c == '"':
			return i + 1, true
		case c == '\\':
			n, ok := scanJSONEscape(text[i:])
			if !ok {
				return i, false
			}
			i += n
		case c < ' ':
			return i, false
		default:
			i++
		}
	}
	return i, false
}

// scanJSONEscape returns how much of the escape at the start of s is good.
func scanJSONEscape(s []byte) (n int, complete bool) {
	if len(s) < 2 {
		return 1, false
	}
	switch s[1] {
	case '"', '\\', '/', 'b', 'f', 'n', 'r', 't':
		return 2, true
	case 'u':
		rest := bytes.TrimLeft(s[2:min(6, len(s))], "0123456789abcdefABCDEF")
		n = min(6, len(s)) - len(rest)
		return n, n == 6
	}
	return 1, false
}

// scanJSONScalar returns the end of the number or word at text[i]. Letters that
// follow it belong to it, and spoil it.
func scanJSONScalar(text []byte, i int) (end int, ok bool) {
	valid := i
	if text[i] == '-' || IsDigit(text[i]) {
		valid, ok = scanJSONNumber(text, i)
	}
	for end = valid; end < len(text) && isJSONWordByte(text[end]); {
		end++
	}
	if valid > i {
		return end, ok && end == valid
	}
	word := text[i:end]
	return max(end, i+1), string(word) == "true" || string(word) == "false" || string(word) == "null"
}

func isJSONWordByte(c byte) bool { return IsLetter(c) || IsDigit(c) || c == '_' || c >= 0x80 }

func scanJSONNumber(text []byte, i int) (end int, ok bool) {
	ok = true
	skip := func(a, b byte) bool {
		found := i < len(text) && (text[i] == a || text[i] == b)
		if found {
			i++
		}
		return found
	}
	digits := func() {
		start := i
		for i < len(text) && IsDigit(text[i]) {
			i++
		}
		ok = ok && i > start
	}
	skip('-', '-')
	if !skip('0', '0') {
		digits()
	}
	if skip('.', '.') {
		digits()
	}
	if skip('e', 'E') {
		skip('+', '-')
		digits()
	}
	return i, ok
}
