package xact

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"sync"

	"github.com/tamsim/tamsim/checksum"
	"github.com/tamsim/tamsim/internal/base/disk"
	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/tam"
	"github.com/tamsim/tamsim/tam/vfs"
)

const (
	xidsPerByte = 4
	segmentSize = 256 << 10
)

// commitLog keeps every status in memory, at a megabyte for four million
// transactions, and writes them out at checkpoints.
type commitLog struct {
	fs  vfs.FS
	dir string

	mu   sync.RWMutex
	bits []byte
}

func (c *commitLog) path(segment int) string {
	return filepath.Join(c.dir, fmt.Sprintf("%04X", segment))
}

// load reads the log, in which every settled transaction must have the fate that
// it had at the checkpoint. A lost file or a changed bit would otherwise hide
// committed rows, or show aborted ones.
func (c *commitLog) load(state State) error {
	for segment := 0; len(c.bits) == segment*segmentSize; segment++ {
		data, err := disk.ReadFile(c.fs, c.path(segment))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		c.bits = append(c.bits, data...)
	}
	for xid := firstXID; xid < state.Settled; xid++ {
		if s := c.peek(xid); s != tam.Committed && s != tam.Aborted {
			return pgerr.New(pgerr.DataCorrupted, "file %q lacks the status of transaction %d",
				c.path(int(xid/xidsPerByte/segmentSize)), xid)
		}
	}
	if state.Sum != 0 && state.Sum != c.sum(state.Settled) {
		return pgerr.New(pgerr.DataCorrupted, "the statuses of transactions in %q are damaged: their checksum is wrong", c.dir)
	}
	if state.Recent != nil {
		c.bits = append(c.bits[:state.Settled/xidsPerByte], state.Recent...)
	}
	// No sum covers the ids that were unused then. The WAL has whatever became of them.
	for xid := state.Reserved; int(xid/xidsPerByte) < len(c.bits); xid++ {
		c.set(xid, tam.InProgress)
	}
	return nil
}

// sum returns the CRC of the statuses before end.
func (c *commitLog) sum(end tam.XID) uint32 {
	c.mu.RLock()
	defer c.mu.RUnlock()
	crc := checksum.CRC32C(0, c.bits[:min(int(end/xidsPerByte), len(c.bits))])
	for xid := end - end%xidsPerByte; xid < end; xid++ {
		crc = checksum.CRC32C(crc, []byte{byte(c.peek(xid))})
	}
	return crc
}

// between returns a copy of the bytes that hold the statuses from first to last.
func (c *commitLog) between(first, last tam.XID) []byte {
	c.mu.RLock()
	defer c.mu.RUnlock()
	bits := make([]byte, last/xidsPerByte-first/xidsPerByte+1)
	copy(bits, c.bits[min(int(first/xidsPerByte), len(c.bits)):])
	return bits
}

func (c *commitLog) peek(xid tam.XID) tam.Status {
	if i := int(xid / xidsPerByte); i < len(c.bits) {
		return tam.Status(c.bits[i] >> (xid % xidsPerByte * 2) & 3)
	}
	return tam.InProgress
}

func (c *commitLog) set(xid tam.XID, s tam.Status) {
	c.mu.Lock()
	defer c.mu.Unlock()
	i, shift := int(xid/xidsPerByte), xid%xidsPerByte*2
	if i >= len(c.bits) {
		c.bits = append(c.bits, make([]byte, i+1-len(c.bits))...)
	}
	c.bits[i] = c.bits[i]&^(3<<shift) | byte(s)<<shift
}

// save writes the statuses from one transaction on. It writes in place: a torn
// write loses only statuses that the WAL still has.
func (c *commitLog) save(from tam.XID) error {
	c.mu.RLock()
	at := min(int(from/xidsPerByte), len(c.bits))
	data := slices.Clone(c.bits[at:])
	c.mu.RUnlock()

	for len(data) > 0 {
		n := min(len(data), segmentSize-at%segmentSize)
		f, err := c.fs.OpenReadWrite(c.path(at / segmentSize))
		if err != nil {
			return err
		}
		_, err = f.WriteAt(data[:n], int64(at%segmentSize))
		if err == nil {
			err = f.Sync()
		}
		if err := errors.Join(err, f.Close()); err != nil {
			return err
		}
		data, at = data[n:], at+n
	}
	return c.fs.SyncDir(c.dir)
}
