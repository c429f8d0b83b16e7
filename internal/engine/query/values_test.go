package query

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/sql"
)

const longListRows = 20_000

// longList is so long that most of its rows get no tree.
func longList(lastRow string) string {
	var text strings.Builder
	text.WriteString("VALUES ")
	for i := range longListRows - 1 {
		fmt.Fprintf(&text, "(%d, 'row %[1]d'), ", i)
	}
	return text.String() + lastRow
}

func TestLongValuesKeepsEveryRow(t *testing.T) {
	list := longList(fmt.Sprintf("(%d.0, 'row ' || random(%[1]d, %[1]d))", longListRows-1))
	for head, numberType := range map[string]string{"INSERT INTO t ": "integer", "": "numeric"} {
		p, _ := plan(t.Context(), t, head+list)
		if got := p.Desc.Column(0).Type.String(); got != numberType {
			t.Errorf("%sVALUES: the first column is %s, want %s", head, got, numberType)
		}
		rows := 0
		for row, err := range p.Rows {
			if err != nil {
				t.Fatal(err)
			}
			if text, _ := row.Value(1); string(text.Bytes()) != fmt.Sprint("row ", rows) {
				t.Fatalf("row %d is %q", rows, text.Bytes())
			}
			rows++
		}
		if rows != longListRows {
			t.Errorf("%sVALUES: got %d rows", head, rows)
		}
	}
}

func TestLongValuesPointsAtALateError(t *testing.T) {
	for _, bad := range []string{"'x', '')", "1)", "]"} {
		text := "INSERT INTO t " + longList("("+bad)
		_, _, err := tryPlan(t.Context(), text)
		if want := len(text) - len(bad) + 1; err == nil || pgerr.From(err).Position != want {
			t.Errorf("%s: got %#v, want an error at %d", bad, err, want)
		}
	}
}

func TestLongValuesHoldsLittleMemory(t *testing.T) {
	liveBytes := func() int {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int(stats.HeapAlloc)
	}
	text := "INSERT INTO t " + longList(strings.Repeat("(1, 'a'), ", 4*longListRows)+"(1, 'a')")
	before := liveBytes()
	tree, _ := sql.Parse(text)
	p, _ := plan(t.Context(), t, text)
	if each := (liveBytes() - before) / (2 * 5 * longListRows); each > 40 {
		t.Errorf("the tree and the plan take %d bytes for each entry", each)
	}
	runtime.KeepAlive(tree)
	runtime.KeepAlive(p)
}

func BenchmarkLongValues(b *testing.B) {
	text := "INSERT INTO t " + longList("(0, '')")
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		plan(b.Context(), b, text)
	}
}
