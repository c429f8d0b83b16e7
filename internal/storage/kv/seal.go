//go:build !wasm

package kv

import (
	"encoding/json"
	"errors"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/tamsim/tamsim/checksum"
	"github.com/tamsim/tamsim/internal/base/disk"
	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/tam/vfs"
)

// sealFile is there from a clean close until the next open. Pebble must take a
// bad record at the end of its log or manifest for one that a crash tore, and
// drops it with all that follows. The seal says that there was no crash.
const sealFile = "closed"

// seal is the CRC of each log and manifest, by name.
type seal map[string]uint32

func measure(fsys vfs.FS, dir string) (seal, error) {
	names, err := fsys.List(dir)
	if err != nil {
		return nil, err
	}
	s := seal{}
	for _, name := range names {
		if strings.HasSuffix(name, ".log") || strings.HasPrefix(name, "MANIFEST-") {
			data, err := disk.ReadFile(fsys, filepath.Join(dir, name))
			if err != nil {
				return nil, err
			}
			s[name] = checksum.CRC32C(0, data)
		}
	}
	return s, nil
}

func writeSeal(fsys vfs.FS, dir string) error {
	s, err := measure(fsys, dir)
	if err != nil {
		return err
	}
	data, err := json.Marshal(s)
	if err != nil {
		return err
	}
	return disk.ReplaceFile(fsys, filepath.Join(dir, sealFile), data)
}

// breakSeal refuses files that are not as a clean close left them. If they are,
// it removes the seal, since Pebble is about to change them.
func breakSeal(fsys vfs.FS, dir string) error {
	path := filepath.Join(dir, sealFile)
	data, err := disk.ReadFile(fsys, path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	var sealed seal
	if json.Unmarshal(data, &sealed) != nil {
		sealed = nil // damage to the seal says nothing of the files
	}
	found, err := measure(fsys, dir)
	if err != nil {
		return err
	}
	if name := sealed.damaged(found); name != "" {
		return pgerr.New(pgerr.DataCorrupted, "file %q is not as the database left it when it closed", filepath.Join(dir, name))
	}
	if err := fsys.Remove(path); err != nil {
		return err
	}
	return fsys.SyncDir(dir)
}

// damaged returns the last of the files that have changed or are gone, or "".
func (s seal) damaged(found seal) (last string) {
	for name := range found {
		if _, known := s[name]; !known {
			return "" // a release that knows no seal has used the directory since
		}
	}
	for name, sum := range s {
		if now, there := found[name]; !there || now != sum {
			last = max(last, name)
		}
	}
	return last
}
