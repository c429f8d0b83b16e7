package hint

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/tamsim/tamsim/copy/internal/scan"
	"github.com/tamsim/tamsim/internal/base/pgerr"
)

// The rules here are about the bytes of the file.

// BOM is the byte order mark that Windows programs put before UTF-8.
const BOM = "\ufeff"

// BOMCure is what to do about one.
const BOMCure = "Save the file as UTF-8 without a byte order mark, or use tamsim load."

func (s *Scene) notText() string {
	switch head := s.Head; {
	case strings.HasPrefix(head, "\x1f\x8b"):
		return "The file is compressed with gzip. Unpack it first, or use tamsim load."
	case strings.HasPrefix(head, "PK\x03\x04"), strings.HasPrefix(head, "\xd0\xcf\x11\xe0"):
		return "The file is a zip archive or an Excel workbook. Unpack it, or save the sheet as CSV."
	case strings.HasPrefix(head, "PGCOPY\n\xff"):
		return "The file is in COPY's binary format. Use FORMAT binary."
	case strings.HasPrefix(head, "\xff\xfe"), strings.HasPrefix(head, "\xfe\xff"), matches(`^\x00?([^\x00]\x00){3}`, head):
		return "The file is in UTF-16, which COPY cannot read. Save it as UTF-8, or use tamsim load."
	}
	return ""
}

func (s *Scene) byteOrderMark() string {
	inValue := s.Err.Line == 1 && len(s.Columns) > 0 && s.Err.Column == s.Columns[0].Name
	switch {
	case !strings.HasPrefix(s.Head, BOM) || !s.is(scan.ErrHeaderName) && !inValue:
		return ""
	case !s.Header && s.namesIn(s.fields(firstLine(s.Head[len(BOM):]))):
		return "The file starts with a byte order mark and a header. The option HEADER skips both."
	}
	return "The file starts with an invisible byte order mark, which COPY reads as part of the first field. " + BOMCure
}

func (s *Scene) otherEncoding() string {
	if s.Err.Code != pgerr.CharacterNotInRepertoire && s.Err.Code != pgerr.UntranslatableCharacter {
		return ""
	}
	bad, _ := errors.AsType[pgerr.BadBytes](s.Err)
	switch {
	case s.Whole: // its bytes were valid until they were unescaped
		return `In the text format, a backslash before digits or x makes a byte. If it is meant as text, write \\ or use FORMAT csv.`
	case bad == "\x00":
		return `The line has a NUL byte, as fixed-width exports pad with, and text cannot hold one. Remove them: tr -d '\000'.`
	case s.Encoding != "UTF8":
		if multibyte(s.Head) || matches(`[Â-ð][^\x00-\x7f]{0,2}$`, s.Line) {
			return fmt.Sprintf("The file seems to be in UTF-8, not %s. Leave out the option ENCODING.", s.Encoding)
		}
	case len(bad) > 1 && !utf8.RuneStart(bad[1]), len(bad) == 1 && bad[0] >= 0xC0:
		// It starts as UTF-8 does, so it is more likely damaged or cut short.
	case multibyte(s.Head) || multibyte(s.Line):
		return "The file is in UTF-8 up to here, so it is damaged or mixes encodings. Correct this line."
	default:
		return "The file is not in UTF-8. If it comes from Windows or a spreadsheet, use ENCODING 'WIN1252'; or use tamsim load."
	}
	return ""
}

// multibyte reports whether the first character of text that is not ASCII is
// valid UTF-8.
func multibyte(text string) bool {
	_, size := utf8.DecodeRuneInString(strings.TrimLeftFunc(text, func(c rune) bool { return c < utf8.RuneSelf }))
	return size > 1
}

func (s *Scene) mixedLineEnds() string {
	const cure = " COPY needs one kind throughout: convert the file, or use tamsim load."
	switch {
	case s.is(scan.ErrStrayLF) && strings.Contains(s.Head, "\r\n"):
		return "The file mixes line ends: this line ends in LF, and those before it in CRLF." + cure
	case s.is(scan.ErrStrayLF):
		return "The first line ended at a lone CR, and this one ends in LF. If that CR is not part of a value, the file mixes line ends." + cure
	case !s.is(scan.ErrStrayCR):
		return ""
	case strings.HasPrefix(s.After, "\r\n"):
		return "The file mixes line ends: this line ends in CRLF, and those before it do not." + cure
	case s.loads(s.fields(s.Line)) && (s.nextLine() == "" || s.loads(s.fields(s.nextLine()))):
		return "The file mixes line ends: this line ends in a lone CR, and those before it do not." + cure
	}
	return "A value on this line contains an invisible carriage return."
}

// windowsPath speaks only for the errors that a backslash can cause.
func (s *Scene) windowsPath() string {
	badByte := s.Err.Code == pgerr.CharacterNotInRepertoire && s.Whole
	lostEnd := s.Err.Code == pgerr.BadCopyFileFormat && matches(`[^\\]\\[\r\n\t]`, s.Line) || strings.Contains(s.Line, `\`+string(s.Delimiter))
	if s.CSV || !badByte && !lostEnd && !s.is(scan.ErrEndMarker) || !matches(`(?:\b[A-Za-z]:|(?:^|\s)\\)\\(?:[^\\]|$)`, s.Line+s.After[:min(len(s.After), 2)]) {
		return ""
	}
	return `The line has a Windows path, and in the text format a backslash escapes what follows it. Double each backslash, or use FORMAT csv` + delimiterOption(s.Delimiter, true) + "."
}

// NotBinary returns the hint for a file that starts with head, where the
// signature of the binary format should be.
func NotBinary(head string) string {
	if strings.HasPrefix(head, "PGCOPY") {
		return "The file has been changed as if it were text, as by converting its line ends or its encoding. Copy it again as it is."
	}
	return cmp.Or((&Scene{Head: head}).notText(), "Only COPY TO with FORMAT binary writes this format. For a file of text, use FORMAT csv or FORMAT text.")
}

// textInBinary recognises a value that was written as text in a binary row.
func (s *Scene) textInBinary() string {
	if c := s.Column; c.Name != "" && !isText(c.Type) && matches(`^[ -~]+$`, s.Value) && accepts(c.Type, s.Value) {
		return fmt.Sprintf("The value is the text %q, but FORMAT binary needs the binary form of %s. Send that, or use the text or CSV format.", s.Value, c.Type.Base())
	}
	return ""
}
