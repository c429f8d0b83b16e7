package main

import (
	"github.com/tamsim/tamsim/slot"
	"github.com/tamsim/tamsim/tam"
)

// columns is a buffer that keeps a batch column by column, as a column store
// would want it. It shows what that costs an AM which wants rows after all.
type columns struct {
	env    tam.BufferEnv
	values [][]slot.Datum // by column, then by row
	rows   int
	arena  slot.Arena // the bytes that the values point to

	// A window of rows, put together again for the AM.
	window []*slot.Slot
	flat   []slot.Datum
}

// windowRows bounds the memory that draining takes. Drain may call write as
// often as it likes, but each call is a batch to the AM.
const windowRows = 1000

// NewColumns is a [tam.NewBuffer].
func NewColumns(env tam.BufferEnv) tam.Buffer {
	return &columns{env: env, values: make([][]slot.Datum, env.Desc.Len())}
}

func (c *columns) Add(row *slot.Slot) (held int, err error) {
	values, err := row.Values() // which follows any TOAST pointer
	if err != nil {
		return 0, err
	}
	copied := len(values) * slot.DatumSize
	for i, v := range values {
		if b := v.Bytes(); b != nil { // the slot only lends them
			v = slot.BytesDatum(c.arena.Copy(b))
			copied += len(b)
		}
		c.values[i] = append(c.values[i][:c.rows], v)
	}
	c.rows++
	c.env.Counters.BytesCopied += int64(copied)
	return c.arena.Size() + c.rows*len(values)*slot.DatumSize, nil
}

func (c *columns) Drain(write tam.WriteFunc) error {
	rows := c.rows
	c.rows = 0
	defer c.arena.Reset()
	for first := 0; first < rows; first += windowRows {
		if err := write(c.transpose(first, min(windowRows, rows-first))); err != nil {
			return err
		}
	}
	return nil
}

// transpose returns n rows from first on, as virtual slots.
func (c *columns) transpose(first, n int) []*slot.Slot {
	width := len(c.values)
	for len(c.window) < n {
		c.window = append(c.window, slot.New(c.env.Desc, c.env.Counters))
		c.flat = append(c.flat, make([]slot.Datum, width)...)
	}
	for i, column := range c.values {
		for r, v := range column[first : first+n] {
			c.flat[r*width+i] = v
		}
	}
	for r, row := range c.window[:n] {
		row.StoreVirtual(c.flat[r*width : (r+1)*width])
	}
	c.env.Counters.BytesCopied += int64(n * width * slot.DatumSize)
	return c.window[:n]
}

func (*columns) Close() error { return nil }
