package disk

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io/fs"

	"github.com/tamsim/tamsim/tam/vfs"
)

// Note is a small file that says how much of a log has been synced. A crash may
// tear the end of a log, so without a note any damage there passes for the end.
//
// A note is written after the sync that it tells of, and so is true although it is
// not synced itself. A killed process leaves the latest. A power cut may leave an
// earlier one, or a torn one, which counts as none.
//
//	| CRC 4 | length 4 | body | what is left of longer notes
type Note struct {
	FS   vfs.FS
	Name string

	file vfs.File // from the first Write on
	buf  []byte
}

const noteHeaderSize = 8

var le = binary.LittleEndian

// Read returns the body, or nil if there is no sound note.
func (n *Note) Read() ([]byte, error) {
	data, err := ReadFile(n.FS, n.Name)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	if len(data) < noteHeaderSize {
		return nil, nil
	}
	end := noteHeaderSize + int64(le.Uint32(data[4:]))
	if end > int64(len(data)) || le.Uint32(data) != crc32.ChecksumIEEE(data[4:end]) {
		return nil, nil
	}
	return data[noteHeaderSize:end], nil
}

// Write replaces the body, in one call of the file system.
func (n *Note) Write(body []byte) (err error) {
	if n.file == nil {
		n.file, err = n.FS.OpenReadWrite(n.Name)
		if err != nil {
			return err
		}
	}
	n.buf = le.AppendUint32(n.buf[:0], 0)
	n.buf = le.AppendUint32(n.buf, uint32(len(body)))
	n.buf = append(n.buf, body...)
	le.PutUint32(n.buf, crc32.ChecksumIEEE(n.buf[4:]))
	_, err = n.file.WriteAt(n.buf, 0)
	return err
}

// Sync keeps a crash from bringing an earlier body back.
func (n *Note) Sync() error {
	if n.file == nil {
		return nil
	}
	return n.file.Sync()
}

// Close releases the file.
func (n *Note) Close() {
	if n.file != nil {
		_ = n.file.Close() // to lose the last write does no harm
		n.file = nil
	}
}
