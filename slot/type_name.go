package slot

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/pg/pgnames"
	"github.com/tamsim/tamsim/internal/pg/pgtype/datetime"
	"github.com/tamsim/tamsim/internal/pg/pgtype/numeric"
)

// otherSpellings are the names of types that PostgreSQL's grammar knows, and its catalog does not.
var otherSpellings = []string{
	"smallserial", "serial", "bigserial", "serial2", "serial4", "serial8", "bit varying", "time with time zone", "time without time zone",
}

// maxCharLength is the largest n of char(n) and varchar(n).
const maxCharLength = 10 << 20

// LookupType returns the type that SQL calls name, in lower case, with the
// numbers that follow it in parentheses. As in SQL, char alone is char(1).
func LookupType(name string, mods ...int) (Type, error) {
	i := slices.IndexFunc(types[:], func(t typeInfo) bool { return slices.Contains(t.names, name) })
	switch t := Type(i); {
	case i < 0 && (pgnames.IsType(name) || slices.Contains(otherSpellings, name)):
		return 0, pgerr.Unsupported("type " + name)
	case i < 0:
		return 0, pgerr.New(pgerr.UndefinedObject, `type "%s" does not exist`, name)
	case len(mods) == 0 && t == Char && name != "bpchar":
		return t.withLength(1)
	case len(mods) == 0:
		return t, nil
	case t == Numeric:
		return numericType(mods)
	case t != Varchar && t != Char && t != Timestamp && t != TimestampTZ && name != "float":
		return 0, pgerr.New(pgerr.SyntaxError, `type modifier is not allowed for type "%s"`, name)
	case len(mods) > 1:
		return 0, modifierError("invalid type modifier")
	case t == Float8:
		return floatType(mods[0])
	case t == Varchar, t == Char:
		return t.withLength(mods[0])
	default:
		return t.withPrecision(mods[0])
	}
}

func modifierError(format string, args ...any) error {
	return pgerr.New(pgerr.InvalidParameterValue, format, args...)
}

func numericType(mods []int) (Type, error) {
	if len(mods) > 2 {
		return 0, modifierError("invalid NUMERIC type modifier")
	}
	mods = append(slices.Clip(mods), 0) // the scale, if none is given
	mod, err := numeric.Typmod(mods[0], mods[1])
	if err != nil {
		return 0, err
	}
	return Numeric.withMod(mod), nil
}

func floatType(bits int) (Type, error) {
	switch {
	case bits < 1:
		return 0, modifierError("precision for type float must be at least 1 bit")
	case bits <= 24:
		return Float4, nil
	case bits <= 53:
		return Float8, nil
	}
	return 0, modifierError("precision for type float must be less than 54 bits")
}

func (t Type) withLength(n int) (Type, error) {
	name := "char"
	if t == Varchar {
		name = "varchar"
	}
	switch {
	case n < 1:
		return 0, modifierError("length for type %s must be at least 1", name)
	case n > maxCharLength:
		return 0, modifierError("length for type %s cannot exceed %d", name, maxCharLength)
	}
	return t.withMod(int32(n) + longHeader), nil
}

// length returns the n of char(n) or varchar(n). By history, the modifier
// counts a varlena header too.
func (t Type) length() int { return int(t.Mod()) - longHeader }

func (t Type) withPrecision(decimals int) (Type, error) {
	switch {
	case decimals >= 0:
		return t.withMod(int32(min(decimals, datetime.MaxPrecision))), nil
	case t == TimestampTZ:
		return 0, modifierError("TIMESTAMP(%d) WITH TIME ZONE precision must not be negative", decimals)
	}
	return 0, modifierError("TIMESTAMP(%d) precision must not be negative", decimals)
}

// String returns the type as PostgreSQL's format_type prints it.
func (t Type) String() string {
	if t.Base() < Bool || t.Base() > JSON {
		return "unknown"
	}
	name := types[t.Base()].names[0]
	switch base := t.Base(); {
	case t == base:
		return name
	case base == Numeric:
		precision, scale := numeric.SplitTypmod(t.Mod())
		return fmt.Sprintf("numeric(%d,%d)", precision, scale)
	case base == Char:
		return fmt.Sprintf("character(%d)", t.length())
	case base == Varchar:
		return fmt.Sprintf("%s(%d)", name, t.length())
	}
	return strings.Replace(name, " ", fmt.Sprintf("(%d) ", t.Mod()), 1)
}

// MarshalText returns what [Type.String] does.
func (t Type) MarshalText() ([]byte, error) { return []byte(t.String()), nil }

// UnmarshalText reads a type as SQL writes it, such as numeric(8,2).
func (t *Type) UnmarshalText(text []byte) error {
	name, rest, modified := strings.Cut(strings.ToLower(string(text)), "(")
	list, suffix, closed := strings.Cut(rest, ")")
	var mods []int
	if modified {
		for number := range strings.SplitSeq(list, ",") {
			mod, err := strconv.Atoi(strings.TrimSpace(number))
			if err != nil || !closed {
				return pgerr.New(pgerr.SyntaxError, `invalid type name "%s"`, text)
			}
			mods = append(mods, mod)
		}
	}
	found, err := LookupType(strings.Join(strings.Fields(name+" "+suffix), " "), mods...)
	if err == nil {
		*t = found
	}
	return err
}
