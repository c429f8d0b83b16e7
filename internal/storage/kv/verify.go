//go:build !wasm

package kv

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/cockroachdb/pebble/v2/record"
	"github.com/cockroachdb/pebble/v2/vfs/atomicfs"

	"github.com/tamsim/tamsim/checksum"
	"github.com/tamsim/tamsim/internal/base/disk"
	"github.com/tamsim/tamsim/internal/base/pgerr"
)

// syncedFile holds the note of [synced].
const syncedFile = "synced"

// synced knows what has been synced of each of Pebble's logs and manifests. Pebble
// takes a bad record at the end of one for a write that a crash tore, and drops it
// with all that follows. So we look before Pebble does.
type synced struct {
	mu    sync.Mutex
	note  disk.Note
	files map[string]extent // by base name
}

// extent is the first bytes of a file.
type extent struct {
	Length int    `json:"length"`
	CRC    uint32 `json:"crc"`
}

// isLog reports whether Pebble appends records to a file, and replays them.
func isLog(name string) bool {
	return strings.HasSuffix(name, ".log") || strings.HasPrefix(filepath.Base(name), "MANIFEST-")
}

// verify loads the note, and refuses a file that has lost any of what was synced.
func (s *synced) verify() error {
	s.files = map[string]extent{}
	body, err := s.note.Read()
	if body == nil {
		return err
	}
	if err := json.Unmarshal(body, &s.files); err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(s.files)) {
		path, want := filepath.Join(filepath.Dir(s.note.Name), name), s.files[name]
		data, err := disk.ReadFile(s.note.FS, path)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		if len(data) < want.Length || checksum.CRC32C(0, data[:want.Length]) != want.CRC {
			return pgerr.New(pgerr.DataCorrupted, "file %q is not as the database wrote it", path).
				WithDetail("Its first %d bytes were synced, and have since been changed or lost.", want.Length)
		}
	}
	return nil
}

// record must follow the sync of a file.
func (s *synced) record(name string, e extent) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.files[filepath.Base(name)] = e
	return s.write()
}

// forget must come before a file is removed, renamed or replaced.
func (s *synced) forget(name string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !isLog(name) {
		return nil
	}
	delete(s.files, filepath.Base(name))
	if err := s.write(); err != nil {
		return err
	}
	return s.note.Sync()
}

func (s *synced) write() error {
	body, _ := json.Marshal(s.files) // it holds only numbers
	return s.note.Write(body)
}

// checkManifest refuses a directory whose list of sstables is damaged or gone.
// Pebble would take the first bad record for a torn end, or start a new list,
// and then delete every sstable that it does not know. This needs no note of what
// was synced, which a power cut may take away.
func checkManifest(fs *fuse, dir string, names []string) error {
	holdsRows := func(name string) bool {
		return strings.HasSuffix(name, ".log") || isTable(name) && !strings.HasPrefix(name, loadPrefix)
	}
	if !slices.ContainsFunc(names, holdsRows) {
		return nil
	}
	current, err := atomicfs.ReadMarker(fs, dir, "manifest")
	if err != nil {
		return err
	}
	if current == "" {
		return pgerr.New(pgerr.DataCorrupted, "directory %q has data, but no file marker.manifest.* to name its manifest", dir)
	}
	path := filepath.Join(dir, current)
	data, err := disk.ReadFile(fs.FS, path)
	if err != nil {
		return err
	}
	// Each record is synced before the next is written, so only the last can be
	// torn. The first was synced before the marker named the file.
	if end := endOfRecords(data); end == 0 || holdsRecord(data[end:]) {
		return pgerr.New(pgerr.DataCorrupted, "invalid record in file %q, offset %d", path, end)
	}
	return nil
}

// endOfRecords returns where the unbroken run of records at the start of data ends.
func endOfRecords(data []byte) int {
	r := record.NewReader(bytes.NewReader(data), 0)
	end := r.Offset()
	for skipRecord(r) {
		end = r.Offset()
	}
	return int(end)
}

func skipRecord(r *record.Reader) bool {
	body, err := r.Next()
	if err == nil {
		_, err = io.Copy(io.Discard, body)
	}
	return err == nil
}

// holdsRecord reports whether a sound record starts anywhere in data. A short
// one has a header of a CRC, a length and the type "whole".
func holdsRecord(data []byte) bool {
	const typeAt, whole = 6, 1
	for ; len(data) > typeAt; data = data[1:] {
		if data[typeAt] == whole && skipRecord(record.NewReader(bytes.NewReader(data), 0)) {
			return true
		}
	}
	return false
}
