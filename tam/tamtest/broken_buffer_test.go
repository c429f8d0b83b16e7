package tamtest

import (
	"slices"
	"testing"

	"github.com/tamsim/tamsim"
	"github.com/tamsim/tamsim/slot"
	"github.com/tamsim/tamsim/tam"
)

const (
	reverses     bug = "in order: drains the last row first"
	keepsValues  bug = "no slot is kept: copies datums but not their bytes"
	keepsPointer bug = "TOAST pointer: leaves it to the reader"
	staysFull    bug = "leaves the buffer empty: drains rows again"
	drainsOn     bug = "first error: goes on"
	holdsNothing bug = "memory that is held: reports none"
	leaksFile    bug = "temporary file: leaves it open"
	addsOneShort bug = "AddBatch does: skips the last row"
	borrowsAll   bug = "not lent: keeps the caller's bytes"
	keepsDrained bug = "DrainBatch does: leaves the rows in the buffer"
)

type buggyBuffer struct {
	bug   bug
	rows  []*slot.Slot
	arena slot.Arena
	file  slot.SpillFile
}

func (b bug) newBuffer(env tam.BufferEnv) tam.Buffer {
	buffer := &buggyBuffer{bug: b}
	if b == leaksFile {
		buffer.file, _ = env.CreateTemp()
	}
	return buffer
}

func (b *buggyBuffer) Add(row *slot.Slot) (held int, err error) {
	kept := slot.New(row.Desc(), nil)
	switch b.bug {
	case keepsPointer:
		kept = row
	case keepsValues:
		var values []slot.Datum
		values, err = row.Values()
		kept.StoreVirtual(slices.Clone(values))
	default:
		err = kept.CopyFrom(row, &b.arena)
	}
	b.rows = append(b.rows, kept)
	if b.bug == holdsNothing {
		return 0, err
	}
	return b.arena.Size(), err
}

func (b *buggyBuffer) Drain(write tam.WriteFunc) (err error) {
	if b.bug == reverses {
		slices.Reverse(b.rows)
	}
	for rows := range slices.Chunk(b.rows, 100) {
		if err = write(rows); err != nil && b.bug != drainsOn {
			break
		}
	}
	if b.bug != staysFull {
		b.rows = nil
		b.arena.Reset()
	}
	return err
}

func (b *buggyBuffer) AddBatch(rows *slot.Batch, lent bool) (added, held int, err error) {
	for ; added < rows.Len() && err == nil; added++ {
		row := slot.New(rows.Desc, nil)
		rows.Store(added, row)
		switch {
		case b.bug == addsOneShort && added+1 == rows.Len():
		case lent || b.bug == borrowsAll:
			b.rows = append(b.rows, row)
		default:
			held, err = b.Add(row)
		}
	}
	return added, held, err
}

func (b *buggyBuffer) DrainBatch(write func(*slot.Desc, []slot.Tuple) error) error {
	var tuples []slot.Tuple
	for _, row := range b.rows {
		tuple, err := row.CopyHeap(&b.arena)
		if err != nil {
			return err
		}
		tuples = append(tuples, tuple)
	}
	if b.bug != keepsDrained {
		b.rows = nil
	}
	return write(everyType, tuples)
}

func (*buggyBuffer) Close() error { return nil }

func TestEachRuleCatchesItsBrokenBuffer(t *testing.T) {
	if err := TestBuffer(noBug.newBuffer); err != nil {
		t.Errorf("with no bug: %v", err)
	}
	for r, b := range targets(t, bufferRules, reverses, keepsValues, keepsPointer, staysFull, drainsOn, holdsNothing, leaksFile,
		addsOneShort, borrowsAll, keepsDrained,
	) {
		if err := r.run(everyType, tamsim.WithBuffer(subject, b.newBuffer)); err == nil {
			t.Errorf("%q went unnoticed", b)
		} else {
			t.Logf("%.200v", err)
		}
	}
}
