package kv

import (
	"errors"
	"testing"

	"github.com/tamsim/tamsim/internal/base/disk"
	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/tam"
	"github.com/tamsim/tamsim/tam/vfs"
)

func TestDamagedManifestIsNotTakenForATornOne(t *testing.T) {
	const manifest = "/kv/MANIFEST-000001"
	edit := func(change func([]byte) []byte) func(vfs.FS) error {
		return func(fs vfs.FS) error {
			data, err := disk.ReadFile(fs, manifest)
			return errors.Join(err, disk.ReplaceFile(fs, manifest, change(data)))
		}
	}
	for name, c := range map[string]struct {
		harm    func(vfs.FS) error
		refused bool
	}{
		"first record":  {edit(func(b []byte) []byte { b[10]++; return b }), true},
		"middle record": {edit(func(b []byte) []byte { b[len(b)/2]++; return b }), true},
		"emptied":       {edit(func([]byte) []byte { return nil }), true},
		"no marker":     {func(fs vfs.FS) error { return fs.Remove("/kv/marker.manifest.000001.MANIFEST-000001") }, true},
		"torn end":      {edit(func(b []byte) []byte { return append(b, b[:12]...) }), false},
	} {
		t.Run(name, func(t *testing.T) {
			fs := threeSSTables(t)
			if err := c.harm(fs); err != nil {
				t.Fatal(err)
			}
			db := New(fs, "/kv", func(error) {})
			_, found, err := db.Store(3).Get([]byte("k"))
			if c.refused && (err == nil || pgerr.From(err).Code != pgerr.DataCorrupted) || !c.refused && !found {
				t.Errorf("found: %v, error: %v", found, err)
			}
			if err := db.Close(); err != nil {
				t.Error(err)
			}
		})
	}
}

func threeSSTables(t *testing.T) vfs.FS {
	fs := vfs.NewMem()
	db := New(fs, "/kv", func(error) {})
	for file := tam.FileNumber(1); file <= 3; file++ {
		load, err := db.Store(file).Load()
		if err == nil {
			err = errors.Join(load.Add([]byte("k"), nil), load.Finish())
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	// A power cut may take the note away, and format 2 has none.
	if err := errors.Join(db.Close(), fs.Remove("/kv/"+syncedFile)); err != nil {
		t.Fatal(err)
	}
	return fs
}
