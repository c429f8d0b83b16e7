// Package control reads and writes the control file, where recovery starts.
//
// A checkpoint takes effect at the instant that this file is replaced, so it
// is written last and replaced atomically. It is text, in this form:
//
//	tamsim format 3 crc 1a2b3c4d
//	{ "system_id": … }
//
// The first line is the same in every format, so that any release can at least
// name the version that it does not know. The CRC-32C covers what follows it.
//
// PostgreSQL's counterpart is global/pg_control.
package control

import (
	"bytes"
	"encoding/json"
	"fmt"
	"path/filepath"

	"github.com/tamsim/tamsim/checksum"
	"github.com/tamsim/tamsim/internal/base/disk"
	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/engine/catalog"
	"github.com/tamsim/tamsim/internal/engine/xact"
	"github.com/tamsim/tamsim/internal/storage/smgr"
	"github.com/tamsim/tamsim/tam/vfs"
	"github.com/tamsim/tamsim/wal"
)

// Format is the version of the data directory that this release writes.
const Format = 3

// Name is the file's name in the data directory.
const Name = "tamsim_control"

const header = "tamsim format %d crc %08x\n"

// File is the control file's contents.
type File struct {
	// Format is the one that [Read] found. [Write] always writes the latest.
	Format int `json:"-"`

	// Fixed when the directory is created.
	SystemID       uint64 `json:"system_id,string"`
	WALSegmentSize int    `json:"wal_segment_size"`
	DataChecksums  bool   `json:"data_checksums"`

	// The last checkpoint. Recovery replays from Redo, and must get at least
	// as far as the End of the checkpoint's own record.
	Redo     wal.LSN `json:"redo"`
	End      wal.LSN `json:"end"`
	Shutdown bool    `json:"shutdown"` // no transaction was running

	// Pebble's folder is made at first use, and is never removed.
	HasPebble bool `json:"has_pebble,omitempty"`

	smgr.Inventory
	Transactions xact.State    `json:"transactions"`
	Catalog      catalog.State `json:"catalog"`
}

// Write replaces the control file of dir.
func Write(fs vfs.FS, dir string, f File) error {
	body, err := json.MarshalIndent(f, "", " ")
	if err != nil {
		return err
	}
	body = append(body, '\n')
	return disk.ReplaceFile(fs, filepath.Join(dir, Name), append(fmt.Appendf(nil, header, Format, checksum.CRC32C(0, body)), body...))
}

// Read returns the control file of dir.
func Read(fs vfs.FS, dir string) (File, error) {
	var f File
	path := filepath.Join(dir, Name)
	data, err := disk.ReadFile(fs, path)
	if err != nil {
		return f, err
	}
	var sum uint32
	_, err = fmt.Sscanf(string(data), header, &f.Format, &sum)
	_, body, _ := bytes.Cut(data, []byte("\n"))
	switch {
	case err == nil && (f.Format < 1 || f.Format > Format):
		return f, pgerr.New(pgerr.ObjectNotInPrerequisiteState,
			"data directory %q has format %d, and this release reads formats 1 to %d", dir, f.Format, Format).
			WithHint("Open it with the release that wrote it, or a later one.")
	case err != nil || sum != checksum.CRC32C(0, body) || json.Unmarshal(body, &f) != nil:
		return f, pgerr.New(pgerr.DataCorrupted, "control file %q is damaged", path)
	}
	return f, nil
}
