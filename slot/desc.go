package slot

import "slices"

// Column describes one column.
type Column struct {
	Name    string
	Type    Type
	NotNull bool
}

// Desc describes a row. It never changes, so goroutines may share it.
type Desc struct {
	columns []Column
	attrs   []attr

	// For the shortcuts. If every column is a number, a tuple without a NULL has
	// fixedSize bytes of data; else that is 0.
	fixedSize int
	allInt32  bool
}

// attr is the part of a Column that forming and deforming read: four bytes,
// so that a wide row's whole description is a few cache lines.
type attr struct {
	layout layout
	size   int8
	pad    uint8 // alignment - 1
	_      uint8
}

// aligned returns the first offset from off at which the column may start.
func (a attr) aligned(off int) int { return (off + int(a.pad)) &^ int(a.pad) }

// NewDesc returns the description of a row with these columns.
func NewDesc(columns ...Column) *Desc {
	d := &Desc{columns: slices.Clone(columns), attrs: make([]attr, len(columns))}
	for i, c := range columns {
		d.attrs[i] = attr{layout: c.Type.layout(), size: int8(c.Type.Len()), pad: uint8(c.Type.Align() - 1)}
	}
	if !slices.ContainsFunc(d.attrs, func(a attr) bool { return a.layout >= bytes16 }) {
		for _, a := range d.attrs {
			d.fixedSize = a.aligned(d.fixedSize) + int(a.size)
		}
		d.allInt32 = d.fixedSize > 0 && !slices.ContainsFunc(d.attrs, func(a attr) bool { return a.layout != int32le })
	}
	return d
}

// Len returns the number of columns.
func (d *Desc) Len() int { return len(d.columns) }

// Column returns column i, counting from 0.
func (d *Desc) Column(i int) Column { return d.columns[i] }

// Columns returns a copy of all columns.
func (d *Desc) Columns() []Column { return slices.Clone(d.columns) }

// Index returns the position of the column with this name, or -1.
func (d *Desc) Index(name string) int {
	return slices.IndexFunc(d.columns, func(c Column) bool { return c.Name == name })
}
