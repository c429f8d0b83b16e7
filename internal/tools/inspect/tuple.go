package inspect

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/sql"
	"github.com/tamsim/tamsim/internal/tools/decode"
	"github.com/tamsim/tamsim/slot"
)

// ParseTypes describes a file that has no catalog, from a list of types such
// as "int, numeric(10,2), text".
func ParseTypes(list string) (*slot.Desc, error) {
	var columns []slot.Column
	for i, name := range typeInList.FindAllString(list, -1) {
		t, err := parseType(name)
		if err != nil {
			return nil, err
		}
		columns = append(columns, slot.Column{Name: strconv.Itoa(i + 1), Type: t})
	}
	return slot.NewDesc(columns...), nil
}

// typeInList matches up to a comma that is outside parentheses.
var typeInList = regexp.MustCompile(`(?:\([^)]*\)|[^,])+`)

func parseType(name string) (slot.Type, error) {
	expr, err := sql.ParseExpr("NULL::" + name)
	cast, ok := expr.(*sql.Cast)
	if err != nil || !ok {
		return 0, pgerr.New(pgerr.SyntaxError, "invalid type name %q", strings.TrimSpace(name))
	}
	return slot.LookupType(cast.Type.Name, cast.Type.Mods...)
}

func describeTuple(t slot.Tuple, desc *slot.Desc) string {
	data := decode.Hex(t[min(t.Hoff(), len(t)):])
	switch _, values, err := decode.Values(t, desc); {
	case desc == nil:
		return data
	case err != nil:
		return fmt.Sprintf("%s (%s)", data, pgerr.From(err).Message)
	default:
		return strings.Join(values, " | ")
	}
}
