package pgtype

import (
	"bytes"
	"fmt"
	"unicode/utf8"

	"github.com/tamsim/tamsim/internal/base/pgerr"
)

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
