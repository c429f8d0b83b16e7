package tamtest

import (
	"slices"
	"strings"
	"testing"

	"github.com/tamsim/tamsim/slot"
	"github.com/tamsim/tamsim/tam"
	"github.com/tamsim/tamsim/tam/lsm"
)

var stride = tam.Setting{Name: "mine.stride", Default: "8", Min: 1, Max: 64}

// choosy is lsm for some types only. It insists on its setting.
type choosy struct {
	tam.AM
	types []slot.Type
}

func (c choosy) Create(st *tam.Statement, rel tam.Relation) error {
	if n := st.Settings.Int(stride.Name); n != 8 || st.Settings.Text("work_mem") != "4MB" {
		return tam.Errorf("XX000", "the stride is %d", n)
	}
	for _, column := range rel.Desc.Columns() {
		if !slices.Contains(c.types, column.Type) {
			return tam.Errorf("0A000", "no column may be %s", column.Type)
		}
	}
	return c.AM.Create(st, rel)
}

func openChoosy(types ...slot.Type) tam.OpenAM {
	return func(env tam.Env) (tam.AM, error) {
		am, err := lsm.Open(env)
		return choosy{am, types}, err
	}
}

func TestAnAMThatTakesSomeTypes(t *testing.T) {
	for _, types := range [][]slot.Type{{slot.Float8, slot.Date}, {slot.Text}} {
		if err := TestAMOfTypes(openChoosy(types...), types, stride); err != nil {
			t.Errorf("%v: %v", types, err)
		}
	}
	for want, err := range map[string]error{
		"no column may be text":  TestAM(openChoosy(slot.Int4), stride),
		"the stride is 0":        TestAM(openChoosy()),
		"needs one of the types": TestAMOfTypes(openChoosy(slot.Bool), []slot.Type{slot.Bool}, stride),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %.200v, want %q", err, want)
		}
	}
}

func TestABufferGetsItsSettings(t *testing.T) {
	err := TestBuffer(func(env tam.BufferEnv) tam.Buffer {
		if n := env.Settings.Int(stride.Name); n != 8 {
			t.Errorf("the stride is %d", n)
		}
		return tam.NewHeapBuffer(env)
	}, stride)
	if err != nil {
		t.Error(err)
	}
}
