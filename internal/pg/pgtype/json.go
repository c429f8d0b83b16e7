package pgtype

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/bits"
	"unicode/utf8"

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

var jsonExpectations = [...]string{
	wantValue:        "JSON value",
	wantFirstElement: "JSON value",
	wantFirstKey:     `string or "}"`,
	wantKey:          "string",
	wantColon:        `":"`,
	wantNextElement:  `"," or "]"`,
	wantNextKey:      `"," or "}"`,
	wantEnd:          "end of input",
}

// jsonError explains the token at text[start], which is malformed or is not
// what state allows.
func jsonError(text []byte, start int, state jsonState) error {
	err := pgerr.New(pgerr.InvalidTextRepresentation, "invalid input syntax for type json")
	end, wellFormed := start+1, true
	switch {
	case start == len(text):
		end, err.Detail = start, "The input string ended unexpectedly."
	case text[start] == '"':
		end, wellFormed = scanJSONString(text, start)
		if !wellFormed && end < len(text) {
			end = explainJSONString(err, text, end)
		}
	case !bytes.ContainsAny(text[start:end], "{}[],:"):
		end, wellFormed = scanJSONScalar(text, start)
	}
	err.Context = jsonContext(text, start, end)
	switch token := string(text[start:end]); {
	case err.Detail != "":
		return err
	case wellFormed:
		return err.WithDetail(`Expected %s, but found "%s".`, jsonExpectations[state], token)
	default:
		return err.WithDetail(`Token "%s" is invalid.`, token)
	}
}

// explainJSONString sets err's detail for a string that goes wrong at text[i],
// unless it is merely cut short, and returns where the fault ends.
func explainJSONString(err *pgerr.Error, text []byte, i int) (end int) {
	if text[i] < ' ' {
		err.Detail = fmt.Sprintf("Character with value 0x%02x must be escaped.", text[i])
		return i
	}
	good, _ := scanJSONEscape(text[i:])
	culprit := Truncate(text[i+good:], 1)
	switch {
	case len(culprit) == 0:
	case good == 1:
		err.Detail = `Escape sequence "\` + string(culprit) + `" is invalid.`
	default:
		err.Detail = `"\u" must be followed by four hexadecimal digits.`
	}
	return i + good + len(culprit)
}

// jsonContext quotes the line of the token text[start:end], up to that token.
func jsonContext(text []byte, start, end int) string {
	const maxQuoted, ellipsis = 49, "..."
	lineStart := bytes.LastIndexByte(text[:start], '\n') + 1
	from := max(lineStart, end-maxQuoted)
	for from < end && !utf8.RuneStart(text[from]) {
		from++
	}
	prefix, suffix := ellipsis, ellipsis
	if from-lineStart <= len(ellipsis) {
		from, prefix = lineStart, ""
	}
	if end == len(text) || text[end] == '\n' || text[end] == '\r' {
		suffix = ""
	}
	line := 1 + bytes.Count(text[:lineStart], []byte{'\n'})
	return fmt.Sprintf("JSON data, line %d: %s%s%s", line, prefix, string(text[from:end]), suffix)
}
