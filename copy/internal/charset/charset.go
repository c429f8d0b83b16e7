// Package charset converts between a file's encoding and the database's UTF-8.
//
// Every encoding here agrees with ASCII below 0x80, and uses no byte below
// 0x80 inside another character. So COPY can look for delimiters and quotes
// without decoding. No encoding may hold a zero byte.
//
// PostgreSQL's counterparts are encnames.c, mbutils.c and its conversion procs.
package charset

import (
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"

	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/pg/pgtype"
)

// Charset is an encoding. The zero value is UTF-8.
type Charset uint8

// The encodings that COPY reads and writes.
const (
	UTF8 Charset = iota
	Latin1
	Win1252
)

var charsets = [...]struct {
	name    string
	aliases string
	table   *charmap.Charmap
}{
	UTF8:    {"UTF8", "utf8 unicode", nil},
	Latin1:  {"LATIN1", "latin1 iso88591", charmap.ISO8859_1},
	Win1252: {"WIN1252", "win1252 windows1252", charmap.Windows1252},
}

// others are the names of the encodings that only PostgreSQL has.
const others = `abc alt big5 euccn eucjis2004 eucjp euckr euctw gb18030 gbk iso885910 iso885913
	iso885914 iso885915 iso885916 iso88592 iso88593 iso88594 iso88595 iso88596 iso88597 iso88598
	iso88599 johab koi8 koi8r koi8u latin10 latin2 latin3 latin4 latin5 latin6 latin7 latin8 latin9
	mskanji muleinternal shiftjis shiftjis2004 sjis sqlascii tcvn tcvn5712 uhc vscii win win1250
	win1251 win1253 win1254 win1255 win1256 win1257 win1258 win866 win874 win932 win936 win949 win950
	windows1250 windows1251 windows1253 windows1254 windows1255 windows1256 windows1257 windows1258
	windows866 windows874 windows932 windows936 windows949 windows950`

// Lookup finds an encoding by any of its names, of which only the letters and
// digits count. The empty name is not one of them.
func Lookup(name string) (Charset, error) {
	key := strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || '0' <= r && r <= '9' {
			return r
		}
		return -1
	}, strings.ToLower(name))
	for c, info := range charsets {
		if slices.Contains(strings.Fields(info.aliases), key) {
			return Charset(c), nil
		}
	}
	if slices.Contains(strings.Fields(others), key) {
		return 0, pgerr.Unsupported(`encoding "` + name + `"`).WithHint("Use UTF8, LATIN1 or WIN1252.")
	}
	return 0, pgerr.New(pgerr.InvalidParameterValue, `argument to option "encoding" must be a valid encoding name`)
}

// String returns PostgreSQL's name for c.
func (c Charset) String() string { return charsets[c].name }

// Decode appends src, which is in the one-byte encoding c, to dst as UTF-8. At
// a byte that is no character it stops, and returns what came before.
func (c Charset) Decode(dst, src []byte) ([]byte, error) {
	for {
		n := pgtype.ASCIIPrefix(src)
		dst, src = append(dst, src[:n]...), src[n:]
		if len(src) == 0 {
			return dst, nil
		}
		switch r := charsets[c].table.DecodeByte(src[0]); r {
		case 0:
			return dst, pgerr.New(pgerr.CharacterNotInRepertoire, `invalid byte sequence for encoding "%s": %w`, c, pgerr.BadBytes(src[:1]))
		case utf8.RuneError:
			return dst, untranslatable(src[:1], c, UTF8)
		default:
			dst, src = utf8.AppendRune(dst, r), src[1:]
		}
	}
}

// Encode appends src, which is valid UTF-8, to dst in the one-byte encoding c.
func (c Charset) Encode(dst, src []byte) ([]byte, error) {
	for {
		n := pgtype.ASCIIPrefix(src)
		dst, src = append(dst, src[:n]...), src[n:]
		if len(src) == 0 {
			return dst, nil
		}
		r, size := utf8.DecodeRune(src)
		b, ok := charsets[c].table.EncodeRune(r)
		if !ok || r == utf8.RuneError {
			return dst, untranslatable(src[:size], UTF8, c)
		}
		dst, src = append(dst, b), src[size:]
	}
}

func untranslatable(char []byte, from, to Charset) *pgerr.Error {
	return pgerr.New(pgerr.UntranslatableCharacter,
		`character with byte sequence %s in encoding "%s" has no equivalent in encoding "%s"`, pgerr.BadBytes(char), from, to)
}
