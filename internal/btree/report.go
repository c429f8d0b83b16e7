package btree

import "github.com/tamsim/tamsim/internal/base/event"

func (t *Tree) reportOpen() {
	if t.st.Observer == nil {
		return
	}
	e := event.IndexOpened{Index: t.def.Name, File: uint32(t.def.File)}
	for _, c := range t.key.columns {
		e.Columns, e.Types = append(e.Columns, c.Name), append(e.Types, c.Type.String())
	}
	t.st.Observer(e)
}

// reportDescent tells of the last descent, which took p to a leaf.
func (t *Tree) reportDescent(p probe, leaf uint32) {
	if t.st.Observer == nil {
		return
	}
	e := event.Descent{File: uint32(t.def.File), Key: t.key.Text(p.Tuple)}
	for _, above := range t.path {
		e.Blocks = append(e.Blocks, above.block)
	}
	e.Blocks = append(e.Blocks, leaf)
	t.st.Observer(e)
}
