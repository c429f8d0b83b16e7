//go:build !wasm

package kv

import (
	"bytes"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cockroachdb/pebble/v2/record"
	"github.com/cockroachdb/pebble/v2/vfs/atomicfs"

	"github.com/tamsim/tamsim/internal/base/disk"
	"github.com/tamsim/tamsim/internal/base/pgerr"
)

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
	for {
		end := r.Offset()
		if !skipRecord(r) {
			return int(end)
		}
	}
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
