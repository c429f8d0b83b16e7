package copy

import (
	"github.com/tamsim/tamsim/copy/internal/column"
	"github.com/tamsim/tamsim/copy/internal/scan"
	"github.com/tamsim/tamsim/slot"
)

// The shortcuts of tamsim.copy_convert = column, as a Reader takes them. Package
// column does the work.

// newColumnConverter returns nil if none is wanted, if there is no column to go down, or if
// one has a FORCE option, so that its every value needs a closer look.
func (r *Reader) newColumnConverter() *column.Converter {
	var positions []int
	for _, c := range r.columns {
		if c.forceNull || c.forceNotNull {
			return nil
		}
		positions = append(positions, c.position)
	}
	if r.cfg.Convert == "row" || len(positions) == 0 {
		return nil
	}
	return column.New(r.cfg.Desc, positions, r.scanner.Binary, r.cfg.SIMD, r.cfg.Now)
}

// ConvertsByColumn reports whether the options let the Reader do so, if asked.
func (r *Reader) ConvertsByColumn() bool { return r.byColumn != nil }

// convertByColumn is [Reader.convertByRow], to which it leaves any chunk that has
// an error or a DEFAULT marker, and every chunk if the Reader has no converter.
func (r *Reader) convertByColumn(b *Batch, rows []scan.Row) (kept int, err error) {
	if r.byColumn == nil || !r.byColumn.Convert(r.fields, b.input) {
		return r.convertByRow(b, rows)
	}
	r.lastReject.column = ""
	if b.Shape == slot.AsTuples && r.byColumn.CanForm() {
		b.Tuples = r.byColumn.Form(b.Tuples, &b.arena)
		return len(rows), nil
	}
	values := b.extend(len(rows))
	r.byColumn.Values(values, &b.arena)
	for i := 0; i < len(rows) && len(r.omitted) > 0; i++ {
		if err := r.fillOmitted(b, values[i*b.Desc.Len():]); err != nil {
			b.retract(len(rows) - i)
			return i, r.locate(err, place{row: rows[i], whole: !r.scanner.Binary})
		}
	}
	return len(rows), nil
}
