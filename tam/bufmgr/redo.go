package bufmgr

import (
	"errors"
	"io/fs"

	"github.com/tamsim/tamsim/internal/base/event"
	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/storage/smgr"
	"github.com/tamsim/tamsim/wal"
)

// recovery is what redo keeps from one record to the next.
type recovery struct {
	client *Client        // whose counters are nobody's
	gone   wal.FileNumber // the last relation that was found to be
}

// Redo is XLogReadBufferForRedo: it brings one of a record's pages up to date,
// from the record's image if there is one, and otherwise with apply. It does
// nothing if the page has the change already, or its relation is gone.
func (p *Pool) Redo(rec *wal.Record, ref *wal.BlockRef, apply func(*Buffer) error) error {
	if gone, err := p.isGone(ref.File); gone || err != nil {
		return err
	}
	b, err := p.pinForRedo(ref)
	if err != nil {
		return err
	}
	p.recovery.client.Lock(b)
	defer p.recovery.client.Release(b)

	switch {
	case ref.Page != nil:
		copy(b.Page[:], ref.Page)
		err = b.Page.VerifyHeader()
	case ref.WillInit:
		b.Page.Init()
		err = apply(b)
	case b.Page.LSN() < uint64(rec.End):
		err = apply(b)
	default:
		return nil
	}
	if err != nil {
		return pgerr.New(pgerr.DataCorrupted, "could not redo the record at %v on block %d of relation %q: %w",
			rec.LSN, ref.Block, smgr.ID{Number: ref.File, Fork: ref.Fork}, err)
	}
	b.MarkDirty()
	b.Page.SetLSN(uint64(rec.End))
	event.Report(p.cfg.Observer, b.withBytes(b.Page[:]))
	return nil
}

// isGone reports whether a relation is of no more use. Its name was durable by
// the time it was committed, so if it is missing it was dropped, or never
// committed. To make it again could need more disk than there is: a full disk is
// one reason for a drop.
//
// A file that is too short may be a drop half done. If it is damage, to leave it
// alone keeps it recognisable, and the other tables readable.
func (p *Pool) isGone(file wal.FileNumber) (bool, error) {
	if file == p.recovery.gone {
		return true, nil
	}
	_, err := p.Open(file, Main)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, smgr.ErrCutShort) {
		p.recovery.gone = file
		return true, nil
	}
	return false, err
}

func (p *Pool) pinForRedo(ref *wal.BlockRef) (*Buffer, error) {
	f, err := p.OpenOrCreate(ref.File, ref.Fork)
	if err != nil {
		return nil, err
	}
	if ref.Page != nil || ref.WillInit {
		return p.recovery.client.PinBlank(f, ref.Block)
	}
	return p.recovery.client.PinExtending(f, ref.Block)
}
